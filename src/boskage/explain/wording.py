"""Names, numbers and times as a person would write them."""

import datetime as dt
import numbers
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._table import Schema
from .._table.values import NANOS

_UNITS: tuple[Any, ...] = "D", "h", "m", "s", "ms", "us", "ns"
NANOS_IN = {unit: int(np.timedelta64(1, unit) // np.timedelta64(1, "ns")) for unit in _UNITS}
_SYMBOLS = {"D": "d", "m": "min"}
_REPR_LINES, _REPR_LETTERS = 100, 8000


class Text(str):
    """A string that a prompt or a notebook shows as `print` would, if it is short."""

    def __repr__(self) -> str:
        return abridge(self.splitlines(), "line") + "\n" * self.endswith("\n")


def abridge(lines: Sequence[str], noun: str) -> str:
    """These lines, or as many as suit a prompt and then a count of the others."""
    ends = np.cumsum([len(line) for line in lines[:_REPR_LINES]])
    n_shown = int(np.searchsorted(ends, _REPR_LETTERS))
    if n_shown == len(lines):
        return "\n".join(lines)
    shown = lines[:n_shown] or [lines[0][:_REPR_LETTERS]]
    return "\n".join([*shown, f"... print() shows all of the {show_count(len(lines), noun)}"])


def show_name(name: Any) -> str:
    """As it is, unless it would be invisible or would break the line."""
    text = str(name)
    return text if text and text.isprintable() and text == text.strip() else repr(text)


def show_level(level: Any) -> str:
    """Quoted too if it could be taken for part of a set's notation."""
    return repr(str(level)) if re.search(r"[,{}]|^['\"]", str(level)) else show_name(level)


def show_levels(levels: Sequence[Any], limit: int | None = None, separator: str = ", ") -> str:
    shown = [show_level(level) for level in levels[:limit]]
    rest = len(levels) - len(shown)
    return separator.join([*shown, f"... {rest:,} more"] if rest else shown)


def column_names(schema: Schema) -> list[str]:
    return [
        f"feature_{name}" if isinstance(name, numbers.Integral) else show_name(name)
        for name in schema.names or range(len(schema.fields))
    ]


def show_count(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def show_score(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else show_number(value)


def show_share(share: float) -> str:
    """In percent, which is 0 or 100 only if it is exactly so."""
    if 1e-12 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"


def show_number(value: float, digits: int = 4) -> str:
    """To so many significant digits, and all those before the point."""
    if 10.0**digits <= abs(value) + 0.5 < 1e15:
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"


def show_value(value: Any, kind: str) -> str:
    """A value of a column of this kind, in full."""
    if kind in ("category", "ordered"):
        return show_level(value)
    if isinstance(value, np.datetime64):
        day, _, clock = str(np.datetime_as_string(value, unit="auto")).partition("T")
        if kind == "instant":
            return f"{day} {clock or '00:00'} UTC"
        return f"{day} {clock}".strip()
    if isinstance(value, np.timedelta64):
        return str(time_of_day(value)) if kind == "time" else _show_duration(value)
    return str(value).removesuffix(".0")


def show_short(value: Any, kind: str) -> str:
    """As `show_value`, with a fraction rounded."""
    if kind == "number" and isinstance(value, float | np.floating):
        return show_number(float(value), 6)
    return show_value(value, kind)


def time_of_day(since_midnight: np.timedelta64) -> dt.time:
    return (dt.datetime.min + since_midnight.astype("m8[us]").item()).time()


def _show_duration(duration: np.timedelta64) -> str:
    seconds, fraction = divmod(abs(duration), np.timedelta64(1, "s"))
    nanos, parts = int(seconds) * NANOS + int(fraction // np.timedelta64(1, "ns")), []
    for unit, length in NANOS_IN.items():
        count, nanos = divmod(nanos, length)
        parts += [f"{count}{_SYMBOLS.get(unit, unit)}"] if count else []
    return "-" * bool(duration < np.timedelta64(0, "s")) + (" ".join(parts) or "0s")


def align(rows: Iterable[Sequence[str]], indent: str = "") -> list[str]:
    """The lines of a table."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths, strict=True))).rstrip() for row in rows]
