from collections.abc import Sequence
from typing import Any

import numpy as np

from .threads import Team

class Predictor:
    n_trees: int
    n_nodes: int
    def __init__(self, trees: Sequence[Any], weights: np.ndarray, columns: np.ndarray) -> None: ...
    def predict(
        self, X: Any, offset: np.ndarray, divisor: float, team: Team | None
    ) -> np.ndarray: ...
    def add(
        self,
        X: Any,
        sums: np.ndarray,
        team: Team | None,
        first: int = 0,
        last: int | None = None,
        picks: np.ndarray | None = None,
    ) -> None: ...
    def apply(self, X: Any, leaves: np.ndarray, team: Team | None) -> None: ...
