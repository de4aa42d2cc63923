"""The columns that a model was fitted on, and how to find and read them in another table."""

import dataclasses
import numbers
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .diagnostics import check_unseen, warn
from .fields import BOOLEAN, NUMBER, Field, exceeds_float
from .sources import Source, as_name, open_table
from .spelling import group_by, listed, name_key, similar_labels
from .statistics import Statistics
from .table import Table
from .text import AmbiguousTextError
from .values import Numbers, as_labels


@dataclass(frozen=True)
class Schema:
    names: tuple[Hashable, ...] | None
    fields: tuple[Field, ...]
    statistics: Statistics | None = dataclasses.field(default=None, compare=False, repr=False)

    @classmethod
    def plain(cls, source: Source) -> Schema:
        """The columns of a table, all taken for numbers."""
        return cls(source.names, (NUMBER,) * source.shape[1])

    @classmethod
    def learn(cls, X: Any, categorical_features: Any = None) -> tuple[Schema, Table]:
        source = open_table(X)
        plain = cls.plain(source)
        categorical = plain.find_categorical(categorical_features)
        matrix = source.matrix
        if matrix is not None and not categorical:
            if not exceeds_float(matrix.data if sparse.issparse(matrix) else matrix):
                return plain._of_matrix(matrix), Table([matrix])
            if sparse.issparse(matrix):
                ends = np.stack([matrix.min(axis=0).toarray(), matrix.max(axis=0).toarray()])
                schema = cls.learn(ends)[0]
                return schema, schema._read_sparse(matrix)
        learned = plain.each_column(lambda j: Field.learn(source.column(j), j in categorical))
        schema = cls(source.names, tuple(field for field, _ in learned))
        schema._warn_of_similar_levels(plain)
        return schema, Table([encoded[:, None] for _, encoded in learned])

    def with_statistics(self, table: Table, earlier: Schema | None = None) -> Schema:
        """Note what a training table holds. `earlier` is of the fit that a warm start continues."""
        found = Statistics.of(table, [len(f.levels) or 2 * f.boolean for f in self.fields])
        if found and earlier:
            before = earlier.statistics.had_missing if earlier.statistics else True
            found = replace(found, had_missing=found.had_missing | before)
        return Schema(self.names, self.fields, found)

    def _warn_of_similar_levels(self, earlier: Schema) -> None:
        for j, (field, old) in enumerate(zip(self.fields, earlier.fields, strict=True)):
            if len(field.levels) > len(old.levels) and (similar := similar_labels(field.levels)):
                warn(
                    f"Column {self.label(j)} of X has levels that differ only in case or a final "
                    f"full stop, and are kept apart: {similar}."
                )

    def _of_matrix(self, matrix: Any) -> Schema:
        """Note booleans, and a frame's empty columns, which may arrive with any type later."""
        if matrix.dtype == bool:
            return Schema(self.names, (BOOLEAN,) * len(self.fields))
        if self.names is None:
            return self
        fields = list(self.fields)
        for j in np.flatnonzero(matrix[0] != matrix[0]):
            fields[j] = Field.learn(Numbers(matrix[:, j]), False)[0]
        return Schema(self.names, tuple(fields))

    def extend(self, X: Any, categorical_features: Any, reader: str) -> Schema:
        """The schema for a warm start on X, which may fill empty columns and bring new levels."""
        source = open_table(X)
        places = locate_columns(self.names, len(self.fields), source, reader)
        categorical = self.find_categorical(categorical_features)
        if sparse.issparse(source.matrix) and self._all_numbers and not categorical:
            given = BOOLEAN if source.matrix.dtype == bool else NUMBER
            fields = (f if f == given or f.origin or f.text_format else NUMBER for f in self.fields)
            return Schema(self.names, tuple(fields))

        def extend_column(j: int) -> Field:
            values = source.column(j if places is None else places[j])
            return self.fields[j].extend(values, j in categorical)

        schema = Schema(self.names, tuple(self.each_column(extend_column)))
        schema._warn_of_similar_levels(self)
        return schema

    def read(self, X: Any, reader: str) -> Table:
        """Encode X as the training table was. `reader` names the model in errors."""
        source = open_table(X)
        places = locate_columns(self.names, len(self.fields), source, reader)
        if source.matrix is not None and self._is_plain:
            return Table([source.matrix if places is None else source.matrix[:, places]])
        if sparse.issparse(source.matrix) and self._all_numbers:
            return self._read_sparse(source.matrix)

        def read_column(j: int) -> np.ndarray:
            values = source.column(j if places is None else places[j])
            encoded = self.fields[j].encode(values)
            check_unseen(self.label(j), self.fields[j].levels, values, encoded)
            return encoded[:, None]

        if source.shape[0] > 1 or source.first_row is None:
            return Table(self.each_column(read_column))
        # For one row, fetching a column from a frame would cost more than the prediction.
        row = source.first_row()
        cells = row if places is None else [row[place] for place in places]
        codes = list(map(Field.encode_scalar, self.fields, cells, strict=True))
        if None in codes:
            codes = self.each_column(
                lambda j: read_column(j)[0, 0] if codes[j] is None else codes[j]
            )
        return Table([np.array([codes], np.float64)])

    def has_label(self, X: Any, column: int) -> np.ndarray:
        """Which rows of X, which `read` has accepted, have any level in a fitted column."""
        source = open_table(X)
        places = locate_columns(self.names, len(self.fields), source, "the model")
        return as_labels(source.column(column if places is None else places[column])).codes >= 0

    def _read_sparse(self, matrix: Any) -> Table:
        """Only the columns whose numbers change are filled in."""
        shifted = [j for j, field in enumerate(self.fields) if field.changes_numbers]
        if not shifted:
            return Table([matrix])
        columns = matrix[:, shifted].toarray().T
        encoded = [self.fields[j].encode(Numbers(x)) for j, x in zip(shifted, columns, strict=True)]
        others = np.setdiff1d(np.arange(len(self.fields)), shifted)
        parts = [sparse.csr_array(np.column_stack(encoded)), matrix[:, others].astype(np.float64)]
        joined = sparse.hstack(parts, "csr")[:, np.argsort(np.r_[shifted, others])]
        return Table([joined.sorted_indices()])

    @cached_property
    def _all_numbers(self) -> bool:
        return all(field.kind in ("number", "empty") for field in self.fields)

    @cached_property
    def _is_plain(self) -> bool:
        """Whether a matrix of numbers is its own encoding."""
        return self._all_numbers and not any(field.changes_numbers for field in self.fields)

    @property
    def n_levels(self) -> list[int]:
        """For each column, the number of levels if it is split into sets of them, or else 0."""
        return [len(field.levels) if field.kind == "category" else 0 for field in self.fields]

    def label(self, column: int) -> str:
        return str(column) if self.names is None else repr(self.names[column])

    def each_column[T](self, action: Callable[[int], T]) -> list[T]:
        """The action's result for each position. Its errors name the column."""
        results, ambiguous = [], []
        for j in range(len(self.fields)):
            try:
                results.append(action(j))
            except AmbiguousTextError as error:
                ambiguous.append(f"Cannot read column {self.label(j)} of X. {error}")
            except (TypeError, ValueError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(f"Cannot read column {self.label(j)} of X. {error}") from None
        if ambiguous:
            remedy = "If a column holds labels, name it in categorical_features when you fit."
            raise ValueError("\n".join([*ambiguous, remedy]))
        return results

    def find_categorical(self, categorical_features: Any) -> set[int]:
        """As in scikit-learn, an integer is a position even if it is also a column's name."""
        if isinstance(categorical_features, str) and categorical_features == "from_dtype":
            return set()  # a categorical type is always read as one
        return set(self.find(categorical_features, "categorical_features", integer_names=False))

    def find(self, columns: Any, parameter: str, integer_names: bool = True) -> list[int]:
        """The positions of columns given by name, by position, or as a mask."""
        if columns is None:
            return []
        columns, n = list(map(as_name, columns)), len(self.fields)
        if columns and all(isinstance(column, bool | np.bool_) for column in columns):
            if len(columns) != n:
                raise ValueError(f"{parameter} is a mask of {len(columns)} for {n} columns.")
            return np.flatnonzero(columns).tolist()
        by_name = {name: j for j, name in enumerate(self.names or ())}
        if not integer_names:
            by_name = {name: j for name, j in by_name.items() if not isinstance(name, int)}
        for column in columns:
            is_position = isinstance(column, numbers.Integral) and 0 <= int(column) < n
            if not (is_position or (isinstance(column, Hashable) and column in by_name)):
                raise ValueError(f"{parameter} has {column!r}, which is not a column of X.")
        return [by_name[column] if column in by_name else int(column) for column in columns]

    def select(self, columns: Sequence[int]) -> Schema:
        """The schema of these columns alone. If one is repeated, they match by position."""
        names = None
        if self.names is not None and len(set(columns)) == len(columns):
            names = tuple(self.names[j] for j in columns)
        statistics = self.statistics.select(list(columns)) if self.statistics else None
        return Schema(names, tuple(self.fields[j] for j in columns), statistics)


def locate_columns(
    names: tuple[Hashable, ...] | None, n_columns: int, source: Source, reader: str
) -> list[int] | None:
    """Where the fitted columns are in `source`, or None if each is where it was."""
    if names is not None and source.names is not None and names != source.names:
        place_of = {name: j for j, name in enumerate(source.names)}
        absent = [name for name in names if name not in place_of]
        if absent:
            place_of |= _similar_names(absent, set(names), source.names)
            absent = [name for name in absent if name not in place_of]
        if not absent:
            return [place_of[name] for name in names]
        # The names that pandas makes up for an array are only positions.
        unnamed = tuple(range(n_columns)) in (names, source.names) and len(absent) == n_columns
        if not unnamed:
            shown = listed(list(map(repr, absent)))
            raise ValueError(f"X is missing columns that {reader} was fitted on: {shown}.")
    if names is None and source.is_dicts:
        raise ValueError(f"X has its values by name, but {reader} was fitted without column names.")
    if source.shape[1] != n_columns:
        raise ValueError(
            f"X has {source.shape[1]} features, but {reader} is expecting {n_columns} features "
            "as input."
        )
    if source.names is None and any(isinstance(name, str) for name in names or ()):
        warn(
            f"X does not have valid feature names, but {reader} was fitted with feature names. "
            "Its columns are taken to be in the same order."
        )
    return None


def _similar_names(
    absent: list[Hashable], fitted: set[Hashable], given: tuple[Hashable, ...]
) -> dict[Hashable, int]:
    """The positions of columns whose names differ from the absent ones in case or space alone."""
    spare = (j for j, name in enumerate(given) if name not in fitted)
    places = group_by(spare, lambda j: name_key(given[j]))
    found = {
        names[0]: places[key][0]
        for key, names in group_by(absent, name_key).items()
        if len(names) == len(places.get(key, ())) == 1
    }
    if found:
        pairs = listed([f"{given[j]!r} for {name!r}" for name, j in found.items()])
        warn(f"Columns of X were matched despite case or space in their names: {pairs}.")
    return found
