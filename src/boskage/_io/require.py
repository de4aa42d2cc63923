"""Conditions on stored data."""

from typing import Any

import numpy as np


def require(condition: Any, name: str) -> None:
    if not condition:
        raise ValueError(f"{name} is out of range, or does not match the rest of the model.")


def is_vector(array: Any, kind: str, length: Any = None) -> bool:
    """Whether this is a 1-d array whose type starts so: "u4" is uint32, and "u" any unsigned."""
    return (
        isinstance(array, np.ndarray)
        and array.ndim == 1
        and array.dtype.str[1:].startswith(kind)
        and length in (None, len(array))
    )


def is_within(array: np.ndarray, low: int, end: int) -> bool:
    return not array.size or (low <= int(array.min()) and int(array.max()) < end)
