import numpy as np

from ..common.threads import ThreadPool

def quantiles_by_group(
    values: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    n_groups: int,
    share: float,
    threads: ThreadPool,
    reach: float = 0,
) -> np.ndarray: ...
