import numpy as np

from ..common.threads import ThreadPool
from ..data.columns import Columns

class BinnedFeatures:
    def __init__(
        self,
        columns: Columns,
        weights: np.ndarray,
        max_bins: int,
        min_leaf: int,
        threads: ThreadPool,
        n_threads: int,
    ) -> None: ...
