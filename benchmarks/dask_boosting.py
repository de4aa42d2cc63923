"""Time binned boosting on a local Dask cluster, beside lightgbm.dask and xgboost.dask.

python -m benchmarks.dask_boosting [--rows 5000000] [--only boskage ...]
python -m benchmarks.dask_boosting --accuracy flights

Each library fits 100 trees of 31 leaves on the same persisted array, on two workers of one thread.
The time includes binning. CPU seconds are those of the client, the scheduler and the workers.
With --accuracy, a public table of classes is fitted locally and in several arrangements on Dask.
"""

import argparse
import time
from unittest import mock

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster, wait
from sklearn.metrics import log_loss

import boskage.dask
from boskage import HistGradientBoostingClassifier
from boskage.dask._workers import Workers

from .datasets import DATA, classes
from .report import print_row

N_COLUMNS, N_LEAVES, N_TEST_ROWS = 28, 31, 100_000
HOST = "127.0.0.1"


def our_model(n_trees):
    return HistGradientBoostingClassifier(
        max_iter=n_trees, max_leaf_nodes=N_LEAVES, early_stopping=False, random_state=0, n_jobs=2
    )


def fit_boskage(client, X, y, n_trees):
    with mock.patch.object(Workers, "close", autospec=True, side_effect=Workers.close) as close:
        model = boskage.dask.fit(our_model(n_trees), X, y, client)
    (workers,) = close.call_args.args
    size = workers.n_bytes / len(client.nthreads()) / n_trees / 1e6
    note = f"{workers.n_trips / n_trees:.1f} round trips and {size:.2f} MB a tree and worker"
    return lambda rows: model.predict_proba(rows)[:, 1], note


def fit_local(client, X, y, n_trees):
    model = our_model(n_trees).fit(X.compute(), y.compute())
    return lambda rows: model.predict_proba(rows)[:, 1], "gathered, and fitted by two threads"


def fit_lightgbm(client, X, y, n_trees):
    from lightgbm.dask import DaskLGBMClassifier

    model = DaskLGBMClassifier(n_estimators=n_trees, num_leaves=N_LEAVES, verbose=-1, client=client)
    return model.fit(X, y).booster_.predict, ""


def fit_xgboost(client, X, y, n_trees):
    from xgboost import collective
    from xgboost import dask as xgboost_dask

    options = {"objective": "binary:logistic", "eta": 0.1, "lambda": 0, "max_bin": 255}
    options |= {"grow_policy": "lossguide", "max_leaves": N_LEAVES, "max_depth": 0}
    matrix = xgboost_dask.DaskQuantileDMatrix(client, X, y, max_bin=255)
    tracker = collective.Config(tracker_host_ip=HOST)
    result = xgboost_dask.train(client, options, matrix, n_trees, coll_cfg=tracker)
    return result["booster"].inplace_predict, ""


CONTENDERS = {
    "boskage": fit_boskage,
    "lightgbm": fit_lightgbm,
    "xgboost": fit_xgboost,
    "local": fit_local,
}


def cpu_seconds(client):
    return time.process_time() + sum(client.run(time.process_time).values())


def warm_up(name):
    """Imports are not timed."""
    __import__({"local": "boskage"}.get(name, f"{name}.dask"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--partitions", type=int, default=8)
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS)[:3])
    parser.add_argument("--accuracy", metavar="TABLE")
    options = parser.parse_args()
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host=HOST,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": f"{HOST}:0"},
    )
    with cluster, Client(cluster) as client:
        if options.accuracy:
            print_losses(client, options.accuracy, options.trees)
        else:
            print_times(client, options)


def print_times(client, options):
    values, labels = classes(options.rows + N_TEST_ROWS, N_COLUMNS)
    values = values.astype(np.float32)
    X, y = (spread(client, part[N_TEST_ROWS:], options.partitions) for part in (values, labels))
    print("| | seconds | CPU seconds | test log loss | |\n|---|---|---|---|---|")
    for name in options.only:
        warm_up(name)
        client.run(warm_up, name)
        cpu, start = cpu_seconds(client), time.perf_counter()
        predict, note = CONTENDERS[name](client, X, y, options.trees)
        seconds, cpu = time.perf_counter() - start, cpu_seconds(client) - cpu
        loss = log_loss(labels[:N_TEST_ROWS], predict(values[:N_TEST_ROWS]))
        print_row(name, f"{seconds:.1f}", f"{cpu:.1f}", f"{loss:.4f}", note)


def print_losses(client, name, n_trees):
    table = pd.read_parquet(DATA / f"{name}.parquet").sample(frac=1, random_state=0)
    train, test = table[: len(table) * 4 // 5], table[len(table) * 4 // 5 :]
    by_class = train.sort_index().sort_values("target", kind="stable")

    def report(name, model):
        loss = log_loss(test.target, model.predict_proba(test.drop(columns="target")))
        print_row(name, f"{loss:.5f}")

    print("| fit | test log loss |\n|---|--:|")
    report("local", our_model(n_trees).fit(train.drop(columns="target"), train.target))
    for name, rows, ends in (
        ("Dask, shuffled, 4 equal partitions", train, [0.25, 0.5, 0.75]),
        ("Dask, sorted by class, 5 uneven partitions", by_class, [0.0001, 0.01, 0.7, 0.9]),
    ):
        starts = [0, *(int(end * len(rows)) for end in ends)]
        frame = dd.from_pandas(rows.reset_index(drop=True), npartitions=1)
        frame = frame.repartition(divisions=[*starts, len(rows) - 1])
        X, y = frame.drop(columns="target"), frame.target
        report(name, boskage.dask.fit(our_model(n_trees), X, y, client))


def spread(client, array, n_partitions):
    """As a Dask array whose chunks are dealt to the workers in turn."""
    workers, chunks = sorted(client.nthreads()), []
    for i, part in enumerate(np.array_split(array, n_partitions)):
        future = client.scatter(part, workers=[workers[i % len(workers)]], hash=False)
        chunks.append(da.from_delayed(future, part.shape, part.dtype))
    whole = da.concatenate(chunks).persist()
    wait(whole)
    return whole


if __name__ == "__main__":
    main()
