import numpy as np

from .threads import Team

class Quantiles:
    def __init__(
        self,
        starts: np.ndarray,
        rows: np.ndarray,
        weights: np.ndarray,
        targets: np.ndarray,
        ranks: np.ndarray,
        team: Team,
    ) -> None: ...
    def at(self, leaves: np.ndarray, levels: np.ndarray) -> np.ndarray: ...
