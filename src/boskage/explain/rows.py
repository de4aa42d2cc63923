"""One row, however the user holds it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from .._table.schema import locate_columns
from .._table.sources import Source, open_table
from .._table.values import Labels, Times


def as_table(model: Any, row: Any) -> Any:
    """A table of one row: from a table, a mapping, a series, a record or a sequence."""
    if sparse.issparse(row):
        row = row.reshape(1, -1) if row.ndim == 1 else row
    elif isinstance(row, np.void):
        row = np.array([row])
    elif hasattr(row, "_asdict"):
        row = _by_name(model, row._asdict())
    elif hasattr(row, "items") and getattr(row, "ndim", 1) == 1:
        row = _by_name(model, dict(row.items()))
    elif isinstance(row, np.ndarray):
        row = row[None] if row.ndim == 1 and not row.dtype.names else row
    elif isinstance(row, list) and row and isinstance(row[0], Mapping):
        pass  # already a table
    elif len(getattr(row, "shape", ())) < 2 and np.ndim(np.array(row, object)) == 1:
        row = _cells(list(row))
    if (n_rows := open_table(row).shape[0]) != 1:
        raise ValueError(f"row must be one row, but has {n_rows}.")
    return row


def _cells(values: list[Any]) -> np.ndarray:
    return np.fromiter(values, object, len(values))[None]


def _by_name(model: Any, named: dict[Any, Any]) -> Any:
    return _cells(list(named.values())) if model._schema_.names is None else [named]


def _places(model: Any, source: Source) -> list[int]:
    n_columns = model.n_features_in_
    places = locate_columns(model._schema_.names, n_columns, source, type(model).__name__)
    return places or list(range(n_columns))


def first_values(model: Any, X: Any, columns: list[int]) -> list[Any]:
    """The first row's values in these of the model's columns; None for a missing one."""
    source = open_table(X)
    places = _places(model, source)
    return [_first_value(source, places[column]) for column in columns]


def _first_value(source: Source, place: int) -> Any:
    if source.matrix is not None:
        value = source.matrix[0, place]
        return None if np.isnan(value) else value
    values = source.column(place)
    if isinstance(values, Labels):
        return None if values.codes[0] < 0 else values.levels[values.codes[0]]
    if values.all_missing():
        return None
    return values.ticks[0] if isinstance(values, Times) else values.values[0]
