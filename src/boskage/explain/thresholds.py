"""From a threshold on encoded numbers back to a value of the user's column."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from .._table import Field
from .._table.values import NANOS
from .wording import NANOS_IN, time_of_day

_FEWEST_DIGITS = 4
_NANOS_ARE_EXACT = 2**22  # seconds, up to which float64 tells nanoseconds apart


def decode_threshold(field: Field, threshold: float, margin: float) -> Any:
    """A short value that divides the column's values as the threshold divides their codes.

    Values nearer to the threshold than `margin` are taken not to occur.
    """
    if field.levels:
        return field.levels[math.floor(threshold)]
    if field.kind != "number":
        return _round_time(field, threshold, margin)
    if field.origin:
        return _last_tick(field, threshold, 1)
    for digits in range(_FEWEST_DIGITS, 17 if margin else 0):
        rounded = float(f"{threshold:.{digits}g}")
        keeps_units = abs(rounded - threshold) < 0.5 or abs(threshold) > 1e15
        if keeps_units and abs(rounded - threshold) < margin / 2:
            return rounded
    return threshold


def decode_value(field: Field, code: float) -> Any:
    """The number or time that has this code."""
    if field.kind != "number":
        return _round_time(field, code, 0)
    return field.origin + round(code) if field.origin and math.isfinite(code) else code


def _encode(field: Field, seconds: Fraction) -> float:
    return float(seconds - field.origin)


def _last_tick(field: Field, threshold: float, rate: int) -> int:
    """The most ticks, at `rate` to a unit, whose code is rounded to no more than the threshold."""
    edge = Fraction(threshold) + Fraction(math.nextafter(threshold, math.inf) - threshold) / 2
    ticks = math.floor((edge + field.origin) * rate)
    return ticks - (_encode(field, Fraction(ticks, rate)) > threshold)


def _round_time(field: Field, threshold: float, margin: float) -> Any:
    # A column with nanoseconds has an origin, unless it starts at zero.
    has_nanos = field.kind != "time" and (field.origin or abs(threshold) < _NANOS_ARE_EXACT)
    rate = NANOS if has_nanos else 10**6
    last = _last_tick(field, threshold, rate) * (NANOS // rate)

    def fits(length: int) -> bool:
        earlier = Fraction(last - last % length, NANOS)
        return last % length == 0 or (margin > 0 and _encode(field, earlier) >= threshold - margin)

    unit = next(unit for unit, length in NANOS_IN.items() if fits(length))
    count = last // NANOS_IN[unit]
    if field.kind in ("datetime", "instant"):
        return np.datetime64(count, unit)
    span = np.timedelta64(count, unit)
    return time_of_day(span) if field.kind == "time" else span
