import numpy as np

from .threads import Team

def advance(raw: np.ndarray, homes: np.ndarray, steps: np.ndarray, team: Team) -> None: ...
def score_rows(
    squared: bool,
    raw: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    hessians: np.ndarray,
    targets: np.ndarray,
    team: Team,
) -> float: ...
