"""A number for each row, by which it is known again.

Values are rounded to float32 and zeros add nothing, so a hash is the same for every container,
sparse or dense. Stored models hold hashes, so the method must never change.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

_CHUNK_CELLS = 1 << 16


def hash_rows(blocks: Iterable[Any], n_columns: int) -> np.ndarray:
    """`blocks` are `n_columns` columns, as 2-d arrays or sparse arrays side by side."""
    factors = _factors(n_columns)
    sums: Any = 0
    end = 0
    for block in blocks:
        start, end = end, end + block.shape[1]
        sums += _row_sums(block, factors[start:end])
    return sums


@lru_cache(2)
def _factors(n_columns: int) -> np.ndarray:
    return np.random.SeedSequence(0).generate_state(n_columns, np.uint64) | 1


def _row_sums(block: Any, factors: np.ndarray) -> np.ndarray:
    """For each row, the sum of its values' bits times their columns' factors, modulo 2**64."""
    if sparse.issparse(block):
        rows = sparse.csr_array(block, copy=True)
        rows.sum_duplicates()
        rows.data = _bits(rows.data).astype(np.uint64)
        return rows @ factors
    size = max(_CHUNK_CELLS // block.shape[1], 16)
    parts = (_bits(block[start : start + size]) for start in range(0, len(block), size))
    return np.concatenate([np.einsum("ij,j->i", part, factors) for part in parts])


def _bits(values: np.ndarray) -> np.ndarray:
    """With one pattern for both zeros, and one for every NaN."""
    with np.errstate(all="ignore"):
        rounded = np.add(values, 0, dtype=np.float32)
    np.copyto(rounded, np.nan, where=np.isnan(rounded))
    return rounded.view(np.uint32)
