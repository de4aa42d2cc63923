"""Prepare a table for the split finder that the parameters call for."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._kernels.binned.binned_finder import BinnedFinder
from .._kernels.binned.table import BinnedFeatures
from .._kernels.common.threads import ThreadPool
from .._kernels.data.rank import rank_columns
from .._kernels.finder.from_histograms import HistogramFinder
from .._kernels.finder.from_rows import RowFinder
from .._kernels.finder.split_finder import SplitFinder
from .._kernels.histogram.feature_groups import bin_table
from .data import Data
from .parameters import TreeParameters


def prepare_finder(
    parameters: TreeParameters,
    settings: dict[str, Any],
    data: Data,
    weights: np.ndarray,
    directions: np.ndarray | None,
    threads: ThreadPool,
    boosting_threads: int | None,
) -> Callable[[ThreadPool], SplitFinder]:
    """Rank or bin the table, and return what makes a finder on it for a pool of threads.

    `boosting_threads` will share each boosted tree. It is None for trees of the data's own target.
    """
    columns = data.table.columns(data.schema.n_levels)
    constraints = directions, parameters.interactions(data)
    if boosting_threads and parameters.max_bins:
        table = BinnedFeatures(
            columns, weights, parameters.max_bins, settings["min_leaf"], threads, boosting_threads
        )
        return lambda pool: BinnedFinder(table, pool, settings, *constraints)
    rank_columns(columns, threads, numbers=not settings["random_thresholds"])
    # The histograms' bounds on gains know nothing of the L1 penalty.
    if boosting_threads and not (settings["random_thresholds"] or settings["l1"]):
        binned = bin_table(columns, threads, boosting_threads)
        if binned is not None:
            return lambda pool: HistogramFinder(columns, binned, pool, settings, *constraints)
    n_classes = [0] if boosting_threads else data.target.n_classes
    criterion = parameters.criterion
    return lambda pool: RowFinder(columns, pool, criterion, settings, n_classes, *constraints)
