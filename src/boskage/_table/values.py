"""A column's values in one of three forms, whichever library held them."""

import datetime as dt
import numbers
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

NANOS = 10**9
MAX_EXACT_INTEGER = 2**53  # float64 rounds those beyond
MAX_INTEGER = 2**128  # of any column type; larger ones are read as floats
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": NANOS}


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # of objects only where no other type holds the integers exactly
    missing: np.ndarray | None = None  # for integers, which have no NaN

    def __len__(self) -> int:
        return len(self.values)

    def all_missing(self) -> bool:
        if self.missing is not None:
            return bool(self.missing.all())
        return self.values[0] != self.values[0] and bool(np.isnan(self.values).all())

    def take(self, rows: np.ndarray) -> Numbers:
        return Numbers(self.values[rows], None if self.missing is None else self.missing[rows])


@dataclass(frozen=True)
class Labels:
    codes: np.ndarray  # -1 for missing
    levels: Sequence[Any]
    declared: bool = False  # by a categorical type
    ordered: bool = False

    def __len__(self) -> int:
        return len(self.codes)

    def all_missing(self) -> bool:
        return self.codes[0] < 0 and bool((self.codes < 0).all())

    def take(self, rows: np.ndarray) -> Labels:
        return replace(self, codes=self.codes[rows])

    def used_codes(self) -> list[int]:
        return np.flatnonzero(np.bincount(self.codes.astype(np.intp) + 1)[1:]).tolist()

    def used_levels(self) -> list[Any]:
        return [self.levels[code] for code in self.used_codes()]


@dataclass(frozen=True)
class Times:
    ticks: np.ndarray  # datetime64, in UTC if there is a zone, or timedelta64
    kind: str  # "datetime", "instant" (a datetime with a zone), "duration" or "time" (of day)
    zone: dt.tzinfo | str | None = None  # of an instant, or its name

    def __len__(self) -> int:
        return len(self.ticks)

    def all_missing(self) -> bool:
        return bool(np.isnat(self.ticks).all())

    def take(self, rows: np.ndarray) -> Times:
        return Times(self.ticks[rows], self.kind, self.zone)

    def seconds_and_nanos(self) -> tuple[np.ndarray, np.ndarray]:
        """The same pair for the same time, whatever its unit."""
        ticks = self.ticks
        unit, step = np.datetime_data(ticks.dtype)
        if unit not in _TICKS_PER_SECOND or step != 1 or not ticks.dtype.isnative:
            unit = "ns" if unit in ("ms", "us", "ns", "ps", "fs", "as") else "s"
            ticks = ticks.astype(f"{ticks.dtype.kind}8[{unit}]")
        seconds, rest = np.divmod(ticks.view(np.int64), _TICKS_PER_SECOND[unit])
        return seconds, rest * (NANOS // _TICKS_PER_SECOND[unit])


Values = Numbers | Labels | Times


def is_missing(value: Any) -> bool:
    # pandas' NA has no truth value, and pandas may not be installed.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def kind_of(value: Any) -> str:
    if isinstance(value, str | bytes):
        return "text"
    if isinstance(value, dt.timedelta | np.timedelta64):
        return "duration"
    if isinstance(value, numbers.Real | Decimal | np.bool_):
        return "number"
    if isinstance(value, dt.date | np.datetime64):
        return "instant" if getattr(value, "tzinfo", None) else "datetime"
    return "time" if isinstance(value, dt.time) else "other"


def sort_labels(labels: Any) -> list[Any]:
    """In their own order where they have one, so that the library that held them has no say."""
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=lambda label: (kind_of(label), str(label)))


def from_array(column: np.ndarray) -> Values:
    kind = column.dtype.kind
    if kind in "biuf":
        return Numbers(column)
    if kind in "Mm":
        return Times(column, "datetime" if kind == "M" else "duration")
    if kind == "c":
        raise ValueError("Complex data not supported.")
    objects = column.tolist()
    types = set(map(type, objects))
    if float in types and types <= {float, int, type(None)}:
        floats = column.astype(np.float64)
        if int not in types or not (np.abs(floats) >= MAX_EXACT_INTEGER).any():
            return Numbers(floats)
    return interpret(to_labels(objects))


def to_labels(objects: list[Any]) -> Labels:
    try:
        code_of: dict[Any, int] = dict.fromkeys(objects, -1)
    except TypeError as error:
        raise TypeError(
            f"Each value of the argument must be a string, a number or a time ({error})."
        ) from None
    levels = [value for value in code_of if type(value) is str or not is_missing(value)]
    if any(issubclass(kind, dt.datetime) for kind in set(map(type, levels))):
        unfolded = list(map(_unfold, objects))
        if any(map(operator.is_not, unfolded, objects, strict=True)):
            return to_labels(unfolded)
    code_of.update((level, code) for code, level in enumerate(levels))
    return Labels(np.fromiter(map(code_of.__getitem__, objects), np.intp, len(objects)), levels)


def _unfold(value: Any) -> Any:
    """Python takes the hour that repeats when clocks go back for equal to the one before it."""
    if isinstance(value, dt.datetime) and value.fold == 1 and value.tzinfo not in (None, dt.UTC):
        return value.astimezone(dt.UTC)
    return value


def interpret(labels: Labels) -> Values:
    """Read labels that are all numbers, or all times of one kind, as such."""
    kinds = set(map(kind_of, labels.levels))
    if kinds == {"instant", "datetime"}:
        raise ValueError("It mixes times with and without a zone. Give them all a zone.")
    if len(kinds) != 1 or (kind := kinds.pop()) in ("text", "other"):
        return labels
    if kind != "number":
        ticks = np.array([*(_to_ticks(level, kind) for level in labels.levels)])
        zone = getattr(labels.levels[0], "tzinfo", None)
        return Times(np.append(ticks, np.array("NaT", ticks.dtype))[labels.codes], kind, zone)
    values = np.array([*labels.levels, labels.levels[0]])
    if values.dtype.kind not in "biu" and _has_large_integers(labels.levels):
        values = np.array([int(x) if x == int(x) else float(x) for x in labels.levels], object)
        return Numbers(values[labels.codes], labels.codes < 0)
    if values.dtype.kind in "biu":
        return Numbers(values[labels.codes], labels.codes < 0)
    return Numbers(np.append(values[:-1].astype(np.float64), np.nan)[labels.codes])


def _has_large_integers(levels: Sequence[Any]) -> bool:
    if all(isinstance(level, float) for level in levels):
        return False
    return MAX_EXACT_INTEGER <= max(abs(float(level)) for level in levels) < MAX_INTEGER


def _to_ticks(value: Any, kind: str) -> Any:
    if hasattr(value, "to_numpy"):  # pandas' types, which hold nanoseconds
        return value.to_numpy()
    if kind == "time":
        value = dt.datetime.combine(dt.date.min, value, None) - dt.datetime.min
    if kind == "instant":
        value = value.astimezone(dt.UTC).replace(tzinfo=None)
    return np.timedelta64(value) if kind in ("time", "duration") else np.datetime64(value)


def as_labels(values: Values) -> Labels:
    """Each distinct value as a level. Times are Python's, unless those would drop nanoseconds."""
    if isinstance(values, Labels):
        return values
    if isinstance(values, Times):
        levels, codes = np.unique(values.ticks, return_inverse=True)
        levels = levels[~np.isnat(levels)]
        micros = levels.astype(f"{levels.dtype.kind}8[us]")
        exact = micros.tolist() if (micros == levels).all() else list(levels)
        return Labels(np.where(np.isnat(values.ticks), -1, codes), exact)
    levels, codes = np.unique(values.values, return_inverse=True)
    missing = values.values != values.values if values.missing is None else values.missing
    return Labels(np.where(missing, -1, codes), levels.tolist())


def match_key(label: Any) -> Any:
    """The same key for the same time, whatever its type, unit or zone. Others are their own."""
    if type(label) is str or kind_of(label) in ("text", "number", "other"):
        return label
    return as_labels(interpret(Labels(np.zeros(1, int), [label]))).levels[0]
