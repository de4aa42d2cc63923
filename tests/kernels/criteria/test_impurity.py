"""A node's impurity is the loss of what it predicts."""

import numpy as np
import pytest
from samples import random_target, tree_for
from scipy.special import xlogy

LOSSES = {
    "squared_error": lambda y, value: (y - value) ** 2,
    "absolute_error": lambda y, value: np.abs(y - value),
    "poisson": lambda y, value: xlogy(y, y / value) - y + value,
    "gini": lambda y, value: 2 * (y - value) ** 2,
    "entropy": lambda y, value: -np.log2(np.where(y, value, 1 - value)),
}


@pytest.mark.parametrize("criterion", LOSSES)
def test_the_impurity_of_a_clipped_leaf_is_the_loss_of_its_prediction(criterion):
    rng = np.random.default_rng(0)
    X, w = rng.normal(size=(600, 3)), rng.lognormal(size=600)
    y = random_target(rng, X, criterion, 2)
    model = tree_for(criterion, monotonic_cst=[1, 0, 0]).fit(X, y, w)
    values = getattr(model, "predict_proba", model.predict)(X).reshape(600, -1)[:, -1]
    tree, leaves = model.tree_, model.apply(X)
    assert (values != y)[tree.n_node_samples[leaves] == 1].any()  # some were clipped
    np.testing.assert_allclose(
        tree.impurity * tree.weighted_n_node_samples * tree.is_leaf,
        np.bincount(leaves, w * LOSSES[criterion](y, values), tree.node_count),
        atol=1e-9,
    )
