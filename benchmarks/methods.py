"""Time what is not a plain fit or prediction, beside its peers, and print Markdown tables.

python -m benchmarks.methods [name ...]
"""

import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import boskage

from .cases import BOOST, WORKLOADS, trees
from .compare import best_time, peak_megabytes
from .contenders import CONTENDERS, THREADS
from .datasets import as_frame, as_numbers, as_polars, classes, load


def forests(data, n_trees):
    """The data, our forest and scikit-learn's."""
    split = load(data)
    models = (
        CONTENDERS[c]("RandomForest", split, trees(n_trees)) for c in ("boskage", "scikit-learn")
    )
    return split, *(model.fit(split.X, split.y) for model in models)


def race(work, peer, ours, theirs, most=20):
    ours, theirs = (best_time(action, most=most) * 1e3 for action in (ours, theirs))
    return work, f"{ours:,.4g} ms", f"{peer}: {theirs:,.5g} ms", theirs / ours


def shap_values():
    import shap

    for data in ("covertype", "casp"):
        split, ours, theirs = forests(data, 16)
        rows, explainer = split.X_test[:20], shap.TreeExplainer(theirs)
        actions = partial(ours.shap_values, rows), partial(explainer.shap_values, rows)
        yield race(f"SHAP, 20 rows, 16 trees, {data}", "shap", *actions)


def importances():
    from sklearn.inspection import permutation_importance

    for data in ("covertype", "casp"):
        split, ours, theirs = forests(data, 64)
        shuffle = partial(permutation_importance, theirs, split.X, split.y, n_repeats=1)
        own = partial(ours.oob_importances, split.X, split.y)
        yield race(f"permutation importance, 64 trees, {data}", "scikit-learn", own, shuffle)


def quantiles():
    from quantile_forest import RandomForestQuantileRegressor

    split, peer = load("casp"), "quantile-forest"
    for leaf in (1, 20):
        options = {"min_samples_leaf": leaf, "n_jobs": THREADS, "random_state": 0}
        models = (
            boskage.QuantileForestRegressor(64, **options),
            RandomForestQuantileRegressor(64, max_samples_leaf=None, **options),
        )
        work = f"quantile forest, 64 trees, leaves of {leaf}, casp"
        yield race(f"{work}: fit", peer, *(partial(m.fit, split.X, split.y) for m in models))
        levels = [0.05, 0.5, 0.95]
        yield race(
            f"{work}: predict", peer, *(partial(m.predict, split.X_test, levels) for m in models)
        )


def one_row():
    from onnxruntime import InferenceSession
    from skl2onnx import to_onnx

    split, ours, theirs = forests("casp", 16)
    session = InferenceSession(to_onnx(theirs, split.X[:1]).SerializeToString())
    named = boskage.RandomForestRegressor(16, random_state=0).fit(as_frame(split.X), split.y)

    def serve(rows):
        return [session.run(None, {"X": row}) for row in rows]

    rows = list(split.X_test[:1000, None])
    for form, model in (as_numbers, ours), (as_frame, named), (as_polars, named):
        library = type(form(rows[0])).__module__.split(".")[0]
        yield race(
            f"1,000 rows one by one, 16 trees, casp, {library}",
            "ONNX Runtime, NumPy",
            partial(
                lambda model, rows: list(map(model.predict, rows)), model, list(map(form, rows))
            ),
            partial(serve, rows),
        )


def file_size():
    for data in ("covertype", "casp"):
        _, ours, theirs = forests(data, 64)
        with tempfile.TemporaryDirectory() as folder:
            ours.save(path := Path(folder, "model"))
            own, other = path.stat().st_size / 1e6, len(pickle.dumps(theirs)) / 1e6
        work = f"file of 64 trees, {data}"
        yield work, f"{own:.1f} MB", f"scikit-learn's pickle: {other:.0f} MB", other / own


def threads():
    cases = [("RandomForest", data, trees(WORKLOADS[data])) for data in ("binary", "casp", "mnist")]
    cases += [("DecisionTree", "binary", {}), ("GradientBoosting", "binary", BOOST)]
    for kind, data, parameters in cases:
        split = load(data)
        models = (CONTENDERS["boskage"](kind, split, parameters | {"n_jobs": n}) for n in (2, 1))
        fits = (partial(model.fit, split.X, split.y) for model in models)
        yield race(f"{kind}, {data}, two threads", "one thread", *fits)


def rows():
    X, y = classes(5_000_000, 28)
    X = as_numbers(X)
    model = boskage.RandomForestClassifier(4, n_jobs=THREADS, random_state=0)
    peak, _ = peak_megabytes(partial(model.fit, X, y))
    arrays = (value for member in model.estimators_ for value in vars(member.tree_).values())
    beyond = peak - sum(getattr(array, "nbytes", 0) for array in arrays) / 1e6
    work = "memory beyond the input and the model, 5,000,000 rows"
    yield work, f"{beyond:.0f} MB", f"the input: {X.nbytes / 1e6:.0f} MB", X.nbytes / 1e6 / beyond
    for n in (5_000, 50_000, 500_000):
        fits = (partial(model.fit, X[:size], y[:size]) for size in (n, 10 * n))
        yield race(f"4 trees, {n:,} rows", "ten times the rows", *fits)


def steps():
    """The time of one thread for a step, beside a plain loop that gathers and adds."""
    from numba import njit

    @njit
    def gather_and_add(rows, codes, weights, sums):
        for i in range(len(rows)):
            sums[codes[rows[i]]] += weights[i]

    split, rng = load("binary"), np.random.default_rng(0)
    drawn = np.flatnonzero(rng.poisson(1, len(split.y))).astype(np.uint32)
    codes = rng.integers(256, size=len(split.y), dtype=np.uint16)
    loop = partial(gather_and_add, drawn, codes, np.ones(len(drawn)), np.zeros(256))
    loop()
    least = best_time(loop, most=500) / len(drawn) * 1e9
    model = boskage.RandomForestClassifier(32, n_jobs=1, random_state=0)
    fit = best_time(partial(model.fit, split.X, split.y))
    grown = [member.tree_ for member in model.estimators_]
    visits = sum(t.n_node_samples[~t.is_leaf].sum() for t in grown) * model[0].max_features_
    descents = sum(
        t.depths[at].sum() for t, at in zip(grown, model.apply(split.X_test).T, strict=True)
    )
    predict = best_time(partial(model.predict, split.X_test))
    for work, time in (
        ("fit, a row and feature", fit / visits),
        ("predict, a step", predict / descents),
    ):
        figures = f"{time * 1e9:.2f} ns", f"gather and add: {least:.2f} ns"
        yield f"{work}, binary", *figures, least / time / 1e9


def importing():
    def seconds(before, module):
        script = f"import time, {before}; t = time.time(); import {module}; print(time.time() - t)"
        return min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(9))

    ours, theirs = (seconds("sklearn", name) * 1e3 for name in ("boskage", "sklearn.ensemble"))
    yield (
        "import, after sklearn",
        f"{ours:.0f} ms",
        f"sklearn.ensemble: {theirs:.0f} ms",
        theirs / ours,
    )


MEASURES = shap_values, importances, quantiles, one_row, file_size, threads, rows, steps, importing

if __name__ == "__main__":
    print("| work | boskage | beside | ratio |\n|---|--:|--:|--:|")
    for measure in MEASURES:
        if measure.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            for *cells, ratio in measure():
                print("|", " | ".join(cells), f"| {ratio:.2f} |", flush=True)
