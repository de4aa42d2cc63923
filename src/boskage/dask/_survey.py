"""Find a few rows of a Dask collection that give the same schema and classes as all of it.

They hold every class, every level or distinct text, a value of each column that has any, and the
extremes that set an origin. So a text's format is chosen once, for all partitions. The partitions'
rows are pooled and thinned again, so their number never builds up.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dask.dataframe.dispatch import concat
from dask.delayed import Delayed, delayed
from distributed import Client
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.utils import _safe_indexing

from .._estimator.base import Model
from .._table import Schema, Target
from .._table.fields import exceeds_float
from .._table.sources import Source, open_table
from .._table.values import Labels, Times, Values
from ._partitions import Partition, naming_partition, partition_weights

MAX_LEVELS = 100_000  # a row comes back for each, so a column of IDs would gather the table
_POOL = 8

ReadTarget = Callable[[Any, int], Target]


class Survey(NamedTuple):
    X: Any  # None if there are no rows
    y: Any
    sizes: list[int]  # of each partition, in rows that have weight
    n_values: int  # in all partitions; of sparse ones, only those that are stored


def survey(
    client: Client, partitions: list[Partition], categorical_features: Any, model: Model
) -> Survey:
    of_kind = Target.of_labels if is_classifier(model) else Target.of_numbers
    read_target = partial(of_kind, multi_output=model._multi_output)
    thin = partial(_thin, categorical_features, read_target)
    surveys = [
        delayed(_survey_partition)(thin, number, *partition[:3])
        for number, partition in enumerate(partitions)
    ]
    found: Survey = client.compute(pooled(partial(_pool, thin), surveys)).result()
    if not any(found.sizes):
        raise ValueError("X has no rows, or sample_weight is zero for all of them.")
    return found


def pooled(pool: Callable[..., Any], parts: list[Delayed]) -> Delayed:
    """Reduce the parts a few at a time, in order, so that no worker holds them all."""
    while len(parts) > 1:
        starts = range(0, len(parts), _POOL)
        parts = [delayed(pool)(*parts[start : start + _POOL]) for start in starts]
    return parts[0]


def _survey_partition(thin: Any, number: int, X: Any, y: Any, sample_weight: Any) -> Survey:
    n_rows = X.shape[0]
    with naming_partition(number):
        if y.shape[0] != n_rows:
            raise ValueError(f"X has {n_rows} rows, but y has {y.shape[0]}.")
        if n_rows == 0:
            return Survey(None, None, [0], 0)
        size = int(np.count_nonzero(partition_weights(sample_weight, n_rows)))
        n_values = X.nnz if sparse.issparse(X) else n_rows * X.shape[1]
        X, y = thin(X, y)
    return Survey(X, y, [size], n_values * size // n_rows)


def _pool(thin: Any, *surveys: Survey) -> Survey:
    sizes = [size for found in surveys for size in found.sizes]
    filled = [found for found in surveys if found.X is not None]
    if not filled:
        return Survey(None, None, sizes, 0)
    tables = [found.X for found in filled]
    _refuse_mixed_columns(list(map(open_table, tables)))
    X, y = thin(stack(tables), stack([found.y for found in filled]))
    return Survey(X, y, sizes, sum(found.n_values for found in filled))


def _refuse_mixed_columns(sources: list[Source]) -> None:
    """Numbers would be levels too, but their partitions have not kept a row for each."""

    def check(j: int) -> None:
        columns = (source.column(j) for source in sources)
        if len({isinstance(values, Labels) for values in columns if not values.all_missing()}) > 1:
            raise ValueError("It holds labels in some partitions, and numbers or times in others.")

    if any(source.matrix is None for source in sources):
        Schema.plain(sources[0]).each_column(check)


def stack(parts: list[Any]) -> Any:
    """Frames, arrays or sparse matrices, one below another."""
    if sparse.issparse(parts[0]):
        return sparse.vstack(parts, "csr")
    return np.concatenate(parts) if isinstance(parts[0], np.ndarray) else concat(parts)


def _thin(categorical_features: Any, read_target: ReadTarget, X: Any, y: Any) -> tuple[Any, Any]:
    source = open_table(X)
    plain = Schema.plain(source)
    categorical = plain.find_categorical(categorical_features)
    rows = [np.zeros(1, np.intp)]
    if categorical or not sparse.issparse(source.matrix):
        rows += plain.each_column(lambda j: _schema_rows(source.column(j), j in categorical))
    elif exceeds_float(source.matrix.data):
        rows += [source.matrix.argmin(axis=0), source.matrix.argmax(axis=0)]
    target = read_target(y, source.shape[0])
    if target.classes is not None:
        rows += map(_two_of_each, target.values.T)
    kept = np.unique(np.concatenate(rows))
    return _safe_indexing(source.native, kept), _safe_indexing(y, kept)


def _first_of_each(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_index=True)[1]


def _two_of_each(classes: np.ndarray) -> np.ndarray:
    """With one row of each class, the fit would warn that every row is a class of its own."""
    codes = classes.astype(np.uint16)  # which NumPy sorts in linear time
    first = _first_of_each(codes)
    rest = np.delete(np.arange(len(codes)), first)
    return np.concatenate([first, rest[_first_of_each(codes[rest])]])


def _schema_rows(values: Values, categorical: bool) -> np.ndarray:
    """The rows that `Field.learn` must see."""
    if isinstance(values, Labels):
        keys, present = values.codes, np.flatnonzero(values.codes >= 0)
    elif isinstance(values, Times):
        keys, present = values.ticks, np.flatnonzero(~np.isnat(values.ticks))
    else:
        keys = values.values
        is_plain = keys.dtype.kind == "f" and values.missing is None and not categorical
        if is_plain and not np.isnan(keys[0]):  # which saves reading the column
            return np.zeros(1, np.intp)
        present = np.flatnonzero(keys == keys if values.missing is None else ~values.missing)
    if isinstance(values, Labels) or categorical:
        rows = present[_first_of_each(keys[present])]
        if len(rows) > MAX_LEVELS:
            raise ValueError(
                f"It has more than {MAX_LEVELS:,} levels, the limit for a Dask collection. Drop "
                "it, group its rare levels, or convert it if it holds numbers or dates as text."
            )
        return rows
    if not len(present) or keys.dtype.kind == "f" or keys.itemsize < 8:
        return present[:1].copy()
    extremes = [keys[present].argmin(), keys[present].argmax()]
    if isinstance(values, Times):
        extremes.append((values.seconds_and_nanos()[1][present] % 1000).argmax())
    return present[extremes]
