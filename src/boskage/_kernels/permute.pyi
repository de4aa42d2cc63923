from typing import Any

import numpy as np

from .predict import Predictor
from .sample import Sampler
from .threads import Team

class Shuffler:
    def __init__(
        self, X: Any, truth: np.ndarray, outputs: np.ndarray, weights: np.ndarray, team: Team
    ) -> None: ...
    def measure(
        self, predictor: Predictor, first: int, sampler: Sampler, seeds: np.ndarray
    ) -> np.ndarray: ...
