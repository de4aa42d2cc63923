"""Text that holds numbers or dates: choose its format at fit, and parse it by that format.

Both work on a column's distinct values, and neither depends on their order or their counts.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from .number_formats import (
    COMMA,
    NUMBER_FORMATS,
    PLAIN,
    POINT,
    SYMBOLS,
    is_number,
    number_parser,
    with_symbol,
)
from .spelling import normalize
from .time_formats import (
    ISO,
    TIME_FORMATS,
    TIME_OF_DAY,
    Time,
    date_part,
    is_full_date,
    is_time,
    read_date,
    time_parser,
)
from .values import NANOS, Labels, Times, Values, from_array, interpret, kind_of, to_labels

_PLACEHOLDERS = frozenset(
    {"", "?", "??", "-", "--", "---", ".", "..", "...", "*", "\\n"}
    | {"na", "n/a", "n.a.", "n.a", "<na>", "nan", "-nan", "nat", "null", "(null)", "none", "nil"}
    | {"missing", "unknown", "#n/a", "#na", "#null!", "#div/0!", "#value!", "#num!", "#ref!"}
    | {"0000-00-00", "0000-00-00 00:00:00"}
)
_FEW_CODES = 12  # as many as there are months
_STRAY_SHARE = 0.1  # with more words than this among its distinct values, a column is labels
_PADDED_SHARE = 0.02  # fewer leading zeros are slips; US postcodes have about 8%
_POSTCODE_WIDTH = 4  # the shortest in common use
_YEARS = range(1800, 2101)  # four digits that are not taken for postcodes
_LETTERED_CODE = re.compile(r"[A-Z]\d[\d.]*")  # as V57 among the numeric codes of diagnoses
_CENTURY = 80 * 365 * 86_400 * NANOS  # two-digit years this far apart have wrapped around
_DATE_SAMPLE = 50  # enough to tell a share, as each is tried in every format
_TO_NUMBERS = "Convert it with pandas.to_numeric, or read_csv's decimal, thousands and na_values."
_TO_TIMES = "Convert it with pandas.to_datetime(column, format=...)."


class AmbiguousTextError(ValueError):
    """Text that seems to hold numbers or dates, but has no single reading."""


def is_placeholder(value: Any) -> bool:
    return isinstance(value, str | bytes) and normalize(value).lower() in _PLACEHOLDERS


def infer_format(levels: Sequence[Any], allow_codes: bool = True) -> str:
    """The format in which all these distinct values are numbers or times; "" if they are labels."""
    texts = {normalize(level) for level in levels if isinstance(level, str | bytes)}
    others = [level for level in levels if not isinstance(level, str | bytes)]
    kinds = set(map(kind_of, others))
    if not texts or len(kinds) > 1 or kinds & {"other", "duration"}:
        return ""
    present = [text for text in texts if text.lower() not in _PLACEHOLDERS]
    if kinds == {"number"}:
        return _infer_number_format(present, len(others), allow_codes)
    if not present:
        return "" if not kinds else TIME_OF_DAY if kinds == {"time"} else ISO
    is_digits = all(map(str.isdigit, present))
    if is_digits and allow_codes and not kinds and len(present) <= _FEW_CODES:
        return ""
    found = _infer_time_format(present, is_digits)
    return found if found or kinds else _infer_number_format(present, 0, allow_codes)


def _strays(texts: list[str], fits: Callable[[str], Any], n_others: int = 0) -> list[str] | None:
    """The texts that do not fit, or None if there are too many for them to be slips."""
    n_values, strays = len(texts) + n_others, []
    limit = max(n_values * _STRAY_SHARE, 1) if n_values > _FEW_CODES else 0
    for text in texts:
        if not fits(text):
            strays.append(text)
            if len(strays) > limit:
                return None
    return strays


def _infer_number_format(texts: list[str], n_numbers: int, allow_codes: bool) -> str:
    words = _strays(texts, is_number, n_numbers)
    if words is None or sum(bool(_LETTERED_CODE.fullmatch(word)) for word in words) > 2:
        return ""
    numbers = sorted(set(texts).difference(words))
    if not n_numbers and not any(map(re.compile(r"\d").search, numbers)):
        return ""
    if allow_codes and _are_codes(numbers, n_numbers):
        return ""
    if words:
        raise AmbiguousTextError(
            f"It holds mostly numbers, but also text, such as {min(words)!r}. {_TO_NUMBERS}"
        )
    symbol = _infer_symbol(numbers)
    return with_symbol(_infer_separators(numbers, symbol), symbol)


def _are_codes(numbers: list[str], n_numbers: int) -> bool:
    """Whether sorted texts are labels. `n_numbers` values beside them are numbers already."""
    are_few = not n_numbers and len(numbers) <= _FEW_CODES
    if not all(map(str.isdigit, numbers)):
        decimals = [text for text in numbers if re.fullmatch(r"\d+\.\d+", text)]
        return are_few and len(set(map(float, decimals))) < len(decimals)  # as 3.1 and 3.10
    plain = [text for text in numbers if text == "0" or text[0] != "0"]
    if are_few or len(numbers) - len(plain) > _PADDED_SHARE * (len(numbers) + n_numbers):
        return True
    if not n_numbers and len(set(map(len, plain))) == 1 and len(plain[0]) >= _POSTCODE_WIDTH:
        are_years = len(plain[0]) == 4 and int(plain[0]) in _YEARS and int(plain[-1]) in _YEARS
        if not are_years:
            raise AmbiguousTextError(
                f"Its values all have {len(plain[0])} digits, such as {plain[0]!r}, so they could "
                f"be amounts, or codes such as postcodes. {_TO_NUMBERS}"
            )
    return False


def _infer_symbol(numbers: list[str]) -> str:
    joined = "".join(numbers)
    symbols = [symbol for symbol in SYMBOLS if symbol in joined]
    if len(symbols) > 1:
        raise AmbiguousTextError(f"It mixes {' and '.join(symbols)}. Convert it to one unit.")
    if symbols == ["%"] and (bare := [n for n in numbers if "%" not in n and n.strip("0.,")]):
        raise AmbiguousTextError(
            f"It mixes percentages with numbers such as {bare[0]!r}, which could be fractions. "
            "Convert it to one unit."
        )
    return "".join(symbols)


def _infer_separators(numbers: list[str], symbol: str) -> str:
    marked = [text for text in numbers if "," in text or "." in text]
    point_money = symbol in ("$", "£", "¥")
    if not marked:
        return POINT if point_money else PLAIN
    point, comma = (number_parser(with_symbol(style, symbol)) for style in (POINT, COMMA))
    not_point = next((text for text in marked if point(text) is None), None)
    not_comma = next((text for text in marked if comma(text) is None), None)
    if not_point and not_comma:
        raise AmbiguousTextError(
            f"It has a decimal point in {not_comma!r} and a decimal comma in {not_point!r}. "
            "Write all its numbers in one way."
        )
    if not_point or not_comma:
        return COMMA if not_point else POINT
    # Each has one separator with three digits after it.
    has_whole = len(marked) < len(numbers)
    if all("," in text for text in marked):
        # Whoever writes "1,250" for 1.25 would write "950,000" and not "950".
        uneven = has_whole and any(text.endswith("0") for text in marked)
        if point_money or (uneven and len(numbers) > _FEW_CODES):
            return POINT
    elif all("." in text for text in marked) and symbol in ("", "%") and not has_whole:
        return POINT  # as every CSV reader takes them
    raise AmbiguousTextError(
        f"{marked[0]!r} could be {point(marked[0])} or {comma(marked[0])}. {_TO_NUMBERS}"
    )


def _infer_time_format(texts: list[str], is_digits: bool) -> str:
    date_of, is_date = cache(date_part), cache(is_time)
    if _strays(texts, lambda text: is_date(date_of(text))) is None:
        return ""
    dates = sorted(set(map(date_of, texts)))
    spans = {name: span for name in TIME_FORMATS if (span := _span(dates, name)) is not None}
    # 19/12/25 is seldom year first, unless that brings the dates closer together.
    shortest = min(spans.values(), default=0)
    names = [name for name in spans if not name.startswith("%y") or spans[name] == shortest]
    if len(names) > 1:
        raise AmbiguousTextError(
            f"Its dates, such as {dates[0]!r}, do not show which part is the day and which the "
            f"month: they fit {' and '.join(names)}. {_TO_TIMES}"
        )
    if names and "%y" in names[0] and spans[names[0]] > _CENTURY:
        raise AmbiguousTextError(f"Its two-digit years do not show their century. {_TO_TIMES}")
    if names == ["%b %y"] and all(0 < int(date[-2:]) <= 31 for date in dates):
        raise AmbiguousTextError(f"{dates[0]!r} could end in a day or in a year. {_TO_TIMES}")
    if names and (names != [TIME_OF_DAY] or all(map(time_parser(TIME_OF_DAY), texts))):
        return names[0]
    if not is_digits:
        _refuse_partial_dates(sorted(texts))
    return ""


def _span(dates: list[str], text_format: str) -> int | None:
    """The nanoseconds from the first date to the last, or None if one is not in this format."""
    nanos = []
    for date in dates:
        if (midnight := read_date(date, text_format)) is None:
            return None
        nanos.append(midnight)
    return max(nanos) - min(nanos)


def _refuse_partial_dates(texts: list[str]) -> None:
    """Dates in several formats, or with a few other values among them, are not labels."""
    sample = texts[:: len(texts) // _DATE_SAMPLE + 1]
    parsers = [time_parser(name) for name in TIME_FORMATS]
    counts = [sum(parse(text) is not None for text in sample) for parse in parsers]

    def is_date(text: str) -> bool:
        return is_full_date(date_part(text)) or any(parse(text) for parse in parsers)

    if _strays(sample, is_date) is not None:
        best = parsers[counts.index(max(counts))]
        stray = next(text for text in texts if not best(text))
        raise AmbiguousTextError(
            f"It holds mostly dates or times, but no one format reads them all, as {stray!r} "
            f"shows. {_TO_TIMES}"
        )


def parse_text(labels: Labels, text_format: str) -> Values:
    """Numbers or times. Those among the labels that are not text are taken as they are."""
    are_numbers = text_format in NUMBER_FORMATS
    parse: Callable[[str], Any] = (number_parser if are_numbers else time_parser)(text_format)
    parse_iso = None if are_numbers else time_parser(ISO)
    parsed: list[Any] = [None] * (len(labels.levels) + 1)  # the last is for the code -1
    for code in labels.used_codes():
        value = labels.levels[code]
        if isinstance(value, str | bytes):
            if (text := normalize(value)).lower() in _PLACEHOLDERS:
                continue
            if (value := parse(text)) is None and parse_iso:
                value = parse_iso(text)
            if value is None:
                remedy = _TO_NUMBERS if are_numbers else _TO_TIMES
                raise AmbiguousTextError(
                    f"It is read as {'numbers' if are_numbers else 'times'} in the format "
                    f"{text_format}, but now holds text, such as {text!r}. {remedy}"
                )
        elif not are_numbers:
            value = _to_time(value)
        parsed[code] = value
    values = from_array(np.fromiter(parsed, object)) if are_numbers else _to_times(parsed)
    return values.take(labels.codes)


def _to_time(value: Any) -> Time | None:
    times = interpret(to_labels([value]))
    if times.all_missing():
        return None
    if not isinstance(times, Times):
        raise ValueError(f"It holds times, but also {value!r}.")
    seconds, nanos = times.seconds_and_nanos()
    return int(seconds[0]) * NANOS + int(nanos[0]), times.kind


def _to_times(parsed: list[Time | None]) -> Times:
    present = [time for time in parsed if time]
    kind, *other_kinds = {kind for _, kind in present} or {"datetime"}
    if other_kinds:
        raise AmbiguousTextError("It mixes times with and without a zone. Give them all a zone.")
    # Nanoseconds reach only from 1678 to 2262.
    fine = any(n % 1000 for n, _ in present) and all(abs(n) < 2**63 for n, _ in present)
    step, unit = (1, "ns") if fine else (1000, "us")
    ticks = np.array([time[0] // step if time else -(2**63) for time in parsed], np.int64)
    return Times(ticks.view(f"{'m' if kind == 'time' else 'M'}8[{unit}]"), kind)
