"""Values that an isolation forest never saw at fit, which no tree can isolate."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._table import Schema, Table


@dataclass(frozen=True)
class Unseen:
    """A new level, or a missing value in a column that had none, shortens a row's path."""

    penalties: np.ndarray  # for each column, in splits
    had_missing: np.ndarray

    @classmethod
    def learn(cls, schema: Schema, table: Table, most: float) -> Unseen:
        """A split is worth about a bit, so a penalty is -log2 of the chance of such a value.

        That chance is Good and Turing's estimate: the fraction of rows whose level is theirs alone.
        """
        if schema.statistics and schema.statistics.n_rows == table.n_rows:
            had_missing = schema.statistics.had_missing
        else:
            had_missing = _has_missing(table, len(schema.fields))
        n_alone, may_be_new = np.zeros(len(had_missing)), ~had_missing
        for j, field in enumerate(schema.fields):
            if field.levels:  # then each column is a block
                codes = table.blocks[j][:, 0]
                counts = np.bincount(codes[codes >= 0].astype(np.intp))
                n_alone[j], may_be_new[j] = np.count_nonzero(counts == 1), True
        bits = np.log2((table.n_rows + 1) / (n_alone + 1))
        return cls(np.minimum(bits, most) * may_be_new, had_missing)

    def merged(self, other: Unseen) -> Unseen:
        penalties = np.minimum(self.penalties, other.penalties)
        return Unseen(penalties, self.had_missing | other.had_missing)

    def find(self, schema: Schema, X: Any, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """The rows and the columns of such values in X, which `table` encodes."""
        found = [np.empty((2, 0), np.intp)]
        for first, block in _blocks_with_missing(table):
            if table.is_sparse:
                at = np.flatnonzero(np.isnan(block.data))
                rows, columns = block.indptr.searchsorted(at, "right") - 1, block.indices[at]
            else:
                matters = self.penalties[first : first + block.shape[1]] > 0
                rows, columns = np.nonzero(np.isnan(block) & matters)
            found.append(np.array([rows, columns + first]))
        rows, columns = np.concatenate(found, axis=1)
        if not len(rows):
            return rows, columns
        # New levels are encoded as missing, so X must tell the two apart.
        keep = np.ones(len(rows), bool)
        for j in np.unique(columns[self.had_missing[columns]]).tolist():
            here = columns == j
            keep[here] = bool(schema.fields[j].levels) and schema.has_label(X, j)[rows[here]]
        return rows[keep], columns[keep]


def _has_missing(table: Table, n_columns: int) -> np.ndarray:
    found = np.zeros(n_columns, bool)
    for first, block in _blocks_with_missing(table):
        columns = block.indices[np.isnan(block.data)] if table.is_sparse else np.isnan(block).any(0)
        found[first : first + block.shape[1]][columns] = True
    return found


def _blocks_with_missing(table: Table) -> Iterator[tuple[int, Any]]:
    """Each with the number of its first column."""
    first = 0
    for block in table.blocks:
        values = block.data if table.is_sparse else block
        if values.dtype.kind == "f" and np.isnan(values.min(initial=0)):
            yield first, block
        first += block.shape[1]
