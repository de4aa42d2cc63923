"""The sections on which columns matter, and how."""

from typing import Any, cast

import numpy as np
from matplotlib.figure import Figure

from .. import plot
from .._table.sources import open_table, take_rows
from ..explain.markup import Markup, tag
from ..explain.wording import column_names, show_count
from ..plot._canvas import axes, largest
from ..plot._outputs import choose_output
from ..plot._shap import draw_swarms, select
from .pictures import SMALL, figure, sample

_TOP, _EFFECTS = 12, 6
_FEWEST_ROWS, _MOST_ROWS = 64, 1000
_LEVEL_HEIGHT = 0.23  # inches
_SHAP_STEPS = 10**9  # rows times nodes: a few seconds


def sections(model: Any, X: Any, output: Any, out_of_bag: tuple[Any, ...] | None) -> list[Markup]:
    """`out_of_bag` is a forest's training data, if that is what was given."""
    parts = [tag("h2", "Importance")]
    bars = [] if model._importances() is None else [_bars(model, out_of_bag)]
    if not hasattr(model, "expected_value_"):
        note = "There are no SHAP values or effects, as this model does not predict a sum of trees."
        return [*parts, *bars, tag("p", note)]

    n_nodes = sum(tree.node_count for tree in model._ensemble_.trees)
    n_rows = open_table(X).shape[0]
    size = int(np.clip(_SHAP_STEPS // n_nodes, _FEWEST_ROWS, _MOST_ROWS))
    few = take_rows(X, sample(n_rows, size)) if n_rows > size else X
    position, subject = choose_output(model, output)
    values = select(model, model.shap_values(few), position)
    caption = (
        f"SHAP values of {show_count(len(values), 'row')}. Each dot shows how far a feature moved "
        "one row's prediction."
    )
    swarms = draw_swarms(model, model._read(few), values, subject, _TOP, None)
    parts += [figure(swarms, caption), *bars]

    many = take_rows(X, sample(n_rows, _MOST_ROWS)) if n_rows > _MOST_ROWS else X
    amounts, names = np.abs(values).mean(axis=0), column_names(model._schema_)
    effects = []
    for j in (j for j in largest(amounts, _EFFECTS) if amounts[j]):
        feature = model._schema_.names[j] if model._schema_.names else j
        ax = plot.partial_dependence(model, many, [feature], output=output, ax=axes(None, SMALL))
        height = max(SMALL[1], _LEVEL_HEIGHT * len(ax.get_yticks()))
        cast(Figure, ax.figure).set_figheight(height)
        effects.append(figure(ax, f"Partial dependence on {names[j]}", shows_caption=False))
    note = (
        f"Partial dependence: the mean prediction for {show_count(min(n_rows, _MOST_ROWS), 'row')} "
        "as one feature is set to each of its values. It describes the model, not what would "
        "happen if the feature changed."
    )
    if effects:
        parts += [tag("h2", "Effects"), tag("p", note), tag("div", *effects, class_="grid")]
    return parts


def _bars(model: Any, out_of_bag: tuple[Any, ...] | None) -> Markup:
    if out_of_bag and hasattr(model, "expected_value_"):
        caption = "Permutation importance: how much worse the trees predict without a feature."
        return figure(plot.importances(model, *out_of_bag, top=_TOP), caption)
    caption = "What the splits gained on the training rows. This favours features of many values."
    return figure(plot.importances(model, top=_TOP), caption)
