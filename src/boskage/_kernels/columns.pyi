import numpy as np
from scipy import sparse as sp

STORAGES: dict[np.dtype, int]

class Columns:
    @staticmethod
    def dense(blocks: list[np.ndarray], n_levels: list[int]) -> Columns: ...
    @staticmethod
    def sparse(csr: sp.csr_array) -> Columns: ...
