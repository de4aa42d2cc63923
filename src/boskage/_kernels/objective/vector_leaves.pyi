import numpy as np

from ..common.threads import ThreadPool

def draw_direction(seed: np.uint64, n_columns: int) -> np.ndarray: ...
def project(
    hessians: np.ndarray, steps: np.ndarray, direction: np.ndarray, threads: ThreadPool
) -> np.ndarray: ...
def sum_columns_by_leaf(
    hessians: np.ndarray, steps: np.ndarray, leaves: np.ndarray, n_nodes: int, threads: ThreadPool
) -> np.ndarray: ...
