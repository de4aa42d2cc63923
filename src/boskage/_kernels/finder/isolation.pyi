import numpy as np

from ..common.threads import ThreadPool
from ..data.columns import Columns
from ..data.subsampler import Subsampler
from .split_finder import SplitFinder

class IsolationFinder(SplitFinder):
    def __init__(
        self,
        columns: Columns,
        threads: ThreadPool,
        sampler: Subsampler,
        max_depth: int,
        lengths: np.ndarray,
    ) -> None: ...
