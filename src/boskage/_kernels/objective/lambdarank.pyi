import numpy as np

from ..common.threads import ThreadPool

def score_queries(
    scores: np.ndarray,
    rows: np.ndarray,
    gains: np.ndarray,
    starts: np.ndarray,
    ndcg_at: int,
    threads: ThreadPool,
    truncation: int = 0,
    gradients: np.ndarray | None = None,
    hessians: np.ndarray | None = None,
) -> np.ndarray: ...
