from typing import Any

import numpy as np

from ..common.threads import ThreadPool
from ..data.columns import Columns
from ..data.row_sampler import Sampler
from ..histogram.feature_groups import BinnedTable

class Grower:
    def __init__(
        self,
        columns: Columns,
        threads: ThreadPool,
        criterion: str,
        parameters: dict[str, Any],
        n_classes: list[int],
        directions: np.ndarray | None,
        binned: BinnedTable | None = None,
    ) -> None: ...
    def grow(
        self,
        targets: np.ndarray,
        weights: np.ndarray,
        seeds: np.ndarray,
        features: np.ndarray,
        sampler: Sampler | None = None,
        rebalance: bool = False,
        parallel: bool = False,
        leaves: np.ndarray | None = None,
    ) -> list[dict[str, np.ndarray]]: ...
