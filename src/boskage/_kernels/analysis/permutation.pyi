from typing import Any

import numpy as np

from ..common.threads import ThreadPool
from ..data.row_sampler import Sampler
from ..predict.predictor import Predictor

class Shuffler:
    def __init__(
        self,
        X: Any,
        truth: np.ndarray,
        outputs: np.ndarray,
        weights: np.ndarray,
        threads: ThreadPool,
    ) -> None: ...
    def measure(
        self, predictor: Predictor, first: int, sampler: Sampler, seeds: np.ndarray
    ) -> np.ndarray: ...
