"""How one column becomes numbers: learned at fit, and applied to every later table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .levels import LevelIndex, distinct_levels
from .number_formats import PLAIN
from .spelling import kinds_of, loose_key
from .text import infer_format, is_placeholder, parse_text
from .time_formats import ISO, TIME_OF_DAY
from .values import (
    MAX_EXACT_INTEGER,
    NANOS,
    Labels,
    Numbers,
    Times,
    Values,
    as_labels,
    interpret,
    kind_of,
    match_key,
)

_MAX_FLOAT32_CODE = 2**24  # float32 rounds integers beyond
_BOOLEAN_WORDS = {"false": "0", "true": "1"}
# For text that arrives in a column which held none at fit.
_DEFAULT_FORMATS = {"number": PLAIN, "datetime": ISO, "instant": ISO, "time": TIME_OF_DAY}
_SCALARS = {float, int, bool, *(np.dtype(code).type for code in "?fd" + np.typecodes["AllInteger"])}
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
    numbers that were all False or True, for the sake of wording alone. `text_format` is how
    numbers or times were written, if they were text. Numbers within `missing_range`, ends included,
    count as missing, as they do in some imported models.
    """

    kind: str = "number"
    levels: tuple[Any, ...] = ()
    origin: int = 0
    boolean: bool = False
    text_format: str = ""
    missing_range: tuple[float, ...] = ()

    @classmethod
    def learn(cls, values: Values, categorical: bool) -> tuple[Field, np.ndarray]:
        """A column's field, and the column as that encodes it."""
        text_format = ""
        is_text = isinstance(values, Labels) and not (categorical or values.declared)
        if is_text and (text_format := infer_format(as_labels(values).levels)):
            values = parse_text(as_labels(values), text_format)
        field = cls._of(values, categorical)
        if text_format:
            field = replace(field, text_format=text_format)
        return field, field.encode(values)

    @classmethod
    def _of(cls, values: Values, categorical: bool) -> Field:
        if values.all_missing():
            return EMPTY
        if isinstance(values, Labels) or categorical:
            labels = as_labels(values)
            if labels.ordered:
                return cls("ordered", distinct_levels(labels.levels, ordered=True))
            return cls("category", distinct_levels(labels.used_levels()))
        if isinstance(values, Times):
            seconds, nanos = (part[~np.isnat(values.ticks)] for part in values.seconds_and_nanos())
            return cls(values.kind, origin=int(seconds.min()) if (nanos % 1000).any() else 0)
        if values.values.dtype == bool:
            return BOOLEAN
        present = values.values if values.missing is None else values.values[~values.missing]
        shifts = (
            exceeds_float(present) and int(present.max()) - int(present.min()) <= MAX_EXACT_INTEGER
        )
        return cls(origin=int(present.min())) if shifts else NUMBER

    def extend(self, values: Values, categorical: bool) -> Field:
        """Add what more values show, wherever that leaves earlier trees' predictions as they are.

        No tree has split on an empty column, and a split sends a level that it does not list where
        it sends missing values. A new ordered level would move the others' codes.
        """
        if self.kind == "empty":
            return Field.learn(values, categorical)[0]
        if categorical and not self.levels:
            raise ValueError("It is in categorical_features, but was not before the warm start.")
        if self.boolean and not np.isin(np.nan_to_num(self.encode(values)), (0, 1)).all():
            return NUMBER
        if self.kind != "category":
            return self
        labels = as_labels(values)
        self.encode(labels)  # refuses levels of another kind
        new = [level for level in labels.used_levels() if self._index.find(level) is None]
        return replace(self, levels=(*self.levels, *distinct_levels(new)))

    @cached_property
    def _index(self) -> LevelIndex:
        return LevelIndex(self.levels)

    @property
    def changes_numbers(self) -> bool:
        return bool(self.origin or self.missing_range)

    def encode(self, values: Values) -> np.ndarray:
        if self.kind == "number" and isinstance(values, Numbers):
            return self._encode_numbers(values)
        if self.kind == "empty" or values.all_missing():
            return np.full(len(values), np.nan, np.float32)
        if self.levels:
            labels = as_labels(values)
            if isinstance(values, Numbers) and values.values.dtype == np.float32:
                labels = Labels(labels.codes, list(np.array(labels.levels, np.float32)))
            return self._encode_labels(labels)
        if isinstance(values, Labels):
            values = self._parse(values)
            if values.all_missing():
                return np.full(len(values), np.nan, np.float32)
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

    def _parse(self, labels: Labels) -> Values:
        if self.kind not in _DEFAULT_FORMATS or "text" not in map(kind_of, labels.levels):
            return interpret(labels)
        if self.boolean:
            levels = [_BOOLEAN_WORDS.get(str(loose_key(level)), level) for level in labels.levels]
            labels = Labels(labels.codes, levels)
        return parse_text(labels, self.text_format or _DEFAULT_FORMATS[self.kind])

    def encode_scalar(self, value: Any) -> float | None:
        """One value, if it is missing, a plain number or a known level; otherwise None."""
        if self._is_plain and type(value) in _SCALARS:
            return float(value)
        if type(value) is str:
            return self._index.exact.get(value)
        return np.nan if value is None or (type(value) in _SCALARS and value != value) else None

    @cached_property
    def _is_plain(self) -> bool:
        return self.kind == "number" and not self.changes_numbers

    def _encode_numbers(self, numbers: Numbers) -> np.ndarray:
        values = numbers.values
        is_integer = values.dtype.kind in "iu"
        if values.dtype == object or (is_integer and abs(self.origin) >= 2**64):
            values = (values.astype(object) - self.origin).astype(np.float64)
        elif self.origin and is_integer and values.itemsize == 8:
            # In halves, so that nothing overflows or is rounded before the subtraction.
            high, low = divmod(self.origin, 2**32)
            values = ((values >> 32) - float(high)) * 2**32 + ((values & 2**32 - 1) - float(low))
        elif self.origin:
            values = values.astype(np.float64) - float(self.origin)
        if self.missing_range:
            values, (least, most) = values.astype(np.float64), self.missing_range
            values[(least <= values) & (values <= most)] = np.nan
        if numbers.missing is None:
            return values
        return np.where(numbers.missing, np.nan, values.astype(np.float64))

    def _encode_labels(self, labels: Labels) -> np.ndarray:
        exact, levels = self._index.exact, labels.levels
        codes = [exact.get(x if type(x) is str else match_key(x)) for x in levels]
        if None in codes:
            used = labels.used_codes()
            for code in used:
                if codes[code] is None:
                    codes[code] = self._index.find(levels[code])
            if all(codes[code] is None for code in used):
                self._refuse_other_kinds([levels[code] for code in used])
        dtype = np.float32 if len(self.levels) < _MAX_FLOAT32_CODE else np.float64
        return np.array([*codes, None], dtype).take(labels.codes)

    def _refuse_other_kinds(self, unseen: list[Any]) -> None:
        """Levels of another kind altogether are a mistake, not new levels."""
        unseen = [level for level in unseen if not is_placeholder(level)]
        if unseen and not any(kinds_of(match_key(level)) & self._index.kinds for level in unseen):
            raise _mismatch(kind_of(self.levels[0]), unseen[0], kind_of(unseen[0]))


NUMBER, BOOLEAN, EMPTY = Field(), Field(boolean=True), Field("empty")


def exceeds_float(values: np.ndarray) -> bool:
    """Whether these are integers that float64 would round."""
    wide = values.dtype.kind in "iuO" and values.itemsize == 8 and values.size > 0
    return wide and max(int(values.max()), -int(values.min())) > MAX_EXACT_INTEGER


def _mismatch(fitted: str, example: Any, found: str) -> ValueError:
    return ValueError(
        f"It held {_DESCRIPTIONS[fitted]} at fit, but now holds {_DESCRIPTIONS[found]}, "
        f"such as {example!r}."
    )
