"""The page as a whole."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import plot
from .._utils.validation import check, instance
from ..explain import summary_html
from ..explain.interface import fitted
from ..explain.markup import Markup, table, tag
from ..explain.summary import facts
from ..plot._outputs import choose_output
from . import features, performance
from .evaluation import evaluate
from .pictures import figure, page_style

# The page can run no script and fetch nothing.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = Markup(
    "body{font:15px/1.45 system-ui,sans-serif;color:#222;background:#fff;max-width:66em;"
    "margin:2em auto;padding:0 1em;overflow-wrap:break-word}"
    "h2{margin-top:1.6em;border-bottom:2px solid #ddd;break-after:avoid}"
    "section{overflow-x:auto}figure{margin:1em 0;break-inside:avoid}img{max-width:100%}"
    "figcaption{color:#555;font-size:.9em}"
    ".grid{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(24em,100%),1fr));"
    "gap:0 2em}"
    ".caution{background:#fff4dc;border-left:4px solid #e69f00;padding:.6em .9em}"
)


@dataclass(frozen=True)
class Report:
    """A page about a model, which a notebook shows and `save` writes.

    Attributes
    ----------
    html : str
    scores : dict from name to float
        Empty if the rows allow no fair score.
    scored_on : "held-out", "out-of-bag", "out-of-fold" or None
    """

    html: str = field(repr=False)
    scores: dict[str, float]
    scored_on: str | None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file, which needs no other to be shown."""
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        style = "width:100%;height:48em;border:0"
        return str(tag("iframe", srcdoc=self.html, sandbox="", style=style, title="Report"))


def report(
    model: Any,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    output: Any = None,
    title: str | None = None,
) -> Report:
    """One HTML page of scores, calibration or residuals, importances, effects and columns.

    Parameters
    ----------
    model : a fitted boskage model
    X, y : default y=None
        Held-out rows. The training rows are recognised, and get out-of-bag or out-of-fold scores
        if the model has any, or else none. Without y there are no scores.
    sample_weight : array-like of shape (n_samples,), default=None
        The weights of the rows in the scores and the calibration.
    output : default=None
        The class to explain, by default the last. For a model with several outputs or quantiles,
        a position on the last axis of `shap_values`, by default 0.
    title : str, default=None
        The page's heading, by default the name of the model's class.

    Returns
    -------
    report : Report
        A notebook shows it, and `save(path)` writes it. It has `html`, `scores` and `scored_on`.
    """
    title = type(fitted(model, "report")).__name__ if title is None else title
    check(instance("a string", str), title=title)
    if y is None and sample_weight is not None:
        raise ValueError("sample_weight weights the scores, which need y.")
    has_classes = model._classes_ is not None and model.n_outputs_ == 1
    if output is None:
        output = model.classes_.tolist()[-1] if has_classes else 0
    position = choose_output(model, output)[0]
    model._read(X)  # so that a wrong table is refused whatever the page holds
    found, data = evaluate(model, X, y, sample_weight), (X, y, sample_weight)

    with page_style():
        if not found.kind:
            scores: dict[str, float] = {}
            scored: list[Markup] = []
        elif not performance.has_usual_scores(model):
            scores, scored = performance.own_score(model, found, data)
        elif model._classes_ is not None:
            scores, scored = performance.of_classes(found, model._classes_, position)
        else:
            scores, scored = performance.of_numbers(found, position)
        notes = [tag("p", found.note, class_="" if found.kind or y is None else "caution")]
        notes += [tag("p", found.caution, class_="caution")] if found.caution else []
        sections = [
            [tag("h1", title), tag("p", tag("code", repr(model))), table(facts(model).items())],
            [tag("h2", "Scores"), *notes, *scored, *_rounds(model)],
            features.sections(model, X, output, data if found.kind == "out-of-bag" else None),
            [tag("h2", "How each column was read"), summary_html.columns(model)],
            *(
                [tag("h2", heading), table(cells, names)]
                for heading, (names, *cells) in model._report().tables.items()
            ),
        ]
    return Report(_page(title, sections), scores, found.kind)


def _rounds(model: Any) -> list[Markup]:
    recorded = model._report()
    if "validation" not in recorded.losses | recorded.scores:
        return []
    caption = "The fit by round. The validation rows are those that the fit held out or was given."
    return [figure(plot.learning_curve(model), caption)]


def _page(title: str, sections: list[list[Markup]]) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", **{"http-equiv": "Content-Security-Policy"}, content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", _STYLE, summary_html.STYLE),
    )
    body = tag("body", *(tag("section", *parts) for parts in sections), class_="boskage")
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n"
