import numpy as np

from ..common.threads import ThreadPool
from ..predict.predictor import Predictor

class BackgroundExplainer:
    def __init__(
        self,
        predictor: Predictor,
        index: np.ndarray,
        background: np.ndarray,
        n_columns: int,
        block_rows: int,
        threads: ThreadPool,
    ) -> None: ...
    def add(self, X: np.ndarray, values: np.ndarray) -> None: ...
