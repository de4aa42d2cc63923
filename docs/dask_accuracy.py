"""What a fit on shares of a Dask frame costs in accuracy. Prints the table in dask.md.

python docs/dask_accuracy.py flights.parquet

The file's column "target" has two classes.
"""

import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import boskage.dask
from boskage import RandomForestClassifier

FOREST = RandomForestClassifier(96, min_samples_leaf=5, random_state=0)
N_PARTITIONS = 32


def scores(model, test):
    shares = model.predict_proba(test)[:, 1]
    truth = test.target == model.classes_[1]
    return f"{roc_auc_score(truth, shares):.4f} | {np.mean((shares > 0.5) == truth):.4f}"


def fit_on_shares(train, n_shares):
    frame = dd.from_pandas(train.reset_index(drop=True), npartitions=N_PARTITIONS)
    X, y = frame.drop(columns="target"), frame.target
    return boskage.dask.fit(clone(FOREST), X, y, n_shares=n_shares)


def main(path):
    table = pd.read_parquet(path).sample(frac=1, random_state=0)
    train, test = table[: len(table) * 4 // 5], table[len(table) * 4 // 5 :]
    whole = clone(FOREST).fit(train.drop(columns="target"), train.target)
    print(f"| 1 (in memory) | {len(train):,} | {scores(whole, test)} | | |", flush=True)
    by_class = train.sort_index().sort_values("target", kind="stable")
    for n_shares in (2, 4, 8, 32):
        results = [scores(fit_on_shares(rows, n_shares), test) for rows in (train, by_class)]
        print(f"| {n_shares} | {len(train) // n_shares:,} | {' | '.join(results)} |", flush=True)


if __name__ == "__main__":
    with Client(host="127.0.0.1", dashboard_address=None):
        main(sys.argv[1])
