"""PyArrow's own calls, where narwhals has none. Imported only once Arrow data has been seen."""

from typing import Any

import numpy as np
import pyarrow as pa

from .values import Labels, Values, from_array, to_labels

_TEXT = pa.string(), pa.large_string(), pa.string_view()
_BYTES = pa.binary(), pa.large_binary(), pa.binary_view()


def read_column(column: pa.ChunkedArray) -> Values | None:
    """Text, categories and times of day. None for the other types."""
    dtype = column.type
    if dtype in _TEXT or dtype in _BYTES:
        large = pa.large_string() if dtype in _TEXT else pa.large_binary()  # beyond 2 GiB
        return Labels(*_decode(column.cast(large).dictionary_encode()))
    if pa.types.is_dictionary(dtype):
        return Labels(*_decode(column), declared=True, ordered=dtype.ordered)
    if pa.types.is_time(dtype):
        return from_array(column.cast(pa.time64("us"), safe=False).to_numpy())
    return None


def _decode(column: pa.ChunkedArray) -> tuple[np.ndarray, Any]:
    """Codes and levels. Each chunk may have a dictionary of its own, with nulls or repeats."""
    entries: list[Any] = []
    positions, dictionary, start = [], None, 0
    for chunk in column.chunks:
        if dictionary is None or not chunk.dictionary.equals(dictionary):
            dictionary, start = chunk.dictionary, len(entries)
            entries += dictionary.to_pylist()
        positions.append(chunk.indices.cast("int64").fill_null(-1 - start).to_numpy() + start)
    merged = to_labels([*entries, None])
    return merged.codes[np.concatenate(positions)], merged.levels


def first_row(table: pa.Table) -> list[Any]:
    """With an ellipsis for each time, which Python's types may not hold."""
    return [... if pa.types.is_temporal(c.type) else c[0].as_py() for c in table.columns]
