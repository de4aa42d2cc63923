from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..common.threads import ThreadPool
from ..predict.predictor import Predictor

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
        threads: ThreadPool,
    ) -> None: ...
    def add(self, X: np.ndarray, values: np.ndarray) -> None: ...
