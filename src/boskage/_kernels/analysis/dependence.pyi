import numpy as np

from ..common.threads import ThreadPool
from ..predict.predictor import Predictor

def used_features(predictor: Predictor, n_features: int) -> np.ndarray: ...

class GridSums:
    def __init__(
        self,
        predictor: Predictor,
        index: np.ndarray,
        grid: np.ndarray,
        n_columns: int,
        block_rows: int,
        threads: ThreadPool,
    ) -> None: ...
    def add(self, X: np.ndarray, weights: np.ndarray | None, sums: np.ndarray) -> None: ...
