"""Time partial dependence and SHAP beside scikit-learn and shap, on one thread and the same trees.

python -m benchmarks.explanations [name ...]

The ratio is the other time over boskage's, and the target is the least that it should be.
"""

import argparse
from functools import partial

from numpy.testing import assert_allclose
from sklearn import ensemble, inspection

import boskage

from .datasets import load
from .report import print_row
from .timing import race


def dependence():
    split = load("casp")
    X, y, rows = split.X[:10_000], split.y[:10_000], split.X_test[:2000]
    ours, theirs = (
        library.RandomForestRegressor(10, n_jobs=1, random_state=0).fit(X, y)
        for library in (boskage, ensemble)
    )
    for features, kind, size in ([2], "average", 100), ([2], "both", 100), ([2, 3], "average", 20):
        options = {"X": rows, "features": features, "kind": kind, "grid_resolution": size}
        brute = partial(inspection.partial_dependence, method="brute", **options)
        own = partial(ours.partial_dependence, **options)
        assert_allclose(own().average, brute(ours).average, rtol=1e-3)  # its grid is of float32
        work = f"partial dependence, {kind}, {size ** len(features)} points, 2,000 rows"
        yield *race(work, own, {"scikit-learn": partial(brute, theirs)}), 20


def shap_models():
    """A shallow and a deep model, each with the same trees as the shap package takes them."""
    split = load("casp")
    X, y = split.X[:10_000], split.y[:10_000]
    for name, model, n_rows in (
        ("boosting", boskage.GradientBoostingRegressor(n_estimators=50, max_depth=6), 256),
        ("forest", boskage.RandomForestRegressor(4), 32),
    ):
        trees = model.set_params(n_jobs=1, random_state=0).fit(X, y)._ensemble_
        arrays = [
            {
                "children_left": tree.children_left,
                "children_right": tree.children_right,
                "children_default": tree.children_left,
                "features": tree.feature,
                "thresholds": tree.threshold,
                "values": tree.node_values() * weight / trees.divisor,
                "node_sample_weight": tree.weighted_n_node_samples.copy(),
            }
            for tree, weight in zip(trees.trees, trees.weights, strict=True)
        ]
        yield f"{name}, {n_rows} rows", model, {"trees": arrays}, split.X_test[:n_rows], X[:100]


def shap():
    from shap import TreeExplainer

    for name, model, trees, rows, background in shap_models():
        peer = partial(TreeExplainer(trees).shap_interaction_values, rows)
        own = partial(model.shap_interaction_values, rows)
        if name.startswith("boosting"):  # shap loses digits in deep trees
            assert_allclose(
                own()[:4], TreeExplainer(trees).shap_interaction_values(rows[:4]), atol=1e-6
            )
        yield *race(f"interactions, {name}", own, {"shap": peer}), 10
        peer = partial(TreeExplainer(trees, background).shap_values, rows, check_additivity=False)
        own = partial(model.shap_values, rows, background=background)
        yield *race(f"against 100 rows, {name}", own, {"shap": peer}), 1
        one, block = (partial(model.shap_values, rows[:n]) for n in (1, 32))
        yield *race(f"SHAP of one row, {name.split(',')[0]}", one, {"32 rows": block}), 2


def main():
    measures = {measure.__name__: measure for measure in (dependence, shap)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(measures))
    print("| work | boskage | beside | ratio | target |\n|---|--:|--:|--:|--:|")
    for name in parser.parse_args().names or measures:
        for *cells, ratio, target in measures[name]():
            print_row(*cells, f"{ratio:.2f}", f"{target}" + ", missed" * (ratio < target))


if __name__ == "__main__":
    main()
