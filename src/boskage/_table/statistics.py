"""What a model remembers of its training table, to describe it and to know it again.

A bounded sample of the rows gives all but `had_missing`, so that the cost does not grow with them.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from .._kernels.data.summary import sample_columns, summarise
from .hashing import hash_rows
from .table import Table

SAMPLE_ROWS = 1000
N_COMMONEST = 3
_HASHED_ROWS = 128
_LEAST_EVIDENCE = 3  # rows
_MAX_COLUMNS = 1000
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Statistics:
    """Values are encoded. Each array but `hashes` has an element or a row for each column."""

    n_rows: int
    had_missing: np.ndarray  # in any row, of this fit or of one that it continues
    missing: np.ndarray  # the share
    low: np.ndarray
    high: np.ndarray
    commonest: np.ndarray  # the codes of levels
    shares: np.ndarray  # of those levels; 0 where there are fewer
    hashes: np.ndarray  # of a few whole rows

    @classmethod
    def of(cls, table: Table, n_levels: list[int]) -> Statistics | None:
        """None for a table so wide that even a sample would take long."""
        n_columns, rows = len(n_levels), _sample(table.n_rows, SAMPLE_ROWS)
        if n_columns > _MAX_COLUMNS:
            return None
        if table.is_sparse:
            [matrix] = table.blocks
            sample = matrix[rows].T.astype(np.float64).toarray("C")
            had_missing = np.bincount(matrix.indices[np.isnan(matrix.data)], None, n_columns) > 0
        else:
            sample, had_missing = sample_columns(table.blocks, rows, n_columns)
        hashes = hash_rows([sample.T[_sample(len(rows), _HASHED_ROWS)]], n_columns)
        return cls(table.n_rows, had_missing, *summarise(sample, n_levels, N_COMMONEST), hashes)

    def has_rows_of(self, table: Table, in_order: bool = False) -> bool:
        """Whether this is the training table, as far as the hashes tell."""
        if table.n_rows != self.n_rows or not len(self.hashes):
            return False
        hashes = hash_rows(table.blocks, len(self.missing))
        sampled = hashes[_sample(table.n_rows, SAMPLE_ROWS)]
        if np.array_equal(sampled[_sample(len(sampled), _HASHED_ROWS)], self.hashes):
            return True
        return not in_order and self._rows_differ and bool(np.isin(self.hashes, hashes).all())

    def overlap(self, table: Table) -> float:
        """An estimate of the share of these rows that are training rows; 0 without evidence."""
        n_found = np.isin(self.hashes, hash_rows(table.blocks, len(self.missing))).sum()
        if n_found < _LEAST_EVIDENCE or not self._rows_differ:
            return 0.0
        return min(float(n_found / len(self.hashes)) * self.n_rows / table.n_rows, 1.0)

    @property
    def _rows_differ(self) -> bool:
        """If training rows often repeat, new rows will equal them too."""
        return len(np.unique(self.hashes)) > 0.95 * len(self.hashes)

    def select(self, columns: list[int]) -> Statistics:
        names = "had_missing", "missing", "low", "high", "commonest", "shares"
        parts = {name: getattr(self, name)[columns] for name in names}
        return replace(self, hashes=self.hashes[:0], **parts)


@lru_cache(8)
def _sample(n_rows: int, size: int) -> np.ndarray:
    """A row from each of so many equal stretches, at places that follow no period of the table."""
    if n_rows <= size:
        return np.arange(n_rows)
    steps = np.arange(size + 1)
    starts = steps * n_rows // size
    return starts[:-1] + (steps[1:] * _GOLDEN % 1 * (starts[1:] - starts[:-1])).astype(np.intp)
