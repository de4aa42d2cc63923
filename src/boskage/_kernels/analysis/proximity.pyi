import numpy as np

from ..common.threads import ThreadPool

def sort_into_leaves(
    leaves: np.ndarray, counts: np.ndarray, roots: np.ndarray, threads: ThreadPool
) -> tuple[np.ndarray, np.ndarray]: ...

class Matcher:
    def __init__(
        self,
        starts: np.ndarray,
        rows: np.ndarray,
        n_listed: int,
        n_trees: int,
        top_k: int,
        threads: ThreadPool,
    ) -> None: ...
    def count(self, leaves: np.ndarray) -> np.ndarray: ...
    def match(self, leaves: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
