"""How time and memory grow, and how far they are from the least that is possible."""

import subprocess
import sys
from functools import partial

import numpy as np

import boskage

from .cases import BOOST, WORKLOADS, trees
from .contenders import CONTENDERS, THREADS
from .datasets import as_numbers, classes, load
from .timing import best_time, peak_megabytes, race


def threads():
    cases = [("RandomForest", data, trees(WORKLOADS[data])) for data in ("binary", "casp", "mnist")]
    cases += [("DecisionTree", "binary", {}), ("GradientBoosting", "binary", BOOST)]
    for kind, data, parameters in cases:
        split = load(data)
        models = (CONTENDERS["boskage"](kind, split, parameters | {"n_jobs": n}) for n in (2, 1))
        two, one = (partial(model.fit, split.X, split.y) for model in models)
        yield race(f"{kind}, {data}, two threads", two, {"one thread": one})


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
        few, many = (partial(model.fit, X[:size], y[:size]) for size in (n, 10 * n))
        yield race(f"4 trees, {n:,} rows", few, {"ten times the rows": many})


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
        return min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(5))

    ours, theirs = (seconds("sklearn", name) * 1e3 for name in ("boskage", "sklearn.ensemble"))
    yield (
        "import, after sklearn",
        f"{ours:.0f} ms",
        f"sklearn.ensemble: {theirs:.0f} ms",
        theirs / ours,
    )


# Memory comes first, as freed blocks of earlier work would be counted again when they are reused.
LIMITS = rows, threads, steps, importing
