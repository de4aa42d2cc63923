import numpy as np

from ..data.row_sampler import Sampler
from ..finder.split_finder import SplitFinder

def grow_trees(
    finder: SplitFinder,
    targets: np.ndarray,
    weights: np.ndarray,
    seeds: np.ndarray,
    features: np.ndarray,
    sampler: Sampler | None = None,
    rebalance: bool = False,
    parallel: bool = False,
    leaves: np.ndarray | None = None,
    margins: bool = False,
) -> list[dict[str, np.ndarray]]: ...
