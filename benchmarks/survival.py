"""Survival forests beside scikit-survival's and ranger's, on one thread, as a Markdown table.

python -m benchmarks.survival [table ...] [--trees 100] [--splits 1] [--only library ...]

ranger needs `Rscript` on the PATH, with the packages ranger and survival. A quarter of the rows is
held out, and every library is scored by scikit-survival's metrics.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sksurv import ensemble, metrics
from sksurv.util import Surv

import boskage

from .datasets import DATA

TABLES = "veteran", "gbsg2", "flchain", "support2", "hard_drives"
RANGER = """
library(survival)
arguments <- as.integer(commandArgs(TRUE))
train <- read.csv("train.csv", stringsAsFactors = TRUE)
test <- read.csv("test.csv")
seconds <- system.time(forest <- ranger::ranger(
    Surv(time, event) ~ ., train, num.trees = arguments[1], seed = arguments[2] + 1,
    mtry = floor(sqrt(ncol(test))), min.node.size = 5, min.bucket = 3, num.threads = 1,
    respect.unordered.factors = "order", oob.error = FALSE, verbose = FALSE
))
found <- predict(forest, test, num.threads = 1, verbose = FALSE)
at <- findInterval(scan("times.csv", quiet = TRUE), found$unique.death.times)
results <- cbind(sum(seconds[1:2]), rowSums(found$chf), cbind(1, found$survival)[, at + 1])
write.csv(results, "results.csv", row.names = FALSE)
"""


def run(model, X, y, train, test, times):
    """The seconds of the fit, and the held-out rows' risks and survival."""
    start = time.process_time()
    model.fit(X.iloc[train], y[train])
    seconds, X = time.process_time() - start, X.iloc[test]
    steps = np.searchsorted(model.unique_times_, times, "right") - 1
    parts = (X.iloc[first : first + 1000] for first in range(0, len(X), 1000))
    curves = [model.predict_survival_function(part, return_array=True)[:, steps] for part in parts]
    return seconds, model.predict(X), np.concatenate(curves)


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
        X.iloc[test].to_csv(folder / "test.csv", index=False)
        np.savetxt(folder / "times.csv", times)
        (folder / "fit.R").write_text(RANGER)
        subprocess.run(["Rscript", "fit.R", str(n_trees), str(seed)], cwd=folder, check=True)
        results = pd.read_csv(folder / "results.csv").to_numpy()
    return results[0, 0], results[:, 1], results[:, 2:]


LIBRARIES = {
    "boskage": lambda n, seed, *data: run(
        boskage.RandomSurvivalForest(n, n_jobs=1, random_state=seed), *data
    ),
    "scikit-survival": lambda n, seed, X, *data: run(
        ensemble.RandomSurvivalForest(n, n_jobs=1, random_state=seed), coded(X), *data
    ),
    "ranger": ranger,
    "boskage-cox": lambda n, seed, *data: run(
        boskage.GradientBoostingSurvivalAnalysis(n_estimators=n, n_jobs=1), *data
    ),
    "scikit-survival-cox": lambda n, seed, X, *data: run(
        ensemble.GradientBoostingSurvivalAnalysis(n_estimators=n), coded(filled(X)), *data
    ),
}


def measure(library, frame, n_trees, seed):
    """Milliseconds a tree, concordance, and the integrated Brier score."""
    X, y = frame.drop(columns=["event", "time"]), Surv.from_dataframe("event", "time", frame)
    test, train = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 4])
    times = np.linspace(*np.quantile(y["time"][test], [0.1, 0.8]), 50)
    seconds, risks, curves = LIBRARIES[library](n_trees, seed, X, y, train, test, times)
    concordance = metrics.concordance_index_censored(y["event"][test], y["time"][test], risks)[0]
    brier = metrics.integrated_brier_score(y, y[test], curves, times)
    return 1000 * seconds / n_trees, concordance, brier


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=TABLES)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--splits", type=int, default=1)
    usual = ["boskage", "scikit-survival"] + ["ranger"] * bool(shutil.which("Rscript"))
    parser.add_argument("--only", nargs="+", choices=LIBRARIES, default=usual)
    options = parser.parse_args()
    print("| table | library | ms a tree | concordance | Brier |\n|---|---|---|---|---|")
    for table in options.tables:
        frame = pd.read_parquet(DATA / "survival" / f"{table}.parquet")
        for library in options.only:
            runs = [measure(library, frame, options.trees, seed) for seed in range(options.splits)]
            figures = "{:.2f} | {:.4f} | {:.4f}".format(*np.mean(runs, axis=0))
            print(f"| {table} | {library} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
