"""Which features a member is offered."""

from functools import cached_property
from itertools import combinations, islice

import numpy as np

from .._table.derived import OPERATIONS
from .deriver import Deriver
from .features import Cross, Feature, LevelStatistic, Own, TimePart, feature_order
from .recipe import Member

_MOST_SPLIT_LEVELS = 64  # sets of more levels fit noise, and their means serve better
_LEAST_AVERAGED_LEVELS = 5
_LEAST_COUNTED_LEVELS = 30
_MOST_STATISTICS = 200  # of single categories
# Of a wide table, members get the columns that the pilots used, within these bounds.
_LEAST_COLUMNS, _MOST_DENSE_COLUMNS = 200, 500


class Candidates:
    """Nothing is derived from the `fixed` columns, since that would undo their constraints."""

    def __init__(self, deriver: Deriver, fixed: set[int], is_sparse: bool) -> None:
        self.deriver, fields = deriver, deriver.schema.fields
        free = [] if is_sparse else [j for j in range(len(fields)) if j not in fixed]
        self.categories = {j for j in free if fields[j].kind == "category"}
        self.times = [j for j in free if j in deriver.calendars]
        self._free, self._most_columns = free, len(fields) if is_sparse else _MOST_DENSE_COLUMNS
        self._statistics = range(1, len(deriver.means.steps) + 1)

    @cached_property
    def _numbers(self) -> set[int]:
        """Those that take more than two values."""
        fields = self.deriver.schema.fields
        numbers = [j for j in self._free if fields[j].kind == "number"]
        if not numbers:
            return set()
        sample = self.deriver.sample[:, numbers]
        between = (sample > np.fmin.reduce(sample)) & (sample < np.fmax.reduce(sample))
        return set(np.compress(between.any(axis=0), numbers).tolist())

    def of(self, member: Member, importances: np.ndarray | None) -> list[Feature]:
        """`importances` of the table's own columns are a pilot's, on the same training rows."""
        n_levels = self.deriver.n_levels
        ranked = list(range(len(n_levels)))
        if importances is not None:
            ranked = np.argsort(-importances, kind="stable").tolist()
            n_used = min(np.count_nonzero(importances), self._most_columns)
            ranked = ranked[: max(_LEAST_COLUMNS, n_used)]
        categories = [j for j in ranked if j in self.categories]
        counted = (0,) * (not self.deriver.means.in_time_order)  # counts would drift with time
        features: list[Feature] = []
        averaged = [j for j in categories if n_levels[j] >= _LEAST_AVERAGED_LEVELS]
        averaged.sort(key=lambda j: -n_levels[j])
        averaged = averaged[: _MOST_STATISTICS // len(self._statistics)]
        for j in averaged:
            many = n_levels[j] >= _LEAST_COUNTED_LEVELS
            if member.means or many:
                kinds = (*counted * many, *self._statistics)
                features += [LevelStatistic(j, j, kind) for kind in kinds]
        replaced = {j for j in averaged if n_levels[j] > _MOST_SPLIT_LEVELS}
        features += [Own(j) for j in ranked if j not in replaced]
        for j in self.times:
            parts = self.deriver.calendars[j].compute(self.deriver.sample)
            varies = np.fmin.reduce(parts) < np.fmax.reduce(parts)
            features += [TimePart(j, part) for part in np.flatnonzero(varies).tolist()]
        for a, b in _strongest_pairs(categories, member.n_pairs // len(self._statistics)):
            many = n_levels[a] * n_levels[b] >= _LEAST_COUNTED_LEVELS**2
            kinds = (*counted * many, *self._statistics)
            features += [LevelStatistic(a, b, kind) for kind in kinds]
        if member.n_crosses:
            for a, b in _strongest_pairs(
                [j for j in ranked if j in self._numbers], member.n_crosses
            ):
                features += [Cross(operation, a, b) for operation in range(len(OPERATIONS))]
        return sorted(features, key=feature_order)


def _strongest_pairs(ranked: list[int], n_pairs: int) -> list[tuple[int, int]]:
    """All pairs of the first two columns, then of the first three, and so on."""
    pairs = sorted(combinations(range(min(len(ranked), n_pairs + 1)), 2), key=lambda p: p[::-1])
    columns = ((ranked[i], ranked[j]) for i, j in islice(pairs, n_pairs))
    return [(min(pair), max(pair)) for pair in columns]
