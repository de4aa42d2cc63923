"""Time isolation forests beside scikit-learn and isotree, and compare their AUCs.

python -m benchmarks.isolation [--threads N] [--rows N ...] [--auc]

All grow 100 trees of 256 rows with axis-parallel splits. A peer that is not installed is skipped.
"""

import argparse
import contextlib
from functools import partial

import numpy as np
import pandas as pd
import sklearn.ensemble
from joblib import parallel_config
from sklearn.metrics import roc_auc_score

import boskage

from .datasets import DATA
from .report import print_row
from .timing import race


def contenders(n_threads, seed=0):
    """Each library's model, and the name of its method that scores rows."""
    options = {"n_jobs": n_threads, "random_state": seed}
    found = {
        "boskage": (boskage.IsolationForest(**options), "score_samples"),
        "scikit-learn": (sklearn.ensemble.IsolationForest(**options), "score_samples"),
    }
    with contextlib.suppress(ImportError):
        import isotree

        # Its fastest settings, with which it refuses missing values.
        model = isotree.IsolationForest(
            sample_size=256, ntrees=100, ndim=1, missing_action="fail", nthreads=n_threads
        )
        found["isotree"] = model, "predict"
    return found


def print_times(sizes, n_threads):
    print("| work | boskage | fastest other | lead |\n|---|---|---|---|")
    for n_rows in sizes:
        X = np.random.default_rng(0).normal(size=(n_rows, 10))
        models = contenders(n_threads)
        fits = {name: partial(model.fit, X) for name, (model, _) in models.items()}
        scores = {name: partial(getattr(*pair), X) for name, pair in models.items()}
        for work, actions in ("fit", fits), ("score", scores):
            with parallel_config("threading", n_jobs=n_threads):  # as scikit-learn's scoring needs
                *cells, lead = race(f"{work}, {n_rows:,} rows", actions.pop("boskage"), actions)
            print_row(*cells, f"{lead:.1f}x")


def print_aucs(n_threads, n_seeds=10):
    print("| table | boskage | scikit-learn |\n|---|---|---|")
    for path in sorted((DATA / "anomaly").glob("*.parquet")):
        X = pd.read_parquet(path)
        y = X.pop("target")
        # Of a long table, every anomaly but only some of the other rows.
        scored = y | (np.arange(len(y)) % (len(y) // 20_000 + 1) == 0)
        aucs = {"boskage": [], "scikit-learn": []}
        for seed in range(n_seeds):
            for name, found in aucs.items():
                model = contenders(n_threads, seed)[name][0].fit(X)
                found.append(roc_auc_score(y[scored], -model.score_samples(X[scored])))
        print("|", path.stem, "|", *(f"{np.mean(found):.3f} |" for found in aucs.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 10_000, 100_000, 500_000])
    parser.add_argument("--auc", action="store_true", help="score the public anomaly tables")
    options = parser.parse_args()
    if options.auc:
        print_aucs(options.threads)
    else:
        print_times(options.rows, options.threads)


if __name__ == "__main__":
    main()
