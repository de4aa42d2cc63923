"""Proximity equals a comparison of every pair of rows' leaves."""

import numpy as np
import pytest
from mixed import mixed_frame
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.linear_model import LinearRegression

from boskage import BaggingRegressor, RandomForestClassifier, RandomForestRegressor


def plain_proximity(forest, X, Y, top_k):
    shares = (forest.apply(X)[:, None] == forest.apply(Y)).mean(axis=2)
    if top_k is not None:
        np.put_along_axis(shares, np.argsort(-shares, kind="stable")[:, top_k:], 0, axis=1)
    return shares


@pytest.mark.parametrize("top_k", [1, 10, 150, 10**30, None])
@pytest.mark.parametrize("leaf", [1, 30, 999])
def test_equals_comparing_all_pairs(leaf, top_k):
    rng = np.random.default_rng(leaf)
    (X, y), (Y, _) = mixed_frame(rng, 300), mixed_frame(rng, 211)
    forest = RandomForestClassifier(13, min_samples_leaf=leaf, random_state=0).fit(X, y > 1)
    for others in None, Y, Y[:1]:
        found = forest.proximity(X, others, top_k)
        wanted = plain_proximity(forest, X, X if others is None else others, top_k)
        assert_array_equal(found.toarray(), wanted)
        assert found.has_canonical_format
        assert found.nnz == np.count_nonzero(wanted)


def test_same_for_any_threads_container_and_chunks(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 4)) * (rng.random((700, 4)) < 0.6)
    forest = RandomForestRegressor(7, n_jobs=1, random_state=0).fit(X, X.sum(axis=1))
    wanted = plain_proximity(forest, X, X, 10)
    monkeypatch.setattr("boskage._model.leaf_rows._CHUNK_CELLS", 1)
    for n_jobs, same in (1, X), (3, sparse.csc_array(X)):
        assert_array_equal(forest.set_params(n_jobs=n_jobs).proximity(same).toarray(), wanted)


def test_a_table_whose_square_would_not_fit_in_memory():
    X = np.random.default_rng(0).normal(size=(200_000, 1))
    shares = RandomForestRegressor(2).fit(X, X[:, 0]).proximity(X, top_k=None)
    assert (shares.diagonal() == 1).all()
    assert (shares != shares.T).nnz == 0


def test_refusals():
    X, y = [[1], [2]], [1, 2]
    for top_k in 0, -1, 2.5, "3", True:
        with pytest.raises(ValueError, match="'top_k' parameter must be an int >= 1 or None"):
            RandomForestRegressor(1).fit(X, y).proximity(X, top_k=top_k)
    with pytest.raises(TypeError, match="own trees"):
        BaggingRegressor(LinearRegression()).fit(X, y).proximity(X)
