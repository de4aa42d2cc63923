import numpy as np

from ..data.columns import Columns
from .table import BinnedFeatures

def export_bins(table: BinnedFeatures) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
def find_bins(columns: Columns, bins: tuple[np.ndarray, ...]) -> np.ndarray: ...

class GivenBinsFeatures(BinnedFeatures):
    def __init__(self, columns: Columns, bins: tuple[np.ndarray, ...]) -> None: ...
