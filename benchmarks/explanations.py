"""Time partial dependence and SHAP beside scikit-learn and shap, on one thread and the same trees.

python -m benchmarks.explanations [name ...]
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
        yield race(work, own, {"scikit-learn": partial(brute, theirs)})


def main():
    measures = {measure.__name__: measure for measure in (dependence,)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(measures))
    print("| work | boskage | beside | ratio |\n|---|--:|--:|--:|")
    for name in parser.parse_args().names or measures:
        for *cells, ratio in measures[name]():
            print_row(*cells, f"{ratio:.2f}")


if __name__ == "__main__":
    main()
