"""Dates and times written as text. A format is that of `strptime` for the date.

Any date may be followed by a time of day and an offset, whose spellings have one reading each.
"""

import datetime as dt
import re
from collections.abc import Callable
from functools import lru_cache

from .values import NANOS

ISO, TIME_OF_DAY = "%Y-%m-%d", "%H:%M:%S"
TIME_FORMATS = (
    *(
        separator.join(parts)
        for separator in "-/."
        for year in ("%Y", "%y")
        for parts in ((year, "%m", "%d"), ("%d", "%m", year), ("%m", "%d", year))
    ),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%b %y"),
    *("%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y", "%b %Y", "%Y %b", "%Y%m%d", "%G-W%V-%u"),
    TIME_OF_DAY,
)

_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_YEAR = r"(?:1[6-9]|2[01])\d\d"  # where there is too little else to tell a date from a code
_NAMED = re.compile(
    rf"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]*[ ]+)?
    (?:(\d+)(?:st|nd|rd|th)?[-/. ]*)? ({_MONTH}) [-/., ]*
    (?:(\d+)(?:st|nd|rd|th)?[-/, ]+)? (\d*)""",
    re.VERBOSE | re.IGNORECASE,
)
_FULL_DATE = re.compile(
    rf"(?:{_YEAR}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2{_YEAR})(?:[ _:]\d[\d:.h-]*)?"
)
_NUMERIC = re.compile(
    rf"\d+([-/.])\d\d?\1\d+|{_YEAR}(?:[-/]\d\d?|\d{{4}}|-W\d\d-\d)|\d\d?[-/]{_YEAR}"
)
_BEFORE_CLOCK = re.compile(r"(?<=\d)T(?=\d)|(?:^|,? +)(?=\d\d?(?::\d\d| ?[AaPp]\.?[Mm]))")
_CLOCK = re.compile(
    r"""(\d\d?) (?: :?([0-5]\d) (?: :?([0-5]\d|60) (?:[.,](\d+))? )? )? [ ]? (?:([ap])\.?m\.?)? [ ]?
    (z|utc|gmt)? (?: ([-+]) ([01]\d) (?::?([0-5]\d))? )?""",
    re.VERBOSE | re.IGNORECASE,
)
_DAY = 86_400 * NANOS
_EPOCH = dt.date(1970, 1, 1).toordinal()
_CACHED = 2**17  # more than a day has seconds

Time = tuple[int, str]  # nanoseconds since 1970 or since midnight, and the kind of `Times`


def date_part(text: str) -> str:
    return _BEFORE_CLOCK.split(text, 1)[0]


def is_time(date: str) -> bool:
    """Whether a `date_part` has the shape of a format."""
    return not date or any(shape.fullmatch(date) for shape in (_NUMERIC, _NAMED, _FULL_DATE))


def is_full_date(date: str) -> bool:
    """Whether a `date_part` can hardly be anything else, even if no format reads it."""
    return bool(_FULL_DATE.fullmatch(date))


def time_parser(text_format: str) -> Callable[[str], Time | None]:
    """A function that gives None for text in another format."""
    midnight_of = lru_cache(_CACHED)(lambda date: read_date(date, text_format))
    read_clock = lru_cache(_CACHED)(_read_clock)

    def parse(text: str) -> Time | None:
        date, *rest = _BEFORE_CLOCK.split(text, 1)
        if (midnight := midnight_of(date)) is None:
            return None
        if (clock := read_clock(rest[0]) if rest else (0, False)) is None:
            return None
        nanos, has_zone = clock
        if not date:
            return None if has_zone else (nanos - nanos % 1000, "time")
        return midnight + nanos, "instant" if has_zone else "datetime"

    return parse


def read_date(date: str, text_format: str) -> int | None:
    """Nanoseconds from 1970 to a `date_part`, or None if it is in another format."""
    if text_format == TIME_OF_DAY:
        return None if date else 0
    if not is_time(date):
        return None
    if named := _NAMED.fullmatch(date):
        before, month, middle, last = named.groups()
        date = " ".join(filter(None, (before, month[:3], middle, last)))
    try:
        return (dt.datetime.strptime(date, text_format).toordinal() - _EPOCH) * _DAY
    except ValueError:
        return None


def zone_offset(text: str) -> int:
    """The seconds by which the zone that a time is written in is ahead of UTC."""
    found = _CLOCK.fullmatch(_BEFORE_CLOCK.split(text.strip(), 1)[-1])
    return _offset(*found.groups("")[-3:]) if found else 0


def _offset(sign: str, hours: str, minutes: str) -> int:
    return int(sign + "1") * (3600 * int(hours or 0) + 60 * int(minutes or 0))


def _read_clock(text: str) -> tuple[int, bool] | None:
    """Nanoseconds since midnight, less the offset, and whether there is one."""
    if not (found := _CLOCK.fullmatch(text)):
        return None
    hour, minute, second, fraction, half, utc, sign, zone_hours, zone_minutes = found.groups("")
    hours = int(hour) % 12 + 12 * (half in "Pp") if half else int(hour)
    seconds = 3600 * hours + 60 * int(minute or 0) + int(second or 0)
    if seconds * NANOS > _DAY or (half and int(hour) > 12):
        return None
    seconds -= _offset(sign, zone_hours, zone_minutes)
    return seconds * NANOS + int(fraction[:9].ljust(9, "0")), bool(utc or sign)
