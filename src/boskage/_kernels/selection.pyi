import numpy as np

from .threads import Team

def quantiles_by_group(
    values: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    n_groups: int,
    share: float,
    team: Team,
    reach: float = 0,
) -> np.ndarray: ...
