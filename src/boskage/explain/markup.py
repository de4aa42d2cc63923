"""HTML in which text stays text: whatever is not `Markup` is escaped."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

_VOID = "img", "meta"


class Markup(str):
    """Finished HTML."""


def tag(name: str, /, *children: Any, **attributes: str) -> Markup:
    """An element. A final underscore is dropped from the name of an attribute, as in `class_`."""
    pairs = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    if name in _VOID:
        return Markup(f"<{name}{pairs}>")
    inner = "".join(c if isinstance(c, Markup) else escape(str(c)) for c in children)
    return Markup(f"<{name}{pairs}>{inner}</{name}>")


def table(rows: Iterable[Sequence[Any]], heading: Sequence[str] = ()) -> Markup:
    """Each row is named by its first cell."""
    head = [tag("tr", *(tag("th", cell, scope="col") for cell in heading))] if heading else []
    body = (
        tag("tr", tag("th", first, scope="row"), *(tag("td", cell) for cell in others))
        for first, *others in rows
    )
    return tag("table", *head, *body)
