"""Encoded data, borrowed from the caller wherever the kernels can read it as it is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._kernels.data.columns import STORAGES, Columns

MAX_ROWS = 2**31 - 1
MAX_COLUMNS = 2**28 - 1
_CACHED_ROWS = 2048  # few enough to stay in cache while their columns are copied
_MIN_CHUNK_ROWS = 256  # fewer would not repay a call to a kernel
_FLOATS = {np.dtype("f4"), np.dtype("f8")}


def _is_c(array: np.ndarray) -> bool:
    return array.flags.c_contiguous and array.flags.aligned


def _exact_float(*dtypes: np.dtype) -> np.dtype:
    """The narrower float type if it holds every value."""
    narrow = all(np.can_cast(dtype, np.float32) for dtype in dtypes)
    return np.dtype(np.float32 if narrow else np.float64)


def _storable(values: Any) -> Any:
    if values.dtype == bool:
        return values.astype(np.uint8)
    if values.dtype in STORAGES and (sparse.issparse(values) or values.flags.aligned):
        return values
    return values.astype(_exact_float(values.dtype))


@dataclass(frozen=True)
class Table:
    """Numbers, with NaN for missing values, as 2-d arrays side by side or as one CSR matrix."""

    blocks: list[Any]

    @property
    def n_rows(self) -> int:
        return self.blocks[0].shape[0]

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.blocks[0], np.ndarray)

    def columns(self, n_levels: list[int]) -> Columns:
        """The table as training wants it."""
        blocks = [_storable(block) for block in self.blocks]
        return Columns.sparse(blocks[0]) if self.is_sparse else Columns.dense(blocks, n_levels)

    def rows(self) -> Any:
        """The table as prediction wants it: a C-ordered float array, or a CSR matrix."""
        first = self.blocks[0]
        if self.is_sparse or (len(self.blocks) == 1 and first.dtype in _FLOATS and _is_c(first)):
            return first
        dtype = _exact_float(*{block.dtype for block in self.blocks})
        if len(self.blocks) == 1:
            return np.require(first, dtype, ["C", "A"])
        rows = np.empty((self.n_rows, len(self.blocks)), dtype)
        for start in range(0, self.n_rows, _CACHED_ROWS):
            part = slice(start, start + _CACHED_ROWS)
            np.concatenate([block[part] for block in self.blocks], axis=1, out=rows[part])
        return rows

    def dense(self, columns: Any = slice(None)) -> np.ndarray:
        """A float64 copy of some columns, for a few rows or a few columns."""
        rows = self.rows()[:, columns]
        return (rows.toarray() if self.is_sparse else rows).astype(np.float64)

    def take(self, rows: slice | np.ndarray) -> Table:
        return Table([block[rows] for block in self.blocks])

    def chunks(self, n_cells: int, n_result_columns: int = 1) -> Iterable[Any]:
        """`rows` in parts, so that neither a copy of one nor its results far exceed `n_cells`."""
        n_rows, size = self.n_rows, _MIN_CHUNK_ROWS
        if n_rows > size:
            n_columns = 1 if self.is_sparse else sum(block.shape[1] for block in self.blocks)
            size = max(n_cells // max(n_columns, n_result_columns), size)
        if n_rows <= size:
            return [self.rows()]
        size = -(n_rows // (n_rows // -size))
        return (self.take(slice(at, at + size)).rows() for at in range(0, n_rows, size))


class RankedTable(Table):
    """A table that keeps its columns, so that once they are ranked, the ranks travel with it."""

    def __init__(self, blocks: list[Any], n_levels: list[int], ranks: Any = None) -> None:
        super().__init__([_storable(block) for block in blocks])
        self._n_levels, self._columns = n_levels, super().columns(n_levels)
        if ranks is not None:
            self._columns.import_ranks(*ranks)

    def __reduce__(self) -> tuple[Any, ...]:
        return RankedTable, (self.blocks, self._n_levels, self.ranks())

    def ranks(self) -> tuple[np.ndarray, np.ndarray]:
        return self._columns.export_ranks()

    def columns(self, n_levels: list[int]) -> Columns:
        return self._columns
