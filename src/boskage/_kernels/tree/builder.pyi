import numpy as np

NODE: np.dtype
SHARE: np.dtype
NO_FLAGS: int
LEVEL_FLAGS: int
LEVELS_AS_BITS: int
MISSING_RIGHT: int
MISSING_UNSEEN: int

def make_leaves(first_shares: np.ndarray) -> np.ndarray: ...
