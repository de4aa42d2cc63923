from typing import Any

import numpy as np

from ..common.threads import ThreadPool
from ..data.columns import Columns
from .split_finder import SplitFinder

class RowFinder(SplitFinder):
    def __init__(
        self,
        columns: Columns,
        threads: ThreadPool,
        criterion: str,
        parameters: dict[str, Any],
        n_classes: list[int],
        directions: np.ndarray | None,
        interactions: np.ndarray | None,
    ) -> None: ...
