"""Find every value of the columns that have few, since a sample may lack the rare ones."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._table import Table

_HEAD = 2048  # rows, which show that most columns have too many values


class FewValues(NamedTuple):
    """Distinct pairs, in order. A column with too many values has only the value NaN."""

    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, table: Table, n_levels: list[int], most: int) -> FewValues:
        """Of the columns of numbers. The zeros that a sparse table leaves out are not listed."""
        if table.is_sparse:
            matrix = table.rows()
            present = ~np.isnan(matrix.data)
            return _distinct(most, matrix.indices[present], matrix.data[present])
        columns = (column for block in table.blocks for column in block.T)
        found = [
            np.empty(0) if n else _values_of(column, most)
            for column, n in zip(columns, n_levels, strict=True)
        ]
        return cls(np.arange(len(found)).repeat(list(map(len, found))), np.concatenate(found))

    def as_rows(self, n_columns: int, is_sparse: bool) -> Any:
        """A table that holds each value once. Its other cells are missing, or zero if sparse."""
        columns, values = (part[~np.isnan(self.values)] for part in self)
        rows = np.arange(len(columns)) - np.searchsorted(columns, columns)
        shape = rows.max(initial=-1) + 1, n_columns
        if is_sparse:
            return sparse.csr_array((values, (rows, columns)), shape)
        table = np.full(shape, np.nan)
        table[rows, columns] = values
        return table


def pool_values(most: int, *parts: FewValues) -> FewValues:
    """Those of several partitions together."""
    return _distinct(most, *map(np.concatenate, zip(*parts, strict=True)))


def _values_of(column: np.ndarray, most: int) -> np.ndarray:
    for part in column[:_HEAD], column:
        values = np.unique(part).astype(float)
        values = values[~np.isnan(values)]
        if len(values) > most:
            return np.array([np.nan])
    return values


def _distinct(most: int, columns: np.ndarray, values: np.ndarray) -> FewValues:
    order = np.lexsort((values, columns))
    columns, values = columns[order], values[order].astype(float)
    is_first = np.diff(columns, prepend=-1) != 0
    is_new = is_first | (values != np.roll(values, 1))
    columns, values, is_first = columns[is_new], values[is_new], is_first[is_new]
    has_many = np.bincount(columns) > most
    has_many[columns[np.isnan(values)]] = True
    values[has_many[columns]] = np.nan
    kept = is_first | ~has_many[columns]
    return FewValues(columns[kept], values[kept])
