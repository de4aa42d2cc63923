"""What a path through a tree asks of one column."""

import dataclasses
from dataclasses import dataclass, replace
from typing import Any

from .._table import Field
from .wording import show_levels, show_value

_FEW_LEVELS = 3  # which are easier to read than a negation, however short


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

    def then(self, later: Condition) -> Condition:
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

    def passing(self, among: tuple[Any, ...]) -> tuple[Any, ...]:
        """Those of these levels that meet a test of levels."""
        if self.levels is None:
            return _without(among, self.excluded)
        return _without(among, _without(among, self.levels))

    def predicate(
        self,
        at_most: str = "<=",
        max_levels: int | None = None,
        among: tuple[Any, ...] | None = None,
    ) -> str:
        """The words that follow the feature's name. Of two limits, this has the upper one.

        `among` are the levels that can reach the test, if not all can.
        """
        if self.levels is not None or self.excluded:
            among = self.field.levels if among is None else among
            passing = self.passing(among)
            failing = _without(among, passing)
            if not passing:
                return "is missing"
            if not failing and not self.missing:
                return "is not missing"
            if len(passing) > max(len(failing), _FEW_LEVELS):
                words = f"not in {{{show_levels(failing, max_levels)}}}"
                stops_missing = self.mentions_missing and not self.missing
                return f"{words} nor missing" if stops_missing else words
            words = f"in {{{show_levels(passing, max_levels)}}}"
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
