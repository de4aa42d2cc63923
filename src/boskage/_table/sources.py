"""Open whatever the user passes as X, as a matrix of numbers or else column by column."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .table import MAX_COLUMNS, MAX_ROWS
from .values import Labels, Numbers, Times, Values, from_array


@dataclass(slots=True)
class Source:
    native: Any  # X itself or, if that cannot be indexed by row, as an array or a CSR matrix
    shape: tuple[int, int]
    names: tuple[Hashable, ...] | None
    column: Callable[[int], Values]
    matrix: Any = None  # the whole table, if it is one numeric array or a CSR matrix
    first_row: Callable[[], Any] | None = None  # of a frame, as Python or NumPy scalars


def open_table(X: Any) -> Source:
    if type(X) is np.ndarray:
        return _open_array(X)
    if sparse.issparse(X):
        return _open_sparse(X)
    if nw.dependencies.is_pandas_like_dataframe(X):
        return _open_pandas(X)
    if nw.dependencies.is_pyarrow_table(X):
        _checked_names(X.column_names)
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy frame. Collect it first.")
    if isinstance(frame, nw.DataFrame):
        return _open_frame(X, frame)
    array = _to_array(X)
    if array.ndim < 2:
        _refuse_near_tables(X)
    return _open_array(array)


def _refuse_near_tables(X: Any) -> None:
    """For these, the usual advice to reshape would be no help."""
    if isinstance(X[0] if isinstance(X, list) and X else X, Mapping):
        raise ValueError(
            "X must be a table, not dicts. Pass pandas.DataFrame(X), or pandas.DataFrame([X]) if "
            "it is one row."
        )
    if hasattr(X, "to_frame"):
        raise ValueError(
            "X must be a table, not a series. Pass X.to_frame() if it is one feature. Take one row "
            "of a frame as frame[i : i + 1]."
        )


def _open_frame(X: Any, frame: nw.DataFrame[Any]) -> Source:
    names, shape = tuple(frame.columns), _checked_shape(frame.shape)

    def column(j: int) -> Values:
        return from_series(frame.get_column(names[j]))

    source = Source(X, shape, names, column, first_row=lambda: frame.row(0))
    if frame.implementation.is_polars():
        from .from_polars import column_reader

        source.column = column_reader(frame.to_native(), column)
    return source


def _to_array(X: Any) -> np.ndarray:
    if np.ma.isMaskedArray(X):
        blank = np.array(np.nan if X.dtype.kind == "f" else None)
        return np.where(np.ma.getmaskarray(X), blank, X.data)
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"The rows of X must all have the same length: {error}") from None
    # NumPy turns every number in a list into text if one value is text.
    return np.asarray(X, dtype=object) if array.dtype.kind in "US" else array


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


def _checked_names(names: list[Any]) -> tuple[Hashable, ...]:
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
    dtype = series.dtype
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        return _to_labels(series)
    if dtype.is_decimal() or dtype == nw.Int128:  # libraries round differently when they cast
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
    has_zone = isinstance(dtype, nw.Datetime) and dtype.time_zone is not None
    if has_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    values = from_array(series.to_numpy())
    return Times(values.ticks, "instant") if has_zone and isinstance(values, Times) else values


def _to_labels(series: nw.Series[Any]) -> Labels:
    """narwhals does not expose the codes of a column, so each library is asked for its own."""
    native, declared = series.to_native(), series.dtype != nw.String
    if series.implementation.is_polars():
        from .from_polars import labels_of

        return labels_of(native)
    if series.implementation.is_pandas_like() and (native.dtype.name == "category" or not declared):
        return _pandas_labels(native.array)
    coded = series.to_arrow()
    coded = coded if declared else coded.dictionary_encode()
    codes = coded.indices.cast("int64").fill_null(-1).to_numpy()
    return Labels(codes, coded.dictionary.to_pylist(), declared, nw.is_ordered_categorical(series))


def _pandas_labels(array: Any) -> Labels:
    if array.dtype.name == "category":
        return Labels(array.codes, array.categories.tolist(), True, bool(array.ordered))
    codes, uniques = array.factorize()
    return Labels(codes, uniques.tolist())
