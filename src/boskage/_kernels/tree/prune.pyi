import numpy as np

def collapse_alphas(
    children_left: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]: ...
