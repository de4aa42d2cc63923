import multiprocessing
import os
from functools import partial

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from processes import run_forked
from samples import random_columns
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier as TheirForest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

from boskage import (
    BaggingClassifier,
    BaggingRegressor,
    DecisionTreeClassifier,
    ExtraTreeRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    QuantileForestRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    load,
)
from boskage.dask import fit, predict, predict_proba


@pytest.fixture(scope="module")
def start_method():
    """Where Python has a fork server, workers come from it with their imports done."""
    method = multiprocessing.get_start_method()
    if method == "forkserver":
        run_forked("")  # starts it, before Dask can replace the list of what it imports
    with dask.config.set({"distributed.worker.multiprocessing-method": method}):
        yield


@pytest.fixture(scope="module")
def client(tmp_path_factory, start_method):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        # The scheduler still serves its health pages, by default on a port that may be taken.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path_factory.mktemp("dask"),
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(autouse=True)
def compute_here():
    with dask.config.set(scheduler="sync"):
        yield


def mixed_frame(n=900):
    """Sorted, so that most partitions lack some levels and classes, and all of one column."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(random_columns(rng, n)).add_prefix("x")
    X["late"] = np.where(np.arange(n) > 0.9 * n, rng.normal(size=n), np.nan)
    X["void"] = np.nan
    X["town"] = pd.Series(np.sort(rng.integers(300, size=n))).map("town {}".format).mask(X.x2 > 0)
    X["size"] = pd.Categorical(rng.choice(["S", "L"], n), ["S", "M", "L"], ordered=True)
    X["code"] = np.sort(rng.integers(9, size=n))
    X["big"] = 2**53 - n // 2 + np.arange(n)
    X["count"] = pd.array(rng.integers(5, size=n), "Int64")
    X.loc[: n // 2, "count"] = None
    X["when"] = pd.date_range("2020", periods=n, freq="h", unit="ns", tz="UTC")[::-1]
    X.loc[n // 3, "when"] += pd.Timedelta(1, "ns")
    signal = np.linspace(0, 3, n) + X.x0.clip(-1, 1) / 3
    return X, signal, pd.cut(signal, [-1, 1, 2, 4], labels=False).map("class {}".format)


def partitioned(n, X, *columns):
    return [dd.from_pandas(part, npartitions=n) for part in (X, *columns)]


def assert_identical(a, b):
    assert a._schema_ == b._schema_
    np.testing.assert_equal(a._classes_, b._classes_)
    for ours, theirs in zip(a._ensemble_.trees, b._ensemble_.trees, strict=True):
        for name in ("nodes", "values", "shares", "levels", "impurity", "weighted_n_node_samples"):
            assert getattr(ours, name).tobytes() == getattr(theirs, name).tobytes()


MODELS = [
    RandomForestClassifier(class_weight="balanced_subsample", categorical_features=["code"]),
    RandomForestClassifier(sampling="balanced", class_weight="balanced", ccp_alpha=0.001),
    RandomForestRegressor(max_samples=0.5, monotonic_cst={"x0": 1}),
    ExtraTreesClassifier(),
    ExtraTreesRegressor(min_samples_leaf=0.01),
    BaggingClassifier(DecisionTreeClassifier(categorical_features=["code"]), max_features=0.5),
    BaggingRegressor(estimator=ExtraTreeRegressor(), bootstrap_features=True),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_copies_and_a_single_share_give_the_local_model(client, model):
    X, numbers, labels = mixed_frame()
    y = labels if hasattr(model, "predict_proba") else numbers
    model = clone(model).set_params(n_estimators=7, random_state=3)
    weights = X.x3 + 1
    local = clone(model).fit(X, y, weights)
    assert fit(model, X, y, client, sample_weight=weights) is model
    assert_identical(model, local)
    assert vars(model).keys() == vars(local).keys()
    np.testing.assert_equal(model.estimators_samples_, local.estimators_samples_)

    X_parts, y_parts, weight_parts = partitioned(11, X, y, weights)
    fit(model, X_parts, y_parts, client, sample_weight=weight_parts, n_shares=1)
    assert_identical(model, local)
    np.testing.assert_array_equal(model[2].tree_.threshold, local[2].tree_.threshold)


FORMS = {
    "strided": lambda X: X[:, ::-2],
    "bytes": lambda X: np.asfortranarray(X > 0),
    "wide": lambda X: np.tile(X, 30).astype(np.float32),
    "sparse": lambda X: sparse.csc_array(X * (X > 0)),
    "polars": pl.DataFrame,
}


@pytest.mark.parametrize("form", FORMS)
def test_any_table_in_memory_with_groups_and_oob(client, form):
    X = random_columns(np.random.default_rng(0), 500)
    X, y, groups = FORMS[form](X), X[:, :2], np.arange(500) // 3
    model = RandomForestRegressor(40, oob_score=True, max_depth=6, random_state=0)
    local = clone(model).fit(X, y, groups=groups)
    assert_identical(fit(model, X, da.from_array(y), client, groups=groups), local)
    np.testing.assert_array_equal(model.oob_prediction_, local.oob_prediction_)


def test_a_large_table_is_sent_without_a_warning(client):
    X = np.random.default_rng(0).normal(size=(100_000, 15))
    model = RandomForestRegressor(12, max_depth=2, max_features=1, random_state=0)
    assert_identical(fit(model, X, X[:, 0], client), clone(model).fit(X, X[:, 0]))


def test_the_current_client_a_warm_start_and_progress(client, capsys):
    X, y, _ = mixed_frame()
    model = RandomForestRegressor(3, warm_start=True, random_state=0).fit(X, y)
    with client.as_current():
        fit(model.set_params(n_estimators=5, verbose=1), X, y)
        fit(model.set_params(n_estimators=8), *partitioned(3, X, y), n_shares=1)
    assert "3/3" in capsys.readouterr().err
    model.set_params(n_estimators=9).fit(X, y)
    assert_identical(model, RandomForestRegressor(9, random_state=0).fit(X, y))


def test_each_row_is_in_one_share_and_classes_are_spread_evenly(client):
    y = np.repeat([0, 1, 2], [8, 400, 595])
    X = np.arange(len(y), dtype=float)[:, None]
    chunks = (5, 0, 300, 1, 697)
    X_parts = da.from_array(X, (chunks, 1))
    # A tree that has seen all its rows has a leaf for each.
    whole = RandomForestRegressor(4, bootstrap=False, random_state=0)
    trees = [member.tree_ for member in fit(whole, X_parts, X[:, 0], client, n_shares=5)]
    shares = [tree.value[tree.is_leaf].ravel() for tree in trees]
    np.testing.assert_array_equal(np.sort(np.concatenate(shares)), X[:, 0])
    assert sorted(map(len, shares)) == [250, 251, 251, 251]

    model = RandomForestClassifier(4, bootstrap=False, random_state=0)
    assert fit(model, X_parts, y, client, n_shares=5).n_shares_ == 4
    counts = [member.tree_.value[0, 0] * member.tree_.n_node_samples[0] for member in model]
    np.testing.assert_allclose(counts, np.tile(np.bincount(y) / 4, (4, 1)), atol=2)
    assert np.min(counts) >= 1


def test_the_default_is_the_fewest_shares_that_fit_in_memory(client, monkeypatch):
    X = np.random.default_rng(0).normal(size=(2000, 10))
    parts, model = (da.from_array(X, (250, -1)), X[:, 0]), RandomForestRegressor(20, random_state=0)
    assert fit(model, *parts, client).n_shares_ == 1
    assert_identical(model, clone(model).fit(X, X[:, 0]))

    # A row takes 232 bytes in each of two threads, and 64 more of scratch: 1,184,000 in all.
    workers = {"large": (10**9, 2), "small": (400_000, 2)}
    monkeypatch.setattr(client, "run", lambda function: workers)
    with pytest.warns(UserWarning, match="one of 5 shares of the rows, which costs accuracy. Give"):
        assert fit(model, *parts, client).n_shares_ == 5
    assert_identical(model, fit(clone(model), *parts, client, n_shares=5))
    with pytest.warns(UserWarning, match="one of 2 shares .* may not fit"):
        fit(model.set_params(n_estimators=2), *parts, client)
    assert not hasattr(model.fit(X, X[:, 0]), "n_shares_")


def test_sorted_data_scores_as_well_as_shuffled(client):
    X, y = make_classification(9000, 12, n_informative=8, n_classes=4, random_state=0)
    scores = []
    for rows in (np.arange(6000), np.lexsort((X[:6000, 0], y[:6000]))):
        model = RandomForestClassifier(48, random_state=0)
        parts = da.from_array(X[rows], (1500, 5)), da.from_array(y[rows], 1000)
        fit(model, *parts, client, n_shares=4)
        scores.append(model.score(X[6000:], y[6000:]))
    assert min(scores) > 0.75
    assert scores[1] == pytest.approx(scores[0], abs=0.015)


def test_a_collection_is_never_gathered(client):
    class Sizes(WorkerPlugin):
        """Note the size of the largest result of each kind of task."""

        name = "sizes"

        def setup(self, worker):
            self.worker, worker.largest = worker, {}

        def transition(self, key, start, finish, **options):
            task, largest = self.worker.state.tasks[key], self.worker.largest
            if finish == "memory":
                largest[task.prefix] = max(largest.get(task.prefix, 0), task.nbytes)

    X = da.random.default_rng(0).normal(size=(160_000, 8), chunks=(20_000, 8))
    model = RandomForestClassifier(8, max_depth=3, max_features=None, random_state=0)
    client.register_plugin(Sizes())
    try:
        fit(model, X, X[:, 0] > 0, client, n_shares=8)
        largest = client.run(lambda dask_worker: max(dask_worker.largest.values(), default=0))
    finally:
        client.unregister_worker_plugin("sizes")
    assert X.nbytes / 8 < max(largest.values()) < X.nbytes / 4
    assert sum(member.tree_.weighted_n_node_samples[0] for member in model) == len(X)
    assert model.score(X[:999].compute(), X[:999, 0].compute() > 0) > 0.99


def test_parquet_files_with_filtered_and_weightless_partitions(client, tmp_path):
    X, _, y = mixed_frame()
    whole = X.assign(y=y, weight=(X.code < 6) * 2.0)
    dd.from_pandas(whole, npartitions=9).to_parquet(tmp_path)
    parts = dd.read_parquet(tmp_path)
    parts, whole = parts[parts.code > 1], whole[whole.code > 1]
    model = RandomForestClassifier(5, random_state=0)
    fit(model, parts[list(X)], parts.y, client, sample_weight=parts.weight, n_shares=1)
    assert_identical(model, clone(model).fit(whole[list(X)], whole.y, whole.weight))

    # Several outputs, and categories that differ from one partition to the next.
    parts, whole = (frame.astype({"code": "category"}) for frame in (parts, whole))
    model = fit(model, parts[["code", "x0"]], parts[["y", "size"]], client, n_shares=1)
    assert_identical(model, clone(model).fit(whole[["code", "x0"]], whole[["y", "size"]]))


def test_sparse_chunks(client):
    X = random_columns(np.random.default_rng(0), 400).clip(0)
    model = RandomForestRegressor(3, random_state=0)
    X_parts = da.from_array(X, (90, -1)).map_blocks(sparse.csr_array)
    fit(model, X_parts, X[:, 0], client, n_shares=1)
    assert_identical(model, clone(model).fit(sparse.csr_array(X), X[:, 0]))
    np.testing.assert_array_equal(predict(model, X_parts).compute(), model.predict(X))


def test_a_model_of_shares_is_ordinary_but_has_no_out_of_bag_results(client, tmp_path):
    X, y, _ = mixed_frame()
    model = fit(RandomForestRegressor(6), *partitioned(20, X, y), client, n_shares=20)
    assert len(model) == len(model.estimators_) == 6
    assert model.score(X, y) > 0.9
    model.save(tmp_path / "forest")
    assert_identical(load(tmp_path / "forest"), model)
    assert load(tmp_path / "forest").n_shares_ == 6
    assert "900" in model.describe()
    assert model._schema_.statistics is None
    for call in (partial(model.oob_curve, X, y), lambda: model.estimators_samples_):
        with pytest.raises(ValueError, match="keeps no record of the rows"):
            call()


def test_a_quantile_forest_needs_its_table_in_memory(client):
    X, y, _ = mixed_frame()
    model = QuantileForestRegressor(6, random_state=0)
    expected = clone(model).fit(X, y).predict(X, quantiles=[0.2, 0.8])
    found = fit(model, X, y, client).predict(X, quantiles=[0.2, 0.8])
    np.testing.assert_array_equal(found, expected)
    with pytest.raises(TypeError, match="QuantileForestRegressor needs the whole of X"):
        fit(model, *partitioned(2, X, y), client)


def test_text_has_one_format_in_all_partitions(client):
    """Alone, the first partition is ambiguous and the last has no values."""
    days = [f"{day:02}/03/2024" for day in range(1, 25)] + ["?"] * 12
    X = pd.DataFrame({"day": days, "fee": ["1,250"] * 12 + ["2,5"] * 12 + ["-"] * 12})
    y = pd.Series(np.arange(36) // 2)
    model = RandomForestClassifier(3, random_state=0)
    found, expected = fit(model, *partitioned(3, X, y), client, n_shares=1), clone(model).fit(X, y)
    assert found._schema_ == expected._schema_
    np.testing.assert_array_equal(found.predict_proba(X), expected.predict_proba(X))


def test_what_cannot_be_fitted_is_refused_by_name(client):
    X, y, _ = mixed_frame()
    for model, message in [
        (DecisionTreeClassifier(), "Got DecisionTreeClassifier"),
        (GradientBoostingRegressor(), "Got GradientBoostingRegressor"),
        (TheirForest(), "boskage's forests"),
        (BaggingRegressor(estimator=Ridge()), "BaggingRegressor of Ridge"),
    ]:
        with pytest.raises(TypeError, match=message):
            fit(model, X, y, client)

    X_parts, y_parts = partitioned(3, X, y)
    model = RandomForestRegressor(3).fit(X, y)
    before = dict(vars(model))
    ids = da.arange(120_000, chunks=40_000)
    mixed = da.from_array(np.array([[1], [2], ["a"], ["b"]], object), (2, 1))
    for arguments, options, message in [
        ((mixed, ids[:4]), {}, "column 0 of X. It holds labels in some partitions"),
        ((X, y), {"n_shares": 2}, "n_shares needs X to be a Dask collection"),
        ((X, y[1:]), {}, "inconsistent numbers of samples"),
        ((X_parts, y_parts), {"n_shares": 0}, "'n_shares' parameter must be an int >= 1"),
        ((X_parts, y_parts), {"groups": X.code}, "groups needs X in memory"),
        ((X_parts, y), {}, "y must be one with the same partitions"),
        ((y_parts, y_parts), {}, "X must be a Dask data frame or a 2-d Dask array"),
        ((X_parts, *partitioned(2, y)), {}, "X has 3 partitions, but y has 2"),
        ((X_parts, y_parts[y_parts > 0]), {}, "In partition 0: X has 300 rows, but y has"),
        ((X_parts, y_parts.where(y_parts < 3)), {}, "In partition 2: Input y contains NaN"),
        ((X_parts, y_parts), {"sample_weight": y_parts * 0}, "sample_weight is zero for all"),
        ((X_parts.assign(x0="1/2/2024"), y_parts), {}, "column 'x0' of X. Its dates"),
        ((ids[:, None].astype(str), ids), {}, "column 0 of X. It has more than 100,000 levels"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            fit(model, *arguments, client, **options)
    assert vars(model) == before
    with pytest.raises(ValueError, match="oob_score needs X in memory"):
        fit(RandomForestRegressor(oob_score=True), X_parts, y_parts, client)
    with pytest.raises(ValueError, match="negative, which Poisson"):
        fit(RandomForestRegressor(3, criterion="poisson"), X_parts, -y_parts, client)


@pytest.mark.parametrize("outputs", ["class", ["class", "size"]], ids=["one", "two"])
def test_predictions_of_a_frame_keep_its_index(client, outputs):
    X, _, labels = mixed_frame()
    y = X.assign(**{"class": labels})[outputs]
    model = RandomForestClassifier(5, random_state=0).fit(X, y)
    (parts,) = partitioned(5, X[X.columns[::-1]].assign(extra=1))
    parts, X = parts[parts.code > 2], X[X.code > 2]
    lazy, shares = predict(model, parts), predict_proba(model, parts)
    expected, expected_shares, classes = model.predict(X), model.predict_proba(X), model.classes_
    model.set_params(random_state=1).fit(X, y[X.index] if y.ndim == 1 else y.loc[X.index])

    found = client.compute(lazy).result()
    np.testing.assert_array_equal(found, expected)
    assert found.index.equals(X.index)
    assert lazy.npartitions == 5
    if outputs != "class":
        shares, expected_shares, classes = shares[1], expected_shares[1], classes[1]
    pd.testing.assert_frame_equal(
        shares.compute(), pd.DataFrame(expected_shares, X.index, classes.tolist())
    )


def test_predictions_of_an_array_are_lazy(client):
    X = random_columns(np.random.default_rng(0), 300)
    touched = []

    def note(block):
        touched.append(len(block))
        return block

    parts = da.from_array(X, ((100, 0, 200), 5)).map_blocks(note, meta=X[:0])
    for y in (X[:, 0], X[:, :2]):
        kind = GradientBoostingRegressor if y.ndim == 1 else ExtraTreesRegressor
        model = kind(n_estimators=3).fit(X, y)
        touched.clear()
        lazy = predict(model, parts)
        assert (lazy.shape, touched) == (y.shape, [])
        np.testing.assert_array_equal(lazy[:50].compute(), model.predict(X[:50]))
        assert touched == [100]
        np.testing.assert_array_equal(lazy.compute(), model.predict(X))
    model, parts = DecisionTreeClassifier().fit(X, X[:, 2] > 0), da.from_array(X, (70, 2))
    assert predict(model, parts).dtype == bool
    found = client.compute(predict_proba(model, parts[parts[:, 0] > 0])).result()
    np.testing.assert_array_equal(found, model.predict_proba(X[X[:, 0] > 0]))


def test_what_cannot_be_predicted_is_refused_at_once():
    X, y, _ = mixed_frame()
    (parts,) = partitioned(3, X)
    model = RandomForestRegressor(2).fit(X, y)
    with pytest.raises(NotFittedError):
        predict(RandomForestRegressor(), parts)
    with pytest.raises(TypeError, match="This BaggingRegressor is not"):
        predict(BaggingRegressor(estimator=Ridge()).fit(X[["x0"]], y), parts)
    with pytest.raises(TypeError, match="needs a classifier"):
        predict_proba(model, parts)
    with pytest.raises(TypeError, match="must be a Dask data frame"):
        predict(model, X)
    with pytest.raises(ValueError, match=r"missing columns .*'town'"):
        predict(model, parts.drop(columns="town"))


@pytest.mark.parametrize("in_memory", [True, False], ids=["copies", "shares"])
def test_killing_a_worker_in_mid_fit_gives_the_same_forest(client, tmp_path, in_memory):
    class Killer(WorkerPlugin):
        """End the first worker that starts its fourth range of trees, as a crash would."""

        n_started = 0

        def setup(self, worker):
            self.worker = worker

        def transition(self, key, start, finish, **options):
            self.n_started += finish == "executing" and str(key).startswith("grow")
            if self.n_started == 4 and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os._exit(1)

    X, y, _ = mixed_frame()
    data = (X, y) if in_memory else partitioned(4, X, y)
    model = RandomForestRegressor(24, random_state=0)
    options = {} if in_memory else {"n_shares": 4}
    calm = fit(clone(model), *data, client, **options)
    client.register_plugin(Killer(), name="killer")
    try:
        fit(model, *data, client, **options)
    finally:
        client.wait_for_workers(2)
        client.unregister_worker_plugin("killer")
    assert (tmp_path / "killed").exists()
    assert_identical(model, calm)


def test_boosting_goes_on_to_the_same_model_when_a_worker_dies(client, tmp_path):
    marker = tmp_path / "killed"

    def kill_in_mid_tree():
        """End the first worker that is well into a later round, in its second class's tree."""
        from boskage.dask._shard import Shard

        grow = Shard.grow

        def grow_or_die(shard, request, histograms):
            shard.n_trees = getattr(shard, "n_trees", 0) + bool(request.root)
            if shard.number == 0 and shard.n_trees == 5 and request.leaves and not marker.exists():
                marker.touch()
                os._exit(1)
            return grow(shard, request, histograms)

        Shard.grow = grow_or_die

    X, _, y = mixed_frame()
    data = partitioned(4, X[["x0", "x1", "town"]], y)
    model = HistGradientBoostingClassifier(max_iter=3, max_leaf_nodes=4, early_stopping=True)
    calm = fit(clone(model.set_params(subsample=0.8, random_state=0)), *data, client)
    client.run(kill_in_mid_tree)
    fit(model, *data, client)
    client.wait_for_workers(2)
    assert marker.exists()
    assert_identical(model, calm)
    np.testing.assert_array_equal(model.validation_score_, calm.validation_score_)


def test_targets_and_weights_are_paired_with_their_rows_by_index(client):
    X = pd.DataFrame({"x": np.arange(90.0)})
    X_parts, y_parts = partitioned(3, X, X.x + 1)
    reordered = y_parts.map_partitions(lambda part: part[::-1]).persist()
    model = RandomForestRegressor(2, random_state=0)
    found = fit(clone(model), X_parts, reordered, client, sample_weight=reordered, n_shares=1)
    assert_identical(found, model.fit(X, X.x + 1, X.x + 1))

    others = y_parts.partitions[[1, 0, 2]]
    with pytest.raises(ValueError, match=r"In partition [01]: X and y have different indexes"):
        fit(model, X_parts, others, client)
    with pytest.raises(ValueError, match="X and sample_weight have different indexes"):
        fit(model, X_parts, y_parts, client, sample_weight=others)
    by_position = fit(clone(model), X_parts, reordered.to_dask_array(), client, n_shares=1)
    assert_identical(by_position, model.fit(X, reordered.compute().to_numpy()))
