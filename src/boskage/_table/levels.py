"""The levels of a categorical column: finding them at fit, and matching values to them."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from .spelling import float32_key, group_by, kinds_of, level_key, loose_key
from .values import is_missing, match_key, sort_labels


def distinct_levels(values: Iterable[Any], ordered: bool = False) -> tuple[Any, ...]:
    """One spelling of each level, the plain one if it occurs. Sorted, unless they have an order."""
    level_of: dict[Hashable, Any] = {}
    for value in values:
        if type(value) is not str and is_missing(value):
            continue
        key = level_key(value)
        other = level_of.setdefault(key, value)
        if other is not value:
            level_of[key] = min(other, value, key=lambda level: (level != key, repr(level)))
    return tuple(level_of[key] for key in (level_of if ordered else sort_labels(level_of)))


class LevelIndex:
    """Finds a value's code: by an exact match, or else by the only level that is spelled alike."""

    def __init__(self, levels: tuple[Any, ...]) -> None:
        self.levels = levels
        self.exact = {match_key(level): code for code, level in enumerate(levels)}
        self._groups: dict[Any, dict[Hashable, list[int]]] = {}

    @cached_property
    def kinds(self) -> set[str]:
        return set().union(*map(kinds_of, self.exact))

    def find(self, value: Any) -> int | None:
        if (code := self.exact.get(match_key(value))) is not None:
            return code
        for key in level_key, loose_key:
            if codes := self._alike(key, value):
                return codes[0] if len(codes) == 1 else None
        if (rounded := float32_key(value)) is None:
            return None
        codes = self._alike(float32_key, value)
        if not isinstance(value, np.float32):
            # One of the two must be a float32's fraction. Others are just close, as IDs may be.
            codes = [c for c in codes if value % 1 and rounded in (value, self.levels[c])]
        return codes[0] if len(codes) == 1 else None

    def _alike(self, key: Callable[[Any], Hashable], value: Any) -> list[int]:
        if key not in self._groups:
            self._groups[key] = group_by(range(len(self.levels)), lambda c: key(self.levels[c]))
        return self._groups[key].get(key(value), [])
