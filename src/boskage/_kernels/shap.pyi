from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .predict import Predictor
from .threads import Team

BLOCK_ROWS: int

class Explainer:
    features: np.ndarray
    def __init__(
        self,
        predictor: Predictor,
        trees: Sequence[Any],
        first_column: int,
        n_columns: int,
        rule: Callable[[int], np.ndarray],
        team: Team,
    ) -> None: ...
    def add(self, X: np.ndarray, values: np.ndarray) -> None: ...
