"""How one column becomes numbers: learned at fit, and applied to every later table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .text import refuse_numbers_as_text
from .values import (
    NANOS,
    Labels,
    Numbers,
    Times,
    Values,
    as_labels,
    interpret,
    is_missing,
    kind_of,
    match_key,
    sort_labels,
)

_EXACT_INTEGERS = 2**53
_PLAIN = {float, int, bool, *(np.dtype(code).type for code in "?fd" + np.typecodes["AllInteger"])}
_DESCRIPTIONS = {
    "number": "numbers",
    "boolean": "booleans",
    "text": "text",
    "datetime": "dates or times without a zone",
    "instant": "times with a zone",
    "duration": "durations",
    "time": "times of day",
    "other": "other objects",
}


@dataclass(frozen=True)
class Field:
    """A column's kind: "number", "category", "ordered", "empty", or a kind of `Times`.

    Categories are coded by their position in `levels`, and times as seconds. `origin` is
    subtracted from numbers and seconds that float64 could not tell apart otherwise. `boolean` marks
    numbers that were all False or True, for the sake of wording alone.
    """

    kind: str = "number"
    levels: tuple[Any, ...] = ()
    origin: int = 0
    boolean: bool = False

    @classmethod
    def learn(cls, values: Values, categorical: bool) -> "Field":
        if values.all_missing():
            return EMPTY
        if isinstance(values, Labels) or categorical:
            labels = as_labels(values)
            if labels.ordered:
                return cls("ordered", tuple(labels.levels))
            levels = _used_levels(labels)
            if not (categorical or labels.declared):
                refuse_numbers_as_text(levels)
            return cls("category", tuple(levels))
        if isinstance(values, Times):
            seconds, nanos = (part[~np.isnat(values.ticks)] for part in values.seconds_and_nanos())
            return cls(values.kind, origin=int(seconds.min()) if (nanos % 1000).any() else 0)
        if values.values.dtype == bool:
            return BOOLEAN
        present = values.values if values.missing is None else values.values[~values.missing]
        shifts = (
            exceeds_float(present) and int(present.max()) - int(present.min()) <= _EXACT_INTEGERS
        )
        return cls(origin=int(present.min())) if shifts else NUMBER

    def extend(self, values: Values, categorical: bool) -> "Field":
        """Add what more values show, wherever that leaves earlier trees' predictions as they are.

        No tree has split on an empty column, and a split sends a level that it does not list where
        it sends missing values. A new ordered level would move the others' codes.
        """
        if self.kind == "empty":
            return Field.learn(values, categorical)
        if categorical and not self.levels:
            raise ValueError("It is in categorical_features, but was not before the warm start.")
        if self.boolean and not np.isin(np.nan_to_num(self.encode(values)), (0, 1)).all():
            return NUMBER
        if self.kind != "category":
            return self
        labels = as_labels(values)
        self.encode(labels)  # refuses levels of another kind
        new = [level for level in _used_levels(labels) if match_key(level) not in self._code_of]
        return replace(self, levels=(*self.levels, *new))

    @cached_property
    def _code_of(self) -> dict[Any, int]:
        return {match_key(level): code for code, level in enumerate(self.levels)}

    def encode(self, values: Values) -> np.ndarray:
        if self.kind == "number" and isinstance(values, Numbers):
            return self._encode_numbers(values)
        if self.kind == "empty" or values.all_missing():
            return np.full(len(values), np.nan, np.float32)
        if self.levels:
            return self._encode_labels(as_labels(values))
        if isinstance(values, Labels):
            values = interpret(values)
        if self.kind == "number" and isinstance(values, Numbers):
            return self._encode_numbers(values)
        if isinstance(values, Times) and values.kind == self.kind:
            seconds, nanos = values.seconds_and_nanos()
            encoded = (seconds - float(self.origin)) + nanos / NANOS
            return np.where(np.isnat(values.ticks), np.nan, encoded)
        levels = as_labels(values).levels
        example = next((level for level in levels if kind_of(level) != self.kind), levels[0])
        fitted = "boolean" if self.boolean else self.kind
        raise _mismatch(fitted, example, getattr(values, "kind", kind_of(example)))

    def encode_plain(self, value: Any) -> float | None:
        """One value, if it is missing, a plain number or a known word; otherwise None."""
        if type(value) is str:
            return self._code_of.get(value)
        if value is None or (type(value) in _PLAIN and value != value):
            return np.nan
        plain = type(value) in _PLAIN and self.kind == "number" and not self.origin
        return float(value) if plain else None

    def _encode_numbers(self, numbers: Numbers) -> np.ndarray:
        values = numbers.values
        if self.origin and values.dtype.kind in "iu" and values.itemsize == 8:
            # In halves, so that nothing overflows or is rounded before the subtraction.
            high, low = divmod(self.origin, 2**32)
            values = ((values >> 32) - float(high)) * 2**32 + ((values & 2**32 - 1) - float(low))
        elif self.origin:
            values = values.astype(np.float64) - self.origin
        if numbers.missing is None:
            return values
        return np.where(numbers.missing, np.nan, values.astype(np.float64))

    def _encode_labels(self, labels: Labels) -> np.ndarray:
        code_of = self._code_of
        codes = [code_of.get(x if type(x) is str else match_key(x), np.nan) for x in labels.levels]
        if codes.count(np.nan) == len(codes):  # by identity
            # Levels of another kind altogether are a mistake, not new levels.
            found = kind_of(match_key(labels.levels[0]))
            if not any(kind_of(key) == found for key in code_of):
                raise _mismatch(kind_of(self.levels[0]), labels.levels[0], found)
        exact = np.float32 if len(self.levels) < 2**24 else np.float64
        return np.array([*codes, np.nan], exact).take(labels.codes)


NUMBER, BOOLEAN, EMPTY = Field(), Field(boolean=True), Field("empty")


def exceeds_float(values: np.ndarray) -> bool:
    """Whether these are integers that float64 would round."""
    wide = values.dtype.kind in "iu" and values.itemsize == 8 and values.size > 0
    return wide and max(int(values.max()), -int(values.min())) > _EXACT_INTEGERS


def _used_levels(labels: Labels) -> list[Any]:
    used = np.flatnonzero(np.bincount(labels.codes.astype(np.intp) + 1)[1:])
    levels = {labels.levels[code] for code in used.tolist()}
    return sort_labels([level for level in levels if not is_missing(level)])


def _mismatch(fitted: str, example: Any, found: str) -> ValueError:
    return ValueError(
        f"It held {_DESCRIPTIONS[fitted]} at fit, but now holds {_DESCRIPTIONS[found]}, "
        f"such as {example!r}."
    )
