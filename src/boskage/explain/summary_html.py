"""The summary of a fitted model as HTML, for notebooks and reports."""

from typing import Any

from .colours import SKY_BLUE
from .columns import column_table
from .markup import Markup, table, tag
from .summary import TOP_HEADING, column_note, facts, top_features
from .wording import show_share

_MANY_COLUMNS = 200
# Text keeps the colours of the page, so that it suits any theme.
STYLE = Markup(
    ".boskage table{border-collapse:collapse;margin:.4em 0 .8em;width:auto;table-layout:auto}"
    ".boskage th,.boskage td{text-align:left;vertical-align:top;padding:.25em 1.2em .25em 0;"
    "border-bottom:1px solid #8884;overflow-wrap:break-word;max-width:32em}"
    ".boskage th[scope=row]{font-weight:normal}"
    ".boskage summary{cursor:pointer;display:list-item;font-weight:bold}"
)


def notebook_summary(model: Any) -> Markup:
    parts = [tag("style", STYLE), table(facts(model).items())]
    for title, (headings, *cells) in model._report().tables.items():
        parts.append(tag("details", tag("summary", title), table(cells, headings)))
    if top := top_features(model):
        rows = [(name, show_share(share), _bar(share / top[0][1])) for name, share in top]
        parts.append(tag("details", tag("summary", TOP_HEADING), table(rows), open=""))
    heading = tag("summary", f"Columns ({model.n_features_in_:,})")
    parts.append(tag("details", heading, columns(model)))
    # The other classes keep a notebook's MathJax from reading "$" in a name as mathematics.
    return tag("div", *parts, class_="boskage tex2jax_ignore mathjax_ignore")


def columns(model: Any) -> Markup:
    parts = [tag("p", note)] if (note := column_note(model)) else []
    if model._has_trees:
        heading, *rows = column_table(model._schema_, _MANY_COLUMNS)
        parts.insert(0, table(rows, heading))
    return tag("div", *parts)


def _bar(length: float) -> Markup:
    style = f"width:{10 * length:.2f}em;height:.8em;margin-top:.3em;background:{SKY_BLUE}"
    return tag("div", style=style)
