"""The columns that a model was fitted on, and how to find and read them in another table."""

import numbers
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from .fields import BOOLEAN, EMPTY, NUMBER, Field, exceeds_float
from .sources import Source, open_table
from .table import Table
from .values import Numbers

T = TypeVar("T")


@dataclass(frozen=True)
class Schema:
    names: tuple[Hashable, ...] | None
    fields: tuple[Field, ...]

    @classmethod
    def plain(cls, source: Source) -> "Schema":
        """The columns of a table, all taken for numbers."""
        return cls(source.names, (NUMBER,) * source.shape[1])

    @classmethod
    def learn(cls, X: Any, categorical_features: Any = None) -> tuple["Schema", Table]:
        source = open_table(X)
        plain = cls.plain(source)
        categorical = set(plain.find(categorical_features, "categorical_features"))
        matrix = source.matrix
        needs_origin = isinstance(matrix, np.ndarray) and exceeds_float(matrix)
        if matrix is not None and not categorical and not needs_origin:
            return plain._of_matrix(matrix), Table([matrix])

        def learn_column(j: int) -> tuple[Field, np.ndarray]:
            values = source.column(j)
            field = Field.learn(values, j in categorical)
            return field, field.encode(values)[:, None]

        fields, blocks = zip(*plain.each_column(learn_column), strict=True)
        return cls(source.names, fields), Table(list(blocks))

    def _of_matrix(self, matrix: Any) -> "Schema":
        """Note booleans, and a frame's empty columns, which may arrive with any type later."""
        if matrix.dtype == bool:
            return Schema(self.names, (BOOLEAN,) * len(self.fields))
        if self.names is None:
            return self
        fields = list(self.fields)
        for j in np.flatnonzero(matrix[0] != matrix[0]):
            fields[j] = Field.learn(Numbers(matrix[:, j]), False)
        return Schema(self.names, tuple(fields))

    def extend(self, X: Any, categorical_features: Any, reader: str) -> "Schema":
        """The schema for a warm start on X, which may fill empty columns and bring new levels."""
        source = open_table(X)
        places = locate_columns(self.names, len(self.fields), source, reader)
        categorical = set(self.find(categorical_features, "categorical_features"))
        if sparse.issparse(source.matrix) and self._is_plain and not categorical:
            given = BOOLEAN if source.matrix.dtype == bool else NUMBER
            return Schema(self.names, tuple(f if f == given else NUMBER for f in self.fields))

        def extend_column(j: int) -> Field:
            values = source.column(j if places is None else places[j])
            return self.fields[j].extend(values, j in categorical)

        return Schema(self.names, tuple(self.each_column(extend_column)))

    def read(self, X: Any, reader: str) -> Table:
        """Encode X as the training table was. `reader` names the model in errors."""
        source = open_table(X)
        places = locate_columns(self.names, len(self.fields), source, reader)
        if source.matrix is not None and self._is_plain:
            return Table([source.matrix if places is None else source.matrix[:, places]])

        def read_column(j: int) -> np.ndarray:
            values = source.column(j if places is None else places[j])
            return self.fields[j].encode(values)[:, None]

        if source.shape[0] > 1 or source.first_row is None:
            return Table(self.each_column(read_column))
        # For one row, fetching a column from a frame would cost more than the prediction.
        row = source.first_row()

        def read_cell(j: int) -> float:
            code = self.fields[j].encode_plain(row[j if places is None else places[j]])
            return read_column(j)[0, 0] if code is None else code

        return Table([np.array([self.each_column(read_cell)], np.float64)])

    @cached_property
    def _is_plain(self) -> bool:
        return all(field in (NUMBER, BOOLEAN, EMPTY) for field in self.fields)

    @property
    def n_levels(self) -> list[int]:
        """For each column, the number of levels if it is split into sets of them, or else 0."""
        return [len(field.levels) if field.kind == "category" else 0 for field in self.fields]

    def label(self, column: int) -> str:
        return str(column) if self.names is None else repr(self.names[column])

    def each_column(self, action: Callable[[int], T]) -> list[T]:
        """The action's result for each position. Its errors name the column."""
        results = []
        for j in range(len(self.fields)):
            try:
                results.append(action(j))
            except (TypeError, ValueError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(f"Cannot read column {self.label(j)} of X. {error}") from None
        return results

    def find(self, columns: Any, parameter: str) -> list[int]:
        """The positions of columns given by name, by position, or as a mask."""
        if columns is None:
            return []
        columns, n = list(columns), len(self.fields)
        if columns and all(isinstance(column, bool | np.bool_) for column in columns):
            if len(columns) != n:
                raise ValueError(f"{parameter} is a mask of {len(columns)} for {n} columns.")
            return np.flatnonzero(columns).tolist()
        by_name = {name: j for j, name in enumerate(self.names or ())}
        for column in columns:
            is_position = isinstance(column, numbers.Integral) and 0 <= int(column) < n
            if not (is_position or (isinstance(column, Hashable) and column in by_name)):
                raise ValueError(f"{parameter} has {column!r}, which is not a column of X.")
        return [by_name[column] if column in by_name else int(column) for column in columns]

    def select(self, columns: Sequence[int]) -> "Schema":
        """The schema of these columns alone. If one is repeated, they match by position."""
        names = None
        if self.names is not None and len(set(columns)) == len(columns):
            names = tuple(self.names[j] for j in columns)
        return Schema(names, tuple(self.fields[j] for j in columns))


def locate_columns(
    names: tuple[Hashable, ...] | None, n_columns: int, source: Source, reader: str
) -> list[int] | None:
    """Where the fitted columns are in `source`, or None if each is where it was."""
    if names is not None and source.names is not None and names != source.names:
        place_of = {name: j for j, name in enumerate(source.names)}
        absent = [name for name in names if name not in place_of]
        if not absent:
            return [place_of[name] for name in names]
        # The names that pandas makes up for an array are only positions.
        unnamed = tuple(range(n_columns)) in (names, source.names) and len(absent) == n_columns
        if not unnamed:
            listed = ", ".join(map(repr, absent[:10])) + (", ..." if len(absent) > 10 else "")
            raise ValueError(f"X is missing columns that {reader} was fitted on: {listed}.")
    if source.shape[1] != n_columns:
        raise ValueError(
            f"X has {source.shape[1]} features, but {reader} is expecting {n_columns} features "
            "as input."
        )
    return None
