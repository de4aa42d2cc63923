import numpy as np

from ..common.threads import ThreadPool

def advance(
    raw: np.ndarray, leaves: np.ndarray, steps: np.ndarray, threads: ThreadPool
) -> None: ...
def sum_by_leaf(values: np.ndarray, leaves: np.ndarray, n_nodes: int) -> np.ndarray: ...
def score_rows(
    squared: bool,
    raw: np.ndarray,
    labels: np.ndarray,
    row_weights: np.ndarray,
    hessians: np.ndarray,
    targets: np.ndarray,
    threads: ThreadPool,
    damping: float = 1,
) -> float: ...
