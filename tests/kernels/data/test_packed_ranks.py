"""Ranks of any widths come out of their blocks as they went in."""

import numpy as np
from paths import taking
from samples import assert_same_trees, tree_for
from scipy import sparse


@taking("packed_ranks")
def test_packed_ranks_of_mixed_widths():
    """Whichever column of three blocks decides the class, a stump finds its very cut."""
    rng = np.random.default_rng(2)
    sizes = rng.choice([1, 2, 3, 4, 5, 16, 17, 128, 256, 257, 600], 135)
    X = rng.permuted(np.arange(600.0)[:, None] % sizes, axis=0)
    X[:40, ::7] = np.nan
    for j in np.flatnonzero(sizes > 1):
        cut = rng.choice(np.unique(X[40:, j])[:-1])
        y = X[:, j] > cut
        stump = tree_for("gini", max_depth=1, n_jobs=1).fit(X, y)
        np.testing.assert_array_equal(stump.predict(X), y)
    y = rng.normal(size=600)
    dense, unpacked = (
        tree_for("squared_error", min_samples_leaf=5).fit(table, y)
        for table in (X, sparse.csr_array(X))
    )
    assert_same_trees(dense, unpacked)
