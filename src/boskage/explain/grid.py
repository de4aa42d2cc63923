"""The values that partial dependence gives a column: as the user writes them, and encoded."""

import datetime as dt
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._table import Field, Schema, Table
from .._table.sources import open_table
from .._table.values import NANOS, as_labels, from_array
from .._utils.validation import NONE, SEQUENCE, at_least, check, instance, real
from .wording import NANOS_IN, time_of_day


@dataclass(frozen=True)
class GridAxis:
    column: int
    values: np.ndarray
    codes: np.ndarray


def find_features(schema: Schema, features: Any) -> list[int]:
    columns = schema.find(features if SEQUENCE.accepts(features) else [features], "features")
    if not 1 <= len(set(columns)) == len(columns) <= 2:
        raise ValueError(f"features must be one column, or two different ones. Got {features!r}.")
    return columns


def make_grid(
    schema: Schema,
    table: Table,
    features: Any,
    percentiles: Any,
    grid_resolution: int,
    custom_values: Any,
) -> list[GridAxis]:
    columns = find_features(schema, features)
    check(at_least(2), grid_resolution=grid_resolution)
    check(instance("a dict", dict), NONE, custom_values=custom_values)
    ends = list(percentiles) if SEQUENCE.accepts(percentiles) else []
    if not (len(ends) == 2 and all(map(real("[0, 1]").accepts, ends)) and ends[0] < ends[1]):
        raise ValueError(f"percentiles must be two rising numbers in [0, 1]. Got {percentiles!r}.")
    given = custom_values or {}
    custom = dict(zip(schema.find(given, "custom_values"), given.values(), strict=True))

    axes = []
    for j, codes in zip(columns, table.dense(columns).T, strict=True):
        field = schema.fields[j]
        if j in custom:
            axes.append(_custom_axis(schema, j, custom[j]))
        else:
            values = _decode(field, _spread(field, codes, ends, grid_resolution), codes)
            axes.append(GridAxis(j, values, field.encode(from_array(values)).astype(np.float64)))
    return axes


def points_of(axes: list[GridAxis]) -> np.ndarray:
    """Every combination of the codes, as [column, point]. The last column varies fastest."""
    return np.reshape(np.meshgrid(*(axis.codes for axis in axes), indexing="ij"), (len(axes), -1))


def _custom_axis(schema: Schema, column: int, given: Any) -> GridAxis:
    field, subject = schema.fields[column], f"custom_values for column {schema.label(column)}"
    if not SEQUENCE.accepts(given) or np.ndim(given) != 1 or not len(given):
        raise ValueError(f"{subject} must be a list of at least one value. Got {given!r}.")
    try:
        read = open_table({0: given}).column(0)
        codes = field.encode(read).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Cannot read {subject}. {error}") from None
    values = np.asarray(given, object if field.levels else None)
    if field.levels:
        for unseen in values[np.isnan(codes) & (as_labels(read).codes >= 0)]:
            raise ValueError(f"{subject} has {unseen!r}, which is not one of its levels.")
    return GridAxis(column, values, codes)


def _spread(field: Field, codes: np.ndarray, ends: list[float], resolution: int) -> np.ndarray:
    """The distinct codes if they are few or levels, or else even steps. NaN comes last."""
    present, finite = codes[~np.isnan(codes)], codes[np.isfinite(codes)]
    grid = np.unique(present)
    if not field.levels and len(grid) >= resolution and len(finite):
        low, high = np.quantile(finite, ends)
        if low == high:  # nearly all rows have one value
            low, high = finite.min(), finite.max()
        grid = np.unique(np.linspace(low, high, resolution))
    return np.append(grid, np.nan) if len(present) < len(codes) else grid


def _decode(field: Field, grid: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Times are rounded to the largest unit in which all of the column's `codes` are whole."""
    present = grid[~np.isnan(grid)]
    values: Any
    if field.levels:
        values = [field.levels[int(code)] for code in present]
    elif field.boolean and np.isin(present, (0, 1)).all():
        values = present.astype(bool).tolist()
    elif field.kind in ("number", "empty"):
        if not field.origin:
            return grid
        values = [field.origin + int(code) for code in np.unique(present.round())]
    else:
        values = _decode_times(field, present, codes[~np.isnan(codes)])
        if isinstance(values, np.ndarray):
            return np.append(values, np.full(len(grid) - len(present), "NaT", values.dtype))
    return np.fromiter([*values, *[None] * (len(grid) - len(present))], object)


def _decode_times(field: Field, grid: np.ndarray, codes: np.ndarray) -> Any:
    unit: Any = "ns" if field.origin else "us"
    if not field.origin:
        whole = (u for u in ("D", "h", "m", "s") if not (codes % (NANOS_IN[u] // NANOS)).any())
        unit = next(whole, unit)
    ticks = np.unique(np.round(grid * (NANOS / NANOS_IN[unit]))).astype(np.int64)
    spans = (ticks + field.origin * NANOS).astype(f"m8[{unit}]")
    if field.kind == "duration":
        return spans
    if field.kind == "time":
        return list(map(time_of_day, spans))
    times = np.datetime64(0, unit) + spans
    if field.kind == "datetime":
        return times
    return [time.replace(tzinfo=dt.UTC) for time in times.astype("M8[us]").tolist()]
