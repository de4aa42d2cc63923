import numpy as np

from ..common.threads import ThreadPool

def list_hazards(
    leaves: np.ndarray, weights: np.ndarray, times: np.ndarray, events: np.ndarray, n_nodes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...

class Curves:
    def __init__(
        self,
        starts: np.ndarray,
        times: np.ndarray,
        hazards: np.ndarray,
        columns: np.ndarray,
        survival: bool,
        threads: ThreadPool,
    ) -> None: ...
    def average(self, leaves: np.ndarray, results: np.ndarray) -> None: ...

def count_concordant(
    ranks: np.ndarray, weights: np.ndarray, times: np.ndarray, events: np.ndarray
) -> tuple[float, float]: ...
