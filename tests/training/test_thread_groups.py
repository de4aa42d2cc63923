"""However a forest's threads are grouped, its trees are the same."""

import time

import numpy as np
import pytest
from oracle import assert_exact
from samples import random_columns, random_target
from scipy import sparse
from sklearn.base import clone
from zoo import assert_same

from boskage import (
    BaggingRegressor,
    ExtraTreesClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from boskage._kernels.common import scratch_limit
from boskage._kernels.common.threads import ThreadPool
from boskage._training import thread_groups, tree_learner
from boskage._training.parameters import TreeParameters
from boskage._training.thread_groups import SHARED_ROWS, group_sizes


@pytest.fixture
def share_small_trees(monkeypatch):
    for module in (thread_groups, tree_learner):
        monkeypatch.setattr(module, "SHARED_ROWS", 1)


def problem(n_rows, criterion="squared_error"):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(12, size=n_rows), random_columns(rng, n_rows)])
    X[rng.random(n_rows) < 0.1, 1] = np.nan
    return X, random_target(rng, X, criterion)


def trees_of(model, X, y, **parameters):
    return clone(model).set_params(random_state=0, **parameters).fit(X, y)._ensemble_.trees


@pytest.mark.usefixtures("share_small_trees")
@pytest.mark.parametrize(
    ("model", "form"),
    [
        (RandomForestRegressor(3, max_features=2, categorical_features=[0]), np.asarray),
        (RandomForestRegressor(3, max_leaf_nodes=30), np.asarray),
        (RandomForestClassifier(3, min_samples_leaf=5, categorical_features=[0]), np.asarray),
        (RandomForestClassifier(3, class_weight="balanced_subsample"), sparse.csr_array),
        (ExtraTreesClassifier(3, max_features=4), np.asarray),
        (BaggingRegressor(None, 3, max_features=0.7), np.asarray),
    ],
    ids=["levels", "best first", "mixed leaves", "sparse", "random", "bagging"],
)
def test_any_grouping_gives_the_same_bits(model, form, monkeypatch):
    X, y = problem(9000, "gini")
    expected = trees_of(model, form(X), y, n_jobs=1)
    assert all(len(tree.margins) == 0 for tree in expected)
    monkeypatch.setattr(scratch_limit, "SCRATCH_BYTES", 0)
    for n_groups in (1, 2, 3):
        monkeypatch.setattr(scratch_limit, "FEWEST_AT_ONCE", n_groups)
        assert_same(trees_of(model, form(X), y, n_jobs=4), expected)


@pytest.mark.usefixtures("share_small_trees")
def test_shared_trees_are_exact():
    X, y = problem(2500)
    X = np.nan_to_num(X).round().clip(-3, 3)
    forest = RandomForestRegressor(2, max_features=None, max_depth=3, bootstrap=False, n_jobs=4)
    for member in forest.fit(X, y).estimators_:
        assert_exact(member, X, y, np.ones(len(y)))


def test_a_warm_start_on_many_rows_equals_one_fit(capsys):
    X, y = problem(2 * SHARED_ROWS)
    forest = RandomForestRegressor(3, max_depth=7, max_features=2, random_state=0, n_jobs=1)
    expected = trees_of(forest, X, y)
    for n_trees in (1, 3):
        forest.set_params(n_estimators=n_trees, n_jobs=4, warm_start=True, verbose=1).fit(X, y)
    assert_same(list(forest._ensemble_.trees), list(expected))
    assert "2/2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("n_rows", "n_drawn", "n_trees", "n_threads", "expected"),
    [
        (10**6, 10**6, 100, 8, [1] * 8),
        (10**6, 10**6, 3, 8, [3, 3, 2]),
        (10**6, 10**6, 100, 63, [3] * 21),
        (10**8, 10**8, 100, 64, [8] * 4),
        (10**4, 10**4, 3, 64, [1] * 64),
        (10**7, 1000, 100, 64, [1] * 13),
    ],
)
def test_sizes_of_groups(n_rows, n_drawn, n_trees, n_threads, expected):
    assert group_sizes(TreeParameters(), n_rows, n_drawn, n_trees, n_threads) == expected


def test_a_group_reports_progress_and_stops_with_the_error_of_another():
    def report(done):
        raise OSError(f"{done} done")

    def work(_, thread):
        leaders.group(thread, 1).map(lambda *_: time.sleep(0.01), 10**5)

    leaders = ThreadPool(2, report)
    with pytest.raises(OSError, match="0 done"):
        leaders.map_groups(work, 2)
