import numpy as np

class Sampler:
    n_rows: int
    def __init__(
        self,
        n_rows: int,
        members: np.ndarray | None,
        starts: np.ndarray,
        draws: np.ndarray,
        replace: bool,
        unit_of_row: np.ndarray | None,
        odds: np.ndarray | None,
    ) -> None: ...
    def counts(self, seed: int | np.uint64) -> np.ndarray: ...
