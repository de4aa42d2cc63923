import numpy as np

class Subsampler:
    def __init__(
        self, n_rows: int, size: int, replace: bool, weights: np.ndarray | None
    ) -> None: ...
    def rows(self, seed: int | np.uint64) -> np.ndarray: ...
