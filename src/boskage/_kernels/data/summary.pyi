import numpy as np

def sample_columns(
    blocks: list[np.ndarray], rows: np.ndarray, n_columns: int
) -> tuple[np.ndarray, np.ndarray]: ...
def summarise(
    sample: np.ndarray, n_levels: list[int], n_commonest: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]: ...
