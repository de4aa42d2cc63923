"""Offsets: known terms of the raw score, such as the log of an exposure."""

from numbers import Real
from typing import Any

import numpy as np

from .._table import Schema, Table
from .._table.sources import unmasked
from .._table.target import MAX_MAGNITUDE


def read_offset(offset: Any, n_rows: int, name: str = "offset") -> np.ndarray:
    """As [column, row]. One column serves every column of scores, and a number every row."""
    if isinstance(offset, str):
        raise ValueError(
            f"{name} must hold numbers. To use a column, set offset_column={offset!r}."
        )
    given = np.asarray(unmasked(offset))
    if given.dtype == object and all(isinstance(value, Real) for value in given.flat):
        given = given.astype(np.float64)
    if given.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold numbers, none of them missing.")
    values = given.astype(np.float64) if given.ndim else np.full(n_rows, float(given))
    if values.ndim not in (1, 2) or len(values) != n_rows:
        raise ValueError(f"{name} has shape {values.shape}, but X has {n_rows} rows.")
    values = values.reshape(n_rows, -1)
    for row, column in np.argwhere(~(np.abs(values) <= MAX_MAGNITUDE)):
        raise ValueError(f"{name} is {values[row, column]} at row {row}, and must be finite.")
    return np.ascontiguousarray(values.T)


def check_width(offset: np.ndarray, n_columns: int, link: str) -> None:
    # The same offset for every class would change no probability.
    if len(offset) != n_columns and (len(offset) > 1 or link == "softmax"):
        raise ValueError(
            f"The offset has {len(offset)} column(s), but the model has {n_columns} raw score(s) "
            "for each row."
        )


def find_offset_column(schema: Schema, column: Any) -> int:
    (position,) = schema.find([column], "offset_column")
    field = schema.fields[position]
    if field.kind != "number" or field.origin:
        raise ValueError(f"offset_column names {schema.label(position)}, which is not of numbers.")
    return position


def offset_in(table: Table, schema: Schema, column: int) -> np.ndarray:
    values = table.dense([column]) if len(table.blocks) == 1 else table.blocks[column]
    return read_offset(values, table.n_rows, f"The offset_column {schema.label(column)}")


def without_column(table: Table, column: int) -> Table:
    """The table with zeros in this column, so that no tree splits on it."""
    if len(table.blocks) > 1:
        zeros = np.zeros((table.n_rows, 1), np.float32)
        return Table([zeros if j == column else block for j, block in enumerate(table.blocks)])
    block = table.blocks[0].copy()
    if table.is_sparse:
        block.data[block.indices == column] = 0
        block.eliminate_zeros()
    else:
        block[:, column] = 0
    return Table([block])
