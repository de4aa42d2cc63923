"""Open whatever the user passes as X, as a matrix of numbers or else column by column."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from .table import MAX_COLUMNS, MAX_ROWS
from .values import MAX_EXACT_INTEGER, Labels, Numbers, Times, Values, from_array, is_missing


@dataclass(slots=True)
class Source:
    native: Any  # X itself if it is a frame or dicts, or else as an array or a CSR matrix
    shape: tuple[int, int]
    names: tuple[Hashable, ...] | None
    column: Callable[[int], Values]
    matrix: Any = None  # the whole table, if it is one numeric array or a CSR matrix
    first_row: Callable[[], Any] | None = None  # of a frame, as Python or NumPy scalars

    @property
    def is_dicts(self) -> bool:
        return isinstance(self.native, Mapping | list)

    def indexable(self) -> Any:
        """The table for other libraries' estimators, which take no dicts."""
        if not self.is_dicts:
            return self.native
        import pandas as pd

        return pd.DataFrame(self.native)


def open_table(X: Any) -> Source:
    if type(X) is np.ndarray:
        return _open_array(X)
    if type(X) is dict or (isinstance(X, Mapping) and not sparse.issparse(X)):
        return _open_mapping(X)
    if sparse.issparse(X):
        return _open_sparse(X)
    if nw.dependencies.is_polars_dataframe(X):
        return _open_polars(X)
    if nw.dependencies.is_pandas_like_dataframe(X):
        return _open_pandas(X)
    if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
        return _open_records(list(X))
    if (pa := nw.dependencies.get_pyarrow()) and isinstance(X, pa.Table | pa.RecordBatch):
        X = pa.table(X) if isinstance(X, pa.RecordBatch) else X
        _checked_names(X.column_names)
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy frame. Collect it first.")
    if isinstance(frame, nw.DataFrame):
        return _open_frame(X, frame)
    array = _to_array(X)
    if array.ndim < 2 and hasattr(X, "to_frame"):  # the usual advice to reshape would be no help
        raise ValueError(
            "X must be a table, not a series. Pass X.to_frame() if it is one feature. Take one row "
            "of a frame as frame[i : i + 1]."
        )
    return _open_array(array)


def take_rows(X: Any, rows: np.ndarray) -> Any:
    """These rows, in the user's own container."""
    if isinstance(X, Mapping):
        return {name: _safe_indexing(column, rows) for name, column in X.items()}
    return _safe_indexing(X.tocsr() if sparse.issparse(X) else X, rows)


def _open_mapping(X: Mapping[Any, Any]) -> Source:
    """A column for each name, or else one row."""
    columns = list(X.values())
    for x in columns:
        if not (isinstance(x, (list, tuple, range)) or len(getattr(x, "shape", ()))):
            return _with_names([X], tuple(X))
    lengths = sorted(set(map(len, columns))) or [0]
    if len(lengths) > 1:
        raise ValueError(f"The columns of X must have one length, but have lengths {lengths}.")

    def column(j: int) -> Values:
        if isinstance(columns[j], np.ndarray) and columns[j].ndim == 1:
            return from_array(unmasked(columns[j]))
        series = nw.from_native(columns[j], pass_through=True, series_only=True)
        return from_series(series) if isinstance(series, nw.Series) else _from_objects(columns[j])

    return Source(X, _checked_shape((lengths[0], len(X))), tuple(X), column)


def _open_records(X: list[Any]) -> Source:
    """A mapping for each row. A name that some rows lack is missing in those."""
    if not all(isinstance(row, Mapping) for row in X):
        raise ValueError("If one row of X is a dict, all must be.")
    return _with_names(X, tuple(dict.fromkeys(name for row in X for name in row)))


def _with_names(X: list[Any], names: tuple[Hashable, ...]) -> Source:
    def column(j: int) -> Values:
        return _from_objects([row.get(names[j]) for row in X])

    shape = _checked_shape((len(X), len(names)))
    return Source(X, shape, names, column, first_row=lambda: list(X[0].values()))


def _from_objects(values: Sequence[Any]) -> Values:
    return from_array(np.fromiter(values, object, len(values)))


def _open_frame(X: Any, frame: nw.DataFrame[Any]) -> Source:
    names, shape = tuple(frame.columns), _checked_shape(frame.shape)

    def column(j: int) -> Values:
        return from_series(frame.get_column(names[j]))

    source = Source(X, shape, names, column, first_row=lambda: frame.row(0))
    if frame.implementation.is_pyarrow():
        from .from_arrow import first_row

        source.first_row = lambda: first_row(frame.to_native())
    return source


def _open_polars(X: Any) -> Source:
    """Wrapping the frame in narwhals would take longer than predicting a row."""
    read: Callable[[int], Values] | None = None

    def column(j: int) -> Values:
        from .from_polars import column_reader

        nonlocal read
        read = read or column_reader(X, lambda j: from_series(nw.from_native(X)[:, j]))
        return read(j)

    return Source(X, _checked_shape(X.shape), tuple(X.columns), column, None, lambda: X.row(0))


def unmasked(values: Any) -> Any:
    """A masked array with missing values in place of its mask. Anything else is as it was."""
    if not np.ma.isMaskedArray(values):
        return values
    if not np.ma.is_masked(values):
        return values.data
    kind = values.dtype.kind
    blank = np.array("NaT", values.dtype) if kind in "Mm" else np.nan if kind == "f" else None
    return np.where(values.mask, np.array(blank), values.data)


def _to_array(X: Any) -> np.ndarray:
    X = unmasked(X)
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"The rows of X must all have the same length: {error}") from None
    # NumPy turns every number in a list into text if one value is text, and likewise into a float.
    is_rounded = (
        isinstance(X, list | tuple)
        and array.dtype == np.float64
        and (np.abs(array) >= MAX_EXACT_INTEGER).any()
    )
    return np.asarray(X, dtype=object) if is_rounded or array.dtype.kind in "US" else array


def _checked_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    if len(shape) != 2:
        raise ValueError(
            f"X must be a table of rows and columns, but has shape {shape}. Reshape your data with "
            "X.reshape(-1, 1) if it is one feature, or X.reshape(1, -1) if it is one row."
        )
    for size, unit, limit in (shape[0], "sample", MAX_ROWS), (shape[1], "feature", MAX_COLUMNS):
        if size == 0:
            raise ValueError(f"X has 0 {unit}(s) (shape={shape}) while a minimum of 1 is required.")
        if size > limit:
            raise ValueError(f"X has {size:,} {unit}s, and the limit is {limit:,}.")
    return shape[0], shape[1]


def as_name(name: Any) -> Any:
    """None for NaN, which is not equal to itself and so could not be found again."""
    return None if isinstance(name, Hashable) and is_missing(name) else name


def _checked_names(names: list[Any]) -> tuple[Hashable, ...]:
    names = [name if type(name) is str else as_name(name) for name in names]
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise ValueError(f"X has {count} columns named {name!r}. Duplicate names are ambiguous.")
    return tuple(names)


def _open_array(X: np.ndarray) -> Source:
    if (names := X.dtype.names) and X.ndim == 1:
        return Source(
            X, _checked_shape((len(X), len(names))), names, lambda j: from_array(X[names[j]])
        )
    matrix = X if X.dtype.kind in "biuf" else None
    return Source(X, _checked_shape(X.shape), None, lambda j: from_array(X[:, j]), matrix)


def _open_sparse(X: Any) -> Source:
    shape = _checked_shape(X.shape)
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    matrix = sparse.csr_array(X)
    matrix.check_format(full_check=True)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()

    def column(j: int) -> Values:
        raise ValueError("A sparse matrix can only hold plain numbers, not categories or times.")

    return Source(matrix, shape, None, column, matrix)


def _open_pandas(X: Any) -> Source:
    names, shape = _checked_names(X.columns.tolist()), _checked_shape(X.shape)
    dtypes = X.dtypes.tolist()

    def column(j: int) -> Values:
        # By name is twice as fast, but a name that is not text may be taken for something else.
        series = X[names[j]] if type(names[j]) is str else X.iloc[:, j]
        if isinstance(dtypes[j], np.dtype):
            return from_array(series.to_numpy())
        if dtypes[j].name in ("category", "str", "string"):
            return _pandas_labels(series.array)
        return from_series(nw.from_native(series, series_only=True))

    def first_row() -> Any:
        # iloc is far faster with categories, but converts the values unless some are objects.
        levels = (dtype.categories for dtype in dtypes if hasattr(dtype, "categories"))
        has_words = any(index.inferred_type == "string" for index in levels)
        return X.iloc[0].tolist() if has_words else X.to_numpy(object)[0]

    uniform = isinstance(dtypes[0], np.dtype) and dtypes[0].kind in "biuf" and len(set(dtypes)) == 1
    matrix = X.to_numpy() if uniform else None
    return Source(X, shape, names, column, matrix, first_row)


def from_series(series: nw.Series[Any]) -> Values:
    if (column := _arrow_column(series.to_native())) is not None:
        from .from_arrow import read_column

        if (found := read_column(column)) is not None:
            return found
    dtype = series.dtype
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        return _to_labels(series)
    if dtype.is_decimal() or dtype in (nw.Int128, nw.UInt128):  # each library rounds its own way
        return from_array(np.array(series.to_list(), object))
    if dtype.is_float():
        return Numbers(series.cast(nw.Float32 if dtype == nw.Float32 else nw.Float64).to_numpy())
    if dtype.is_integer() or dtype == nw.Boolean:
        if not series.null_count():
            return Numbers(series.to_numpy())
        filled = series.fill_null(False if dtype == nw.Boolean else 0)
        return Numbers(filled.to_numpy(), series.is_null().to_numpy())
    if dtype.is_nested():
        raise TypeError(f"Its type is {dtype}. Spread it over columns of single values.")
    zone = dtype.time_zone if isinstance(dtype, nw.Datetime) else None
    if zone:
        zone = getattr(getattr(series.to_native(), "dtype", None), "tz", zone)  # pandas' own
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    values = from_array(series.to_numpy())
    return Times(values.ticks, "instant", zone) if zone and isinstance(values, Times) else values


def _arrow_column(native: Any) -> Any:
    """The chunked array that a column is, or that pandas keeps it in; otherwise None."""
    if hasattr(getattr(native, "dtype", None), "pyarrow_dtype"):
        return native.array.__arrow_array__()
    return native if nw.dependencies.is_pyarrow_chunked_array(native) else None


def _to_labels(series: nw.Series[Any]) -> Labels:
    """narwhals does not expose the codes of a column, so each library is asked for its own."""
    native = series.to_native()
    if series.implementation.is_polars():
        from .from_polars import labels_of

        return labels_of(native)
    return _pandas_labels(native.array)


def _pandas_labels(array: Any) -> Labels:
    if array.dtype.name == "category":
        return Labels(array.codes, array.categories.tolist(), True, bool(array.ordered))
    codes, uniques = array.factorize()
    return Labels(codes, uniques.tolist())
