from typing import Any

import numpy as np

from ..common.threads import ThreadPool
from ..data.columns import Columns
from ..histogram.feature_groups import BinnedTable
from .split_finder import SplitFinder

class HistogramFinder(SplitFinder):
    def __init__(
        self,
        columns: Columns,
        binned: BinnedTable,
        threads: ThreadPool,
        parameters: dict[str, Any],
        directions: np.ndarray | None,
        interactions: np.ndarray | None,
    ) -> None: ...
