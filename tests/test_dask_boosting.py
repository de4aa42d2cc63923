"""On a table small enough to be its own sample for the bins, the local model is the answer."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss

from boskage import (
    GradientBoostingClassifier,
    GradientBoostingRanker,
    GradientBoostingRegressor,
    RandomForestRegressor,
    load,
)
from boskage import HistGradientBoostingClassifier as Classifier
from boskage import HistGradientBoostingRegressor as Regressor
from boskage.dask import _census, _workers, fit
from boskage.dask._binning import HoldOut

N = 1500


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path_factory.mktemp("dask"),
    )
    with (
        cluster,
        Client(cluster, set_as_default=False) as client,
        dask.config.set(scheduler="sync"),
    ):
        yield client


def make_table():
    """Sorted by the target, so that most partitions lack some classes."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(N, 3)), columns=["a", "b", "c"])
    X["rare"] = rng.normal(size=N) * (rng.random(N) < 0.1)
    kinds, towns = rng.integers(6, size=N), rng.integers(300, size=N)
    signal = X.a + X.b * X.c + X.rare + kinds % 2 + (towns % 3 == 0) + rng.normal(size=N) / 3
    X["kind"], X["town"] = (pd.Series(codes).map("level {}".format) for codes in (kinds, towns))
    X["b"], X["kind"] = X.b.mask(X.c > 1), X.kind.mask(X.a > 1.5)
    X["void"], X["exposure"] = np.nan, rng.normal(size=N) / 2 + 1
    order = np.argsort(signal.to_numpy())
    return X.iloc[order].reset_index(drop=True), signal.iloc[order].reset_index(drop=True)


X, SIGNAL = make_table()
TARGETS = {
    "numbers": SIGNAL,
    "two outputs": pd.DataFrame({"first": SIGNAL, "second": X.a}),
    "rates": np.exp(SIGNAL / 2).round() / 100,
    "two classes": SIGNAL > 1,
    "three classes": pd.cut(SIGNAL, [-99, 0, 2, 99], labels=False).map("class {}".format),
}
WEIGHTS = pd.Series(np.random.default_rng(1).lognormal(size=N) * np.linspace(1, 9, N))


def parts(data, n=3):
    return dd.from_pandas(data, npartitions=n)


def assert_same_trees(found, expected):
    """But for the rounding of sums, whose order follows the partitions."""
    a, b = found._ensemble_, expected._ensemble_
    np.testing.assert_allclose(a.offset, b.offset, atol=1e-9)
    for ours, theirs in zip(a.trees, b.trees, strict=True):
        for name in ("nodes", "levels", "counts"):
            assert getattr(ours, name).tobytes() == getattr(theirs, name).tobytes()
        for name in ("values", "impurity", "weighted_n_node_samples"):
            np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-6, 1e-8)
    np.testing.assert_allclose(found.train_score_, expected.train_score_)


def own_loss(y, raw):
    return np.tanh(raw - y), np.ones(len(y)), np.log(np.cosh(raw - y))


CONSTRAINED = {"monotonic_cst": {"a": 1}, "interaction_cst": "pairwise", "l1_regularization": 1.0}
DRAWN = {"max_features": 0.5, "max_features_per_tree": 0.8, "splitter": "random"}
CASES = {
    "log loss": (Classifier(), "two classes", {}),
    "balanced": (Classifier(class_weight="balanced", max_leaf_nodes=6), "three classes", {}),
    "weights": (Regressor(**CONSTRAINED), "numbers", {"sample_weight": WEIGHTS}),
    "outputs": (Regressor(max_leaf_nodes=4, **DRAWN), "two outputs", {"sample_weight": WEIGHTS}),
    "offset": (Regressor(loss="poisson", max_depth=3), "rates", {"offset": X.exposure}),
    "offset column": (Classifier(offset_column="exposure", max_depth=2), "two classes", {}),
    "pruned": (GradientBoostingRegressor(max_bins=30, ccp_alpha=0.05), "numbers", {}),
    "own loss": (Regressor(loss=own_loss, min_samples_leaf=0.2), "numbers", {}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_trees_are_the_local_ones(client, case):
    model, target, options = CASES[case]
    model = clone(model).set_params(random_state=0, **{model._size_parameter: 2})
    local = clone(model).fit(X, TARGETS[target], **options)
    divided = {name: parts(column) for name, column in options.items()}
    assert fit(model, parts(X), parts(TARGETS[target]), client, **divided) is model
    assert_same_trees(model, local)
    assert model._schema_.statistics is None
    assert model._offset_mean_ == pytest.approx(local._offset_mean_)
    if is_classifier(model):
        np.testing.assert_allclose(model.predict_proba(X), local.predict_proba(X))


@pytest.fixture
def requests(monkeypatch):
    """Of each round trip in which a tree grows."""
    made, ask = [], _workers.Workers.ask

    def note_and_ask(workers, name, *arguments):
        made.extend(arguments if name == "grow" else [])
        return ask(workers, name, *arguments)

    monkeypatch.setattr(_workers.Workers, "ask", note_and_ask)
    return made


def test_nodes_whose_gradients_are_far_smaller_are_rounded_again(client, requests):
    y = SIGNAL + 1e9 * (X.kind == "level 0")
    model = Regressor(max_iter=1, max_leaf_nodes=6, init="zero", random_state=0)
    fit(model, parts(X), parts(y), client)
    assert any(request.to_round for request in requests[1:])
    assert model._ensemble_.trees[0].n_leaves == 6
    assert_same_trees(model, clone(model).fit(X, y))


def test_sparse_chunks_empty_ones_and_rows_of_no_weight(client):
    matrix = sparse.random_array((600, 30), density=0.1, rng=0).toarray()
    y, weights = matrix @ np.arange(30), np.arange(600) >= 100
    chunks = da.from_array(matrix, ((100, 0, 1, 499), 30)).map_blocks(sparse.csr_array)
    model = Regressor(max_iter=3, min_samples_leaf=5, max_leaf_nodes=8, random_state=0)
    fit(model, chunks, y, client, sample_weight=weights)
    assert_same_trees(model, clone(model).fit(sparse.csr_array(matrix[100:]), y[100:]))


def test_bins_from_a_sample_lose_nothing_however_the_rows_lie(client, monkeypatch):
    monkeypatch.setattr(_census, "_SAMPLE_VALUES", 1)
    monkeypatch.setattr(_census, "_FEWEST_SAMPLE_ROWS", 4000)
    values, y = make_classification(30_000, 6, n_informative=4, flip_y=0.2, random_state=0)
    values[7, 0] = np.nan  # which the sample lacks
    model = Classifier(max_iter=6, max_leaf_nodes=None, max_depth=3, early_stopping=False)
    model.set_params(random_state=0)
    rows = np.lexsort((values[:20_000, 1], y[:20_000]))
    found, other = (
        fit(clone(model), da.from_array(values[rows], (size, 6)), y[rows], client)
        for size in (20_000, 7000)
    )
    assert_same_trees(found, other)
    local = model.fit(values[:20_000], y[:20_000])
    ours, theirs = (log_loss(y[20_000:], m.predict_proba(values[20_000:])) for m in (found, local))
    assert ours == pytest.approx(theirs, rel=0.005)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_values_that_the_sample_lacks_get_their_bins(client, monkeypatch, container):
    monkeypatch.setattr(_census, "_SAMPLE_VALUES", 1)
    monkeypatch.setattr(_census, "_FEWEST_SAMPLE_ROWS", 20)
    values = np.c_[np.zeros(3000), np.arange(3000) % 2 * 6, np.arange(3000)]
    values[[5, 2500], 0], values[[700, 1500], 1] = (-np.inf, 1), 5
    y = np.sign(values[:, 0]) + (values[:, 1] == 5)
    model = Regressor(max_iter=1, min_samples_leaf=1, learning_rate=1)
    fit(model, da.from_array(values, (1000, 3)).map_blocks(container), y, client)
    np.testing.assert_allclose(model.predict(values), y, atol=1e-9)


def test_a_long_table_has_the_bins_of_a_local_fit(client):
    values = np.random.default_rng(0).random((530_000, 1), np.float32)
    model = Regressor(max_iter=1, max_depth=2, early_stopping=False, random_state=0)
    fit(model, da.from_array(values, ((30_000, 500_000), 1)), values[:, 0] ** 2, client)
    assert_same_trees(model, clone(model).fit(values, values[:, 0] ** 2))


def test_held_out_rows_stop_the_fit_where_they_stop_a_local_one(client, tmp_path):
    train, val = X.index % 3 > 0, X.index % 3 == 0
    known, y = X.drop(columns="town"), TARGETS["rates"]
    model = Regressor(loss="poisson", learning_rate=0.9, n_iter_no_change=1, max_depth=2)
    model.set_params(random_state=0)
    held_out = {"X_val": known[val], "y_val": y[val], "sample_weight_val": WEIGHTS[val]}
    held_out["X_val"] = known.assign(a=known.a.mask(known.c < -1.5))[val]  # missing only here
    local = clone(model).fit(known[train], y[train], **held_out)
    divided = {name: parts(part, 2) for name, part in held_out.items()}
    fit(model, parts(known[train]), parts(y[train]), client, **divided)
    assert 2 < model.n_iter_ < 30
    assert_same_trees(model, local)
    np.testing.assert_allclose(model.validation_score_, local.validation_score_)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict(known), model.predict(known))


def test_a_fraction_is_held_out_and_a_refit_takes_all_rows(client):
    y, seen = TARGETS["two classes"], []
    model = GradientBoostingClassifier(max_bins=255, n_estimators=2, n_iter_no_change=2)
    model.set_params(validation_fraction=0.2, random_state=0, callbacks=[seen.append])
    fit(model, parts(X), parts(y), client)
    assert model._ensemble_.trees[0].counts[0] == 0.8 * N
    assert [last.validation_loss for last in seen] == list(model.validation_curve_)
    assert_same_trees(model, fit(clone(model), parts(X, 5), parts(y, 5), client))
    fit(model.set_params(refit=True), parts(X), parts(y), client)
    assert_same_trees(model, clone(model).set_params(n_iter_no_change=None).fit(X, y))


def test_each_class_is_held_out_in_proportion_or_else_the_last_rows():
    classes = np.split(np.repeat([0, 1, 2], [1, 100, 900]), [50, 700])
    counts = np.array([np.bincount(part, minlength=3) for part in classes])
    drawn, last = (
        np.concatenate(
            [HoldOut(counts, 100, last, 0).is_held(*part) for part in enumerate(classes)]
        )
        for last in (False, True)
    )
    assert list(np.bincount(np.concatenate(classes), drawn)) == [0, 10, 90]
    assert np.diff(np.flatnonzero(drawn)).max() < 40
    assert list(np.flatnonzero(last)) == list(range(901, 1001))


def test_a_warm_start_and_drawn_rows(client):
    model = Regressor(max_iter=2, max_depth=3, warm_start=True, random_state=0).fit(X, SIGNAL)
    fit(model.set_params(max_iter=4), parts(X), parts(SIGNAL), client)
    assert_same_trees(model, clone(model).fit(X, SIGNAL))

    model = GradientBoostingRegressor(max_bins=255, n_estimators=3, subsample=0.5)
    for member in fit(model, parts(X), parts(SIGNAL), client).estimators_.flat:
        tree = member.tree_
        assert tree.counts[0] == N / 2
        reached = np.bincount(member.apply(X), minlength=tree.node_count)
        np.testing.assert_equal(tree.weighted_n_node_samples[tree.is_leaf], reached[tree.is_leaf])
    assert model.train_score_[-1] == pytest.approx(np.mean((model.predict(X) - SIGNAL) ** 2))


def test_a_tree_takes_far_fewer_round_trips_than_splits(client, requests):
    model = Regressor(max_iter=2, min_samples_leaf=5, random_state=0)
    fit(model, parts(X[["a", "b", "c"]]), parts(SIGNAL), client)
    assert [tree.n_leaves for tree in model._ensemble_.trees] == [31, 31]
    assert len(requests) <= 2 * 12


def test_what_cannot_be_boosted_is_refused_and_an_earlier_fit_is_kept(client):
    data = parts(X), parts(SIGNAL)
    for model, options, message in [
        (GradientBoostingRegressor(), {}, "needs max_bins"),
        (GradientBoostingRanker(), {}, "Got GradientBoostingRanker"),
        (Regressor(loss="absolute_error"), {}, "loss='absolute_error' needs X in memory"),
        (Regressor(scoring="r2"), {}, "scoring='r2' needs X in memory"),
        (Regressor(multi_strategy="multi_output_tree"), {}, "multi_strategy=.* needs X in memory"),
        (Regressor(), {"groups": data[1]}, "groups needs X in memory"),
        (Regressor(), {"n_shares": 2}, "n_shares is for forests"),
        (Regressor(), {"X_val": data[0]}, "X_val and y_val must be given together"),
        (Regressor(), {"X_val": X, "y_val": SIGNAL}, "X_val must be a Dask data frame"),
        (Regressor(), {"offset": data[0].b}, "In partition .: offset is nan at row"),
        (RandomForestRegressor(), {"offset": data[1]}, "are for boosting"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            fit(model, *data, client, **options)
    with pytest.raises(TypeError, match="needs X to be a Dask collection"):
        fit(Regressor(), X, SIGNAL, client)

    model = Regressor(max_iter=1).fit(X, SIGNAL)
    trees = model._ensemble_.trees
    for loss, message in [
        ("poisson", "In partition .: y is negative"),
        (lambda y, raw: (y, -np.ones(len(y))), "a negative hessian"),  # raised on a worker
    ]:
        with pytest.raises(ValueError, match=message):
            fit(model.set_params(loss=loss), *data, client)
        assert model._ensemble_.trees is trees
