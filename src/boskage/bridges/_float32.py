"""Thresholds between libraries that round their input to float32, and boskage, which does not."""

import numpy as np


def float32_below(values: np.ndarray) -> np.ndarray:
    """The greatest float32 that is at most each value."""
    with np.errstate(over="ignore"):
        nearest = np.asarray(values).astype(np.float32)
        return np.where(nearest > values, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def last_rounding_to(singles: np.ndarray) -> np.ndarray:
    """The greatest float64 that is rounded to at most each float32."""
    with np.errstate(over="ignore"):
        # Rounding overflows halfway to the power of two that would follow the greatest float32.
        ends = singles, np.nextafter(singles, np.float32(np.inf))
        low, high = (end.astype(float).clip(-(2.0**128), 2.0**128) for end in ends)
        middle = (low + high) / 2
        last = np.where(middle.astype(np.float32) > singles, np.nextafter(middle, -np.inf), middle)
    return np.where(singles == np.inf, np.inf, last)


def last_rounding_below(singles: np.ndarray) -> np.ndarray:
    """The greatest float64 that is rounded to less than each float32."""
    with np.errstate(over="ignore"):
        return last_rounding_to(np.nextafter(singles, np.float32(-np.inf)))
