"""How each column was read, and what it held at fit."""

from collections import Counter
from typing import Any

import numpy as np

from .._table import Field, Schema
from .._table.statistics import SAMPLE_ROWS, Statistics
from .thresholds import decode_value
from .wording import column_names, show_count, show_level, show_levels, show_share, show_short

_MANY_COLUMNS = 50  # beyond which the columns of numbers and booleans are only counted
_FEW_LEVELS = 8
_KINDS = {
    "number": "number",
    "datetime": "date or time",
    "instant": "time with a zone, compared in UTC",
    "duration": "duration",
    "time": "time of day",
    "empty": "ignored, as all its values were missing",
}


def column_table(schema: Schema, many: int = _MANY_COLUMNS) -> list[list[str]]:
    """A heading, and then a row for each column. Of `many`, the plain ones are only counted."""
    found, names = schema.statistics, column_names(schema)
    heading = ["column", "read as", *(["missing", "range or commonest levels"] if found else [])]
    readings = [_reading(field, lists_levels=not found) for field in schema.fields]
    counts = Counter(r for r in readings if r in ("number", "boolean") and len(names) > many)
    rows = [
        [names[j], reading, *(_contents(schema.fields[j], found, j) if found else [])]
        for j, reading in enumerate(readings)
        if reading not in counts
    ]
    noun, blanks = "other" if rows else "column", [""] * (len(heading) - 2)
    rows += [[show_count(count, noun), reading, *blanks] for reading, count in counts.items()]
    return [heading, *rows]


def sample_note(schema: Schema) -> str:
    if not schema.statistics or schema.statistics.n_rows <= SAMPLE_ROWS:
        return ""
    n_rows = schema.statistics.n_rows
    return f"Shares and ranges are from a sample of {SAMPLE_ROWS:,} of the {n_rows:,} rows."


def _reading(field: Field, lists_levels: bool) -> str:
    if field.boolean:
        return "boolean"
    if field.text_format:
        return f"{_KINDS[field.kind]}, read from text as {field.text_format}"
    if not field.levels:
        return _KINDS[field.kind]
    words = f"{field.kind}, {show_count(len(field.levels), 'level')}"
    if field.kind == "ordered":
        return f"{words}: {show_levels(field.levels, _FEW_LEVELS, ' < ')}"
    return f"{words}: {show_levels(field.levels, _FEW_LEVELS)}" if lists_levels else words


def _contents(field: Field, found: Statistics, j: int) -> list[str]:
    # The sample may have met no missing value, or nothing else.
    share = found.missing[j]
    if field.kind != "empty" and found.had_missing[j]:
        share = np.clip(share, 1 / SAMPLE_ROWS, 1 - 1 / SAMPLE_ROWS)
    levels: tuple[Any, ...] = (False, True) if field.boolean else field.levels
    if levels:
        pairs = zip(found.commonest[j], found.shares[j], strict=True)
        values = ", ".join(f"{show_level(levels[k])} {show_share(s)}" for k, s in pairs if s)
    elif np.isnan(found.low[j]):
        values = ""
    else:
        ends = (decode_value(field, float(end[j])) for end in (found.low, found.high))
        values = " to ".join(show_short(end, field.kind) for end in ends)
    return [show_share(share), values]
