from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..common.threads import ThreadPool
from ..predict.predictor import Predictor

BLOCK_ROWS: int

class TreeDetails:
    features: np.ndarray
    def __init__(
        self,
        predictor: Predictor,
        trees: Sequence[Any],
        rule: Callable[[int], np.ndarray],
        threads: ThreadPool,
    ) -> None: ...

class Explainer:
    def __init__(
        self,
        trees: TreeDetails,
        first_column: int,
        n_columns: int,
        pairs: bool,
        threads: ThreadPool,
    ) -> None: ...
    def add(self, X: np.ndarray, values: np.ndarray) -> None: ...
