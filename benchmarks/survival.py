"""Survival forests beside scikit-survival's and ranger's, on one thread, as a Markdown table.

python -m benchmarks.survival [table ...] [--trees 100] [--peer-trees 3] [--only library ...]
python -m benchmarks.survival --accuracy [table ...] [--trees 100] [--splits 1] [--only library ...]

Each library is fitted on three quarters of the rows. A forest's time is in proportion to its trees,
so the peers are timed on a few. With --accuracy all grow the same number, and are scored on the
other quarter by scikit-survival's metrics. ranger needs `Rscript` on the PATH, with the packages
ranger and survival.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sksurv import ensemble, metrics
from sksurv.util import Surv

import boskage

from .datasets import DATA
from .report import print_row
from .timing import peak_megabytes

TABLES = "veteran", "gbsg2", "flchain", "support2", "hard_drives"
RANGER = """
library(ranger)
library(survival)
arguments <- as.integer(commandArgs(TRUE))
train <- read.csv("train.csv", stringsAsFactors = TRUE)
seconds <- system.time(forest <- ranger(
    Surv(time, event) ~ ., train, num.trees = arguments[1], seed = arguments[2] + 1,
    mtry = floor(sqrt(ncol(train) - 2)), min.node.size = 5, min.bucket = 3, num.threads = 1,
    respect.unordered.factors = "order", oob.error = FALSE, verbose = FALSE
))
cat(sum(seconds[1:2]))
if (file.exists("times.csv")) {
    found <- predict(forest, read.csv("test.csv"), num.threads = 1, verbose = FALSE)
    at <- findInterval(scan("times.csv", quiet = TRUE), found$unique.death.times)
    results <- cbind(rowSums(found$chf), cbind(1, found$survival)[, at + 1])
    write.csv(results, "results.csv", row.names = FALSE)
}
"""


def run(model, X, y, train, test, times):
    """The seconds of the fit or, given `times`, the held-out rows' risks and survival."""
    start = time.process_time()
    model.fit(X.iloc[train], y[train])
    if times is None:
        return time.process_time() - start
    steps = np.searchsorted(model.unique_times_, times, "right") - 1
    # scikit-survival holds every time of every row that it predicts.
    parts = [X.iloc[test[first : first + 200]] for first in range(0, len(test), 200)]
    curves = [model.predict_survival_function(part, return_array=True)[:, steps] for part in parts]
    return np.concatenate(list(map(model.predict, parts))), np.concatenate(curves)


def coded(X):
    return pd.get_dummies(X, drop_first=True).astype(float)


def filled(X):
    """Medians for missing numbers, and a level for missing categories."""
    levels = {name: "c" + X[name].cat.codes.astype(str) for name in X.select_dtypes("category")}
    return X.assign(**levels).fillna(X.median(numeric_only=True))


def ranger(n_trees, seed, X, y, train, test, times):
    X = filled(X)
    with tempfile.TemporaryDirectory() as name:
        folder, outcomes = Path(name), {"event": y["event"][train] * 1, "time": y["time"][train]}
        X.iloc[train].assign(**outcomes).to_csv(folder / "train.csv", index=False)
        if times is not None:
            X.iloc[test].to_csv(folder / "test.csv", index=False)
            np.savetxt(folder / "times.csv", times)
        (folder / "fit.R").write_text(RANGER)
        seconds = subprocess.check_output(["Rscript", "fit.R", str(n_trees), str(seed)], cwd=folder)
        if times is None:
            return float(seconds)
        results = pd.read_csv(folder / "results.csv").to_numpy()
    return results[:, 0], results[:, 1:]


LIBRARIES = {
    "boskage": lambda n, seed, *data: run(
        boskage.RandomSurvivalForest(n, n_jobs=1, random_state=seed), *data
    ),
    "scikit-survival": lambda n, seed, X, *data: run(
        ensemble.RandomSurvivalForest(n, n_jobs=1, random_state=seed), coded(X), *data
    ),
    "ranger": ranger,
    "boskage-cox": lambda n, seed, *data: run(
        boskage.GradientBoostingSurvivalAnalysis(n_estimators=n, n_jobs=1, random_state=seed), *data
    ),
    "scikit-survival-cox": lambda n, seed, X, *data: run(
        ensemble.GradientBoostingSurvivalAnalysis(n_estimators=n, random_state=seed),
        coded(filled(X)),
        *data,
    ),
}


def split(table, seed):
    """X, y, and the rows to train on and to test on."""
    frame = pd.read_parquet(DATA / "survival" / f"{table}.parquet")
    X, y = frame.drop(columns=["event", "time"]), Surv.from_dataframe("event", "time", frame)
    test, train = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 4])
    return X, y, train, test


def score(library, table, n_trees, seed):
    """The concordance and the integrated Brier score."""
    X, y, train, test = split(table, seed)
    times = np.linspace(*np.quantile(y["time"][test], [0.1, 0.8]), 50)
    risks, curves = LIBRARIES[library](n_trees, seed, X, y, train, test, times)
    concordance = metrics.concordance_index_censored(y["event"][test], y["time"][test], risks)[0]
    return concordance, metrics.integrated_brier_score(y, y[test], curves, times)


def print_accuracy(tables, libraries, n_trees, n_splits):
    """After ± comes the standard error of a library's difference from the first."""
    print("| table | library | concordance | Brier |\n|---|---|--:|--:|")
    for table in tables:
        first = None
        for library in libraries:
            runs = np.array([score(library, table, n_trees, seed) for seed in range(n_splits)])
            cells = [f"{mean:.4f}" for mean in runs.mean(axis=0)]
            if first is None:
                first = runs
            elif n_splits > 1:
                errors = (runs - first).std(axis=0, ddof=1) / np.sqrt(n_splits)
                cells = list(map("{} ± {:.4f}".format, cells, errors, strict=True))
            print_row(table, library, *cells)


def print_times(tables, libraries, n_trees, n_peer_trees):
    print("| table | library | trees | ms a tree | over the first |\n|---|---|--:|--:|--:|")
    for table in tables:
        data, first = split(table, 0), None
        for library in libraries:
            n = n_trees if library.startswith("boskage") else n_peer_trees
            each = 1000 * LIBRARIES[library](n, 0, *data, None) / n
            first = first or each
            print_row(table, library, str(n), f"{each:,.2f}", f"{each / first:.1f}x")


def print_memory(tables, n_trees):
    print("| table | trees | fit memory, MB |\n|---|--:|--:|")
    for table in tables:
        X, y, *_ = split(table, 0)
        forest = boskage.RandomSurvivalForest(n_trees, n_jobs=1, random_state=0)
        print_row(table, str(n_trees), f"{peak_megabytes(partial(forest.fit, X, y))[0]:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=TABLES)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--peer-trees", type=int, default=3)
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--accuracy", action="store_true")
    parser.add_argument("--memory", action="store_true", help="of boskage's forest, on all rows")
    usual = ["boskage", "scikit-survival"] + ["ranger"] * bool(shutil.which("Rscript"))
    parser.add_argument("--only", nargs="+", choices=LIBRARIES, default=usual)
    options = parser.parse_args()
    if options.accuracy:
        print_accuracy(options.tables, options.only, options.trees, options.splits)
    elif options.memory:
        print_memory(options.tables, options.trees)
    else:
        print_times(options.tables, options.only, options.trees, options.peer_trees)


if __name__ == "__main__":
    main()
