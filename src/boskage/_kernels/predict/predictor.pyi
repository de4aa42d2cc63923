from collections.abc import Sequence
from typing import Any

import numpy as np

from ..common.threads import ThreadPool

class Predictor:
    n_trees: int
    n_nodes: int
    def __init__(self, trees: Sequence[Any], weights: np.ndarray, columns: np.ndarray) -> None: ...
    def predict(
        self, X: Any, offset: np.ndarray, divisor: float, threads: ThreadPool | None
    ) -> np.ndarray: ...
    def add(
        self,
        X: Any,
        sums: np.ndarray,
        threads: ThreadPool | None,
        first: int = 0,
        last: int | None = None,
        picks: np.ndarray | None = None,
    ) -> None: ...
    def apply(self, X: Any, leaves: np.ndarray, threads: ThreadPool | None) -> None: ...
