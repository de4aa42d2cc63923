"""The zone of a column of times, as a table of offsets that needs no database to be applied."""

import datetime as dt
from bisect import bisect_left
from collections import Counter
from zoneinfo import ZoneInfo

import numpy as np

from .._table.time_formats import zone_offset
from .._table.values import Labels, Times, Values, interpret

_WEEK = 7 * 86_400  # clocks do not change twice in less
_SECONDS = range(0, 130 * 52 * _WEEK, _WEEK)  # from 1970 to 2099
_TEXTS_READ = 1000


def clock_changes(values: Values) -> tuple[np.ndarray, np.ndarray]:
    """When the clocks change, in seconds since 1970, and the offset before and after each time."""
    if isinstance(values, Labels):
        values = interpret(values)
    if isinstance(values, Labels):  # text names no zone, so its commonest offset stands for one
        texts = [text for text in values.used_levels() if isinstance(text, str)]
        counts = Counter(map(zone_offset, sorted(texts)[:: len(texts) // _TEXTS_READ + 1]))
        return np.empty(0), np.array([max(counts, key=counts.__getitem__, default=0)], float)
    zone = values.zone if isinstance(values, Times) else None
    if isinstance(zone, str):
        is_offset = zone[0] in "+-"
        zone = dt.datetime.strptime(zone, "%z").tzinfo if is_offset else ZoneInfo(zone)
    offsets = [_offset_at(second, zone or dt.UTC) for second in _SECONDS]
    weeks = np.flatnonzero(np.diff(offsets)).tolist()
    changes = [_first_second(_SECONDS[week], zone or dt.UTC) for week in weeks]
    return np.array(changes, float), np.array([offsets[0], *(offsets[w + 1] for w in weeks)])


def _offset_at(second: int, zone: dt.tzinfo) -> float:
    return (dt.datetime.fromtimestamp(second, zone).utcoffset() or dt.timedelta()).total_seconds()


def _first_second(start: int, zone: dt.tzinfo) -> int:
    """Of the week from `start`, the first with another offset."""
    before, week = _offset_at(start, zone), range(start, start + _WEEK)
    return start + bisect_left(week, True, key=lambda second: _offset_at(second, zone) != before)
