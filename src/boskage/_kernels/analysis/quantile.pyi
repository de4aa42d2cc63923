import numpy as np

from ..common.threads import ThreadPool

class Quantiles:
    def __init__(
        self,
        starts: np.ndarray,
        rows: np.ndarray,
        weights: np.ndarray,
        targets: np.ndarray,
        ranks: np.ndarray,
        threads: ThreadPool,
    ) -> None: ...
    def at(self, leaves: np.ndarray, levels: np.ndarray) -> np.ndarray: ...
