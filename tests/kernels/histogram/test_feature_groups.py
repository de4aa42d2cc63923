"""Bundled and listed columns give the exact tree, however the threads divide them."""

import numpy as np
import pytest
from oracle import assert_least_squares
from paths import taking
from samples import random_target

from boskage import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
)
from boskage._training.tree_learner import TreeLearner


def bundled_columns(rng, n):
    """Few values, and few combinations of them."""
    level = rng.integers(5, size=n)
    return np.column_stack([np.eye(5)[level], level % 3, np.where(level, level // 2, np.nan)])


def listed_columns(rng, n):
    """Many values, but nearly always the same one: the lowest, a middle one, or a missing one."""
    commons = np.resize([-9, 0, np.nan], 9)
    return np.where(rng.random((n, 9)) < 0.04, rng.normal(size=(n, 9)).round(1), commons)


def plain_columns(rng, n):
    return rng.normal(size=(n, 1)).round(2)


@pytest.mark.parametrize(("l2", "min_rows"), [(0, 1), (3, 20)])
@pytest.mark.parametrize(
    "kinds", [[bundled_columns], [listed_columns], [bundled_columns, plain_columns, listed_columns]]
)
def test_bundled_and_listed_columns(kinds, l2, min_rows):
    rng = np.random.default_rng(3)
    X, w = np.hstack([kind(rng, 4000) for kind in kinds]), rng.lognormal(size=4000)
    y = np.sin(np.nan_to_num(X)) @ rng.normal(size=X.shape[1]) + rng.normal(size=4000)
    options = {"l2_regularization": l2, "min_samples_leaf": min_rows, "init": "zero"}
    with taking(*(kind.__name__ for kind in kinds if kind is not plain_columns)):
        one, two = (
            GradientBoostingRegressor(n_estimators=1, max_depth=4, n_jobs=n, **options).fit(X, y, w)
            for n in (1, 2)
        )
    assert_least_squares(one[0, 0], X, y, w / w.mean(), l2)
    assert one.predict(X).tobytes() == two.predict(X).tobytes()


@pytest.mark.parametrize("options", [{}, {"subsample": 0.7, "max_features": 5, "ccp_alpha": 1e-4}])
def test_a_class_to_a_thread_equals_all_threads_on_each(options, monkeypatch):
    """Two threads each take whole classes of the four, and three share each tree."""
    rng = np.random.default_rng(4)
    X = np.hstack([kind(rng, 4000) for kind in (plain_columns, bundled_columns, listed_columns)])
    y = random_target(rng, X, "gini", 4)
    grow_tree, pool_counts = TreeLearner.grow_tree, set()

    def spy(self, *arguments, **keywords):
        pool_counts.add(len(self.pools))
        return grow_tree(self, *arguments, **keywords)

    monkeypatch.setattr(TreeLearner, "grow_tree", spy)
    models = (
        GradientBoostingClassifier(n_estimators=2, random_state=0, n_jobs=n, **options).fit(X, y)
        for n in (1, 2, 3)
    )
    assert len({model.decision_function(X).tobytes() for model in models}) == 1
    assert pool_counts == {1, 2}
