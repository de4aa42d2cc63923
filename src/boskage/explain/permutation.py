"""Out-of-bag permutation importance."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .._kernels.analysis.permutation import Shuffler
from .._kernels.common.threads import ThreadPool
from .._utils.threads import count_threads


def oob_importances(forest: Any, data: Any) -> Bunch:
    """The rise in each tree's loss for each feature, given a bag of trees and its training data."""
    sizes = np.array(data.target.n_classes, np.int64)
    shuffler = Shuffler(
        data.table.rows(),
        data.target.values + (sizes.cumsum() - sizes),
        np.repeat(np.arange(len(sizes), dtype=np.int64), sizes),
        np.ascontiguousarray(data.weights),
        ThreadPool(count_threads(forest.n_jobs)),
    )
    batches: list[np.ndarray] = []
    for sampler, seeds in forest._batches_:
        first = sum(map(len, batches))
        batches.append(
            shuffler.measure(forest._ensemble_.predictor, first, sampler.kernel(), seeds)
        )
    return summarise_rises(np.concatenate(batches))


def summarise_rises(rises: np.ndarray) -> Bunch:
    """`rises` is [tree, feature], with NaN for a tree that could not be measured."""
    known = rises[~np.isnan(rises[:, 0])]
    if not len(known):
        raise ValueError("No tree left out two rows of X with weight, so none can be shuffled.")
    spread = known.std(axis=0, ddof=1) if len(known) > 1 else np.full(rises.shape[1], np.nan)
    return Bunch(
        importances_mean=known.mean(axis=0),
        importances_se=spread / np.sqrt(len(known)),
        importances=rises.T,
    )
