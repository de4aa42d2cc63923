"""What a path through a tree asks of one column."""

import dataclasses
from dataclasses import dataclass, replace
from typing import Any

from .._table import Field
from .wording import show_levels, show_value


@dataclass(frozen=True, repr=False)
class Condition:
    """A test of one column, which prints as a sentence.

    Attributes
    ----------
    feature : str
    column : int
        The feature's position at fit.
    low, high : number, time, ordered level or None
        A value must be above `low`, and no more than `high`. Times with a zone are in UTC,
        and False and True are 0 and 1.
    levels : tuple or None
        A value must be one of these. If there are none, only a missing value can pass.
    excluded : tuple
        A value must be none of these.
    missing : bool
        Whether a missing value passes. A level that was not seen at fit counts as missing.
    """

    feature: str
    column: int
    field: Field = dataclasses.field(compare=False)
    low: Any = None
    high: Any = None
    levels: tuple[Any, ...] | None = None
    excluded: tuple[Any, ...] = ()
    missing: bool = False
    # Where no training row was missing, saying which way one would go is only clutter.
    mentions_missing: bool = dataclasses.field(default=True, compare=False)

    def then(self, later: "Condition") -> "Condition":
        """Both this and a condition further down the path, whose limits lie within these."""
        levels, excluded = later.levels, self.excluded + later.excluded
        if levels is None and self.levels is not None:
            levels = _without(self.levels, later.excluded)
        return replace(
            self,
            low=self.low if later.low is None else later.low,
            high=self.high if later.high is None else later.high,
            levels=levels,
            excluded=excluded if levels is None else (),
            missing=self.missing and later.missing,
            mentions_missing=self.mentions_missing and later.mentions_missing,
        )

    def predicate(self, at_most: str = "<=", max_levels: int | None = None) -> str:
        """The words that follow the feature's name. Of two limits, this has the upper one."""
        levels = self.levels
        if self.excluded:
            if 2 * len(self.excluded) <= len(self.field.levels):
                return f"not in {{{show_levels(self.excluded, max_levels)}}}"
            levels = _without(self.field.levels, self.excluded)
        if levels == ():
            return "is missing"
        if levels is not None and len(levels) < len(self.field.levels):
            words = f"in {{{show_levels(levels, max_levels)}}}"
        elif self.field.boolean and (self.low is None) != (self.high is None):
            words = f"is {self.high is None}"
        elif self.high is not None:
            words = f"{at_most} {show_value(self.high, self.field.kind)}"
        elif self.low is not None:
            words = f"> {show_value(self.low, self.field.kind)}"
        else:
            return "is not missing"
        return f"{words} or missing" if self.missing and self.mentions_missing else words

    def __repr__(self) -> str:
        words = f"{self.feature} {self.predicate()}"
        if self.low is None or self.high is None or self.levels is not None:
            return words
        return f"{show_value(self.low, self.field.kind)} < {words}"


def _without(levels: tuple[Any, ...], others: tuple[Any, ...]) -> tuple[Any, ...]:
    dropped = set(others)
    return tuple(level for level in levels if level not in dropped)
