"""Dask collections, as matching partitions of rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import Delayed, delayed

from .._table.target import read_weights


class Partition(NamedTuple):
    X: Delayed
    y: Delayed
    sample_weight: Delayed | None
    offset: Delayed | None


def with_whole_rows(X: Any, name: str = "X") -> Any:
    """A Dask frame, or a Dask array with all columns in each chunk."""
    if isinstance(X, dd.DataFrame):
        return X
    if isinstance(X, da.Array) and X.ndim == 2:
        return _in_one_piece_across(X)
    kind = f"{X.ndim}-d array" if isinstance(X, da.Array) else type(X).__name__
    raise TypeError(f"{name} must be a Dask data frame or a 2-d Dask array. Got a {kind}.")


def split_into_partitions(
    X: Any, y: Any, sample_weight: Any, offset: Any = None, suffix: str = ""
) -> list[Partition]:
    """`suffix` ends the names of the arguments, for messages."""
    X = with_whole_rows(X, f"X{suffix}")
    tables = _pieces(X)

    def matched(column: Any, name: str) -> list[Any]:
        if column is None and name != "y":
            return [None] * len(tables)
        name += suffix
        pieces = _pieces_like(X, column, name)
        if isinstance(X, da.Array) or isinstance(column, da.Array):
            return pieces  # an array has no index
        pairs = enumerate(zip(tables, pieces, strict=True))
        return [delayed(_align)(table, piece, name, number) for number, (table, piece) in pairs]

    columns = matched(y, "y"), matched(sample_weight, "sample_weight"), matched(offset, "offset")
    return list(map(Partition, tables, *columns, strict=True))


def _align(X: pd.DataFrame, column: Any, name: str, number: int) -> Any:
    """Put a partition of the column in the order of X's. Computed apart, they may differ."""
    if len(column) != len(X) or column.index.equals(X.index):
        return column  # a wrong length is reported where the column is read
    if X.index.is_unique and column.index.is_unique:
        places = column.index.get_indexer(X.index)
        if places.min() >= 0:
            return column.iloc[places]
    raise ValueError(
        f"In partition {number}: X and {name} have different indexes, so their rows cannot be "
        "paired. Take both from one frame, after any persist, shuffle or repartition. To pair them "
        f"by position, pass {name}.to_dask_array()."
    )


def _in_one_piece_across(array: da.Array) -> da.Array:
    return array.rechunk(dict.fromkeys(range(1, array.ndim), -1))


def _pieces(collection: Any) -> list[Any]:
    # Optimised one by one, X and y would each read the source, and fuse partitions differently.
    return list(np.ravel(collection.to_delayed(optimize_graph=False)))


def _pieces_like(X: Any, column: Any, name: str) -> list[Any]:
    rows_known = isinstance(X, da.Array) and not np.isnan(X.shape[0])
    if rows_known and not dask.is_dask_collection(column) and np.ndim(column):
        column = da.from_array(np.asarray(column), chunks=-1)
    if not isinstance(column, da.Array | dd.Series | dd.DataFrame) or not column.ndim:
        raise TypeError(
            f"X is a Dask collection, so {name} must be one with the same partitions, such as a "
            f"column of the same frame. Got {type(column).__name__}."
        )
    if isinstance(column, da.Array):
        column = _in_one_piece_across(column)
        if rows_known and not np.isnan(column.shape[0]):
            if len(column) != len(X):
                raise ValueError(f"X has {len(X)} rows, but {name} has {len(column)}.")
            column = column.rechunk({0: X.chunks[0]})
    if column.npartitions != X.npartitions:
        raise ValueError(
            f"X has {X.npartitions} partitions, but {name} has {column.npartitions}. Take both "
            "from the same frame."
        )
    return _pieces(column)


def partition_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Unlike a whole table, a partition may have no weight at all."""
    if sample_weight is not None and np.shape(sample_weight) == (n_rows,):
        given = np.asarray(sample_weight)
        if given.dtype.kind in "biuf" and not given.any():
            return np.zeros(n_rows)
    return read_weights(sample_weight, n_rows)


@contextmanager
def naming_partition(number: int, suffix: str = "") -> Iterator[None]:
    """Errors count rows from the start of a partition, so say which."""
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        source = f" of X{suffix}" if suffix else ""
        raise kind(f"In partition {number}{source}: {error}") from error
