"""Rows to boost on or to hold out, with their offsets and groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._table import Table, Target
from .._table.sources import take_rows
from .._training.data import Data


@dataclass(frozen=True)
class Rows(Data):
    offset: np.ndarray | None = None  # [column, row]
    groups: np.ndarray | None = None  # numbered from 0
    X: Any = None  # as the user gave it, for a scorer
    positions: np.ndarray | None = None  # of these rows in X, unless they are all of it

    def take(self, rows: np.ndarray) -> Rows:
        data = super().take(rows)
        offset = None if self.offset is None else self.offset[:, rows]
        groups = self.groups
        if groups is not None:
            groups = np.unique(groups[rows], return_inverse=True)[1]
        positions = rows if self.positions is None else self.positions[rows]
        return Rows(
            data.schema, data.table, data.target, data.weights, offset, groups, self.X, positions
        )

    def followed_by(self, other: Rows) -> Rows:
        parts = self.table.rows(), other.table.rows()
        if self.table.is_sparse:
            matrix = sparse.vstack(list(map(sparse.csr_array, parts)), format="csr")
        else:
            matrix = np.concatenate([p.toarray() if sparse.issparse(p) else p for p in parts])
        values = np.concatenate([self.target.values, other.target.values])
        weights = np.concatenate([self.weights, other.weights])
        offset = groups = None
        if self.offset is not None and other.offset is not None:
            width = max(len(self.offset), len(other.offset))
            both = self.offset, other.offset
            offset = np.hstack([np.broadcast_to(part, (width, part.shape[1])) for part in both])
        if self.groups is not None and other.groups is not None:
            groups = np.concatenate([self.groups, other.groups + self.groups.max() + 1])
        target = Target(values, self.target.classes)
        return Rows(self.schema, Table([matrix]), target, weights, offset, groups)

    def given_X(self) -> Any:
        """These rows in the user's own container."""
        return self.X if self.positions is None else take_rows(self.X, self.positions)

    def given_y(self) -> np.ndarray:
        """The labels or numbers."""
        values, classes = self.target.values, self.target.classes
        if classes is not None:
            return classes[0][values[:, 0].astype(np.intp)]
        return values if values.shape[1] > 1 else values[:, 0]
