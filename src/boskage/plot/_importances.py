"""The importance of each feature, as bars."""

from typing import Any

from matplotlib.axes import Axes

from .._bagging.base import Bagged
from .._utils.validation import NONE, at_least, check
from ..explain.interface import fitted
from ..explain.wording import column_names
from ._canvas import largest, name_axes, named_rows
from ._theme import Theme


def importances(
    model: Any,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    *,
    top: int | None = 15,
    ax: Axes | None = None,
) -> Axes:
    """Draw the most important features as bars.

    Parameters
    ----------
    model : a fitted model of trees
    X, y, sample_weight : default=None
        A forest's training data again, to draw `oob_importances` with their standard errors.
        Without them the bars are shares of the decrease in impurity, which favour features with
        many values.
    top : int or None, default=15
        How many features to draw.
    ax : Axes, default=None
    """
    name = type(fitted(model, "plot.importances")).__name__
    check(at_least(1), NONE, top=top)
    if X is None and y is None and sample_weight is None:
        amounts, errors = model._importances(), None
        if amounts is None and model._has_trees:
            raise TypeError(f"This {name} splits at random, so it has no importances to draw.")
        if amounts is None:
            raise TypeError(f"plot.importances needs trees, which this {name} does not hold.")
    elif not isinstance(model, Bagged):
        raise TypeError(f"This {name} has no out-of-bag rows. Leave out X and y.")
    elif X is None or y is None:
        raise ValueError("Out-of-bag importances need both the X and y of the fit.")
    else:
        result = model.oob_importances(X, y, sample_weight)
        amounts, errors = result.importances_mean, result.importances_se

    columns, names = largest(amounts, top), column_names(model._schema_)
    ax = named_rows(ax, [names[j] for j in columns])
    theme, spread = Theme.of(ax), None if errors is None else errors[columns]
    rows = range(len(columns))
    ax.barh(rows, amounts[columns], 0.7, xerr=spread, color=theme.blue, ecolor=theme.text)
    if errors is None:
        ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
        name_axes(ax, "share of the decrease in impurity", "")
    else:
        change = f"fall in {model._score_name}" if model._score_name else "rise in loss"
        name_axes(ax, f"out-of-bag {change} when shuffled, \u00b1 standard error", "")
    return ax
