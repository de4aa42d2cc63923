"""Polars' own calls for its usual types. Imported only once a polars object has been seen.

Most methods of a series run a query, which costs more than reading a thousand rows. So do narwhals'
wrappers.
"""

from collections.abc import Callable

import numpy as np
import polars as pl

from .values import Labels, Numbers, Values

_FLOATS = {pl.Float32, pl.Float64}
_INTEGERS = {pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64}
_CODED = {pl.Categorical, pl.Enum}


def column_reader(X: pl.DataFrame, read_other: Callable[[int], Values]) -> Callable[[int], Values]:
    physical: dict[int, pl.Series] = {}

    def column(j: int) -> Values:
        series = X.to_series(j)
        kind = type(series.dtype)
        if kind in _FLOATS or (kind in _INTEGERS and not series.has_nulls()):
            return Numbers(series.to_numpy())
        if kind not in _CODED:
            return labels_of(series) if kind is pl.String else read_other(j)
        if not physical:  # one query for all columns, which copies nothing
            coded = [k for k, dtype in enumerate(X.dtypes) if type(dtype) in _CODED]
            physical.update(zip(coded, X.select(pl.nth(coded).to_physical()), strict=True))
        return labels_of(series, physical[j])

    return column


def labels_of(series: pl.Series, physical: pl.Series | None = None) -> Labels:
    """`physical` is the series' `to_physical()`, if that is at hand."""
    series, dtype = series.alias(""), series.dtype  # a query takes some names for patterns
    if isinstance(dtype, pl.String):
        return _by_text(series, series.unique().drop_nulls())
    codes = _codes(series.to_physical() if physical is None else physical)
    if isinstance(dtype, pl.Enum):
        return Labels(codes, dtype.categories.to_list(), declared=True, ordered=True)
    # All categorical columns may share one list of levels, so find a row for each level in use.
    rows = np.arange(len(codes))
    row_of = np.empty(codes.max(initial=0) + 2, np.intp)
    row_of[codes] = rows
    row_of[-1] = -1
    examples = (row_of[codes] == rows).nonzero()[0]
    row_of[codes[examples]] = rows[: len(examples)]
    return Labels(row_of[codes], list(map(series.rechunk().item, examples.tolist())), declared=True)


def _by_text(text: pl.Series, levels: pl.Series) -> Labels:
    coded = text.cast(pl.Enum(levels if len(levels) else [""]))
    return Labels(_codes(coded.to_physical()), levels.to_list())


def _codes(physical: pl.Series) -> np.ndarray:
    codes = physical.to_numpy()
    return (np.fmax(codes, -1) if physical.has_nulls() else codes).astype(np.intp)  # NaN for null
