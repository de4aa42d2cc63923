import numpy as np

from ..common.threads import ThreadPool

def score_log_link(
    raw: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    hessians: np.ndarray,
    targets: np.ndarray,
    losses: np.ndarray,
    power: float,
    least_score: float,
    hessian_scale: float,
    threads: ThreadPool,
) -> None: ...
