from typing import Any

import numpy as np

from ..common.threads import ThreadPool
from ..finder.split_finder import SplitFinder
from .table import BinnedFeatures

class BinnedFinder(SplitFinder):
    def __init__(
        self,
        table: BinnedFeatures,
        threads: ThreadPool,
        parameters: dict[str, Any],
        directions: np.ndarray | None,
        interactions: np.ndarray | None,
    ) -> None: ...
