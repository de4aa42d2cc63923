"""Plots with a row for each feature: importances and SHAP values."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from scipy.stats import rankdata

from .._bagging.base import Bagged
from .._utils.validation import NONE, at_least, check
from ..explain.colours import BLUE, GREY, ORANGE
from ..explain.interface import fitted
from ..explain.rows import first_values
from ..explain.wording import column_names, show_name, show_number, show_value
from ._canvas import INK, LITERAL, axes, check_output, name_axes, wrap

# Without the palest yellows, which are lost on white.
_LOW_TO_HIGH = ListedColormap(colormaps["plasma"](range(220))).with_extremes(bad=GREY)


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
        if amounts is None:
            raise TypeError(f"plot.importances needs trees, which this {name} does not hold.")
    elif not isinstance(model, Bagged):
        raise TypeError(f"A {name} has no out-of-bag rows. Leave out X and y.")
    elif X is None or y is None:
        raise ValueError("Out-of-bag importances need both the X and y of the fit.")
    else:
        result = model.oob_importances(X, y, sample_weight)
        amounts, errors = result.importances_mean, result.importances_se

    columns, names = _largest(amounts, top), column_names(model._schema_)
    ax = _rows(ax, [names[j] for j in columns])
    spread = None if errors is None else errors[columns]
    ax.barh(range(len(columns)), amounts[columns], 0.7, xerr=spread, color=BLUE, ecolor=INK)
    if errors is None:
        ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
        name_axes(ax, "share of the decrease in impurity", "")
    else:
        name_axes(ax, "rise in out-of-bag loss when shuffled, \u00b1 standard error", "")
    return ax


def shap(
    model: Any, X: Any, *, output: Any = None, top: int | None = 15, ax: Axes | None = None
) -> Axes:
    """Draw SHAP values: a dot for each row and feature or, for a single row, a bar for each.

    A dot's colour is the rank of the row's value. Unordered categories and missing values are grey.

    Parameters
    ----------
    model : a fitted model that has `shap_values`
    X : data frame, array or sparse matrix
        The rows to explain. A few thousand show as much as more would.
    output : default=None
        The class to explain, by default the second of two. For a model with several outputs,
        a position on the last axis of `shap_values`.
    top : int or None, default=15
        How many features to draw, by their mean absolute value.
    ax : Axes, default=None
    """
    check(at_least(1), NONE, top=top)
    position, subject = _choose_output(fitted(model, "plot.shap"), output)
    values = model.shap_values(X)
    if values.ndim == 3:
        values = values[:, :, position]
    elif model._classes_ is not None and position == 0:
        values = -values  # boosting has one score for two classes: the log odds of the second
    columns = _largest(np.abs(values).mean(axis=0), top)
    if len(values) == 1:
        ax = _draw_one_row(ax, model, X, columns, values[0])
    else:
        ax = _draw_swarms(ax, model, X, columns, values)
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    name_axes(ax, f"SHAP value{subject}", "")
    return ax


def _choose_output(model: Any, output: Any) -> tuple[int, str]:
    """A position among the columns of the prediction, and words for it."""
    if model._classes_ is None or model.n_outputs_ > 1:
        n_columns = model.n_outputs_ if model._classes_ is None else sum(model.n_classes_)
        if model._has_trees and model._ensemble_.link == "sorted":  # quantiles of one output
            n_columns = len(model._ensemble_.offset)
        position = 0 if output is None and n_columns == 1 else output
        check_output(position, n_columns)
        return position, f" for output {position}" * (n_columns > 1)
    labels = model.classes_.tolist()
    if output is None and len(labels) <= 2:
        output = labels[-1]
    if output not in labels:
        listed = ", ".join(map(repr, labels[:10])) + ", ..." * (len(labels) > 10)
        raise ValueError(f"output must be the class to explain, one of {listed}. Got {output!r}.")
    return labels.index(output), f" for class {show_name(output)}"


def _largest(amounts: np.ndarray, top: int | None) -> list[int]:
    return np.argsort(-amounts, kind="stable")[:top].tolist()


def _rows(ax: Axes | None, names: list[str]) -> Axes:
    labels = [wrap(name, 34, 2) for name in names]
    pitch = 0.4 if any("\n" in label for label in labels) else 0.3
    ax = axes(ax, (7.5, max(0.9 + pitch * len(labels), 2)))
    ax.set_yticks(range(len(labels)), labels, **LITERAL)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.locator_params(axis="x", nbins=5)
    return ax


def _draw_one_row(
    ax: Axes | None, model: Any, X: Any, columns: list[int], values: np.ndarray
) -> Axes:
    names, labels = column_names(model._schema_), []
    for j, value in zip(columns, first_values(model, X, columns), strict=True):
        if value is None:
            labels.append(f"{names[j]} is missing")
        elif isinstance(value, float | np.floating):
            labels.append(f"{names[j]} = {show_number(float(value), 6)}")
        else:
            labels.append(f"{names[j]} = {show_value(value, model._schema_.fields[j].kind)}")
    ax, amounts = _rows(ax, labels), values[columns]
    ax.use_sticky_edges = False
    ax.barh(range(len(columns)), amounts, 0.7, color=np.where(amounts > 0, ORANGE, BLUE))
    return ax


def _draw_swarms(
    ax: Axes | None, model: Any, X: Any, columns: list[int], values: np.ndarray
) -> Axes:
    names, codes = column_names(model._schema_), model._read(X).dense(columns)
    ax, amounts = _rows(ax, [names[j] for j in columns]), values[:, columns]
    codes[:, np.array(model._schema_.n_levels)[columns] > 0] = np.nan
    ranks = rankdata(codes, "dense", axis=0, nan_policy="omit") - 1
    ranks = ranks / np.nanmax(ranks, axis=0, initial=1)
    # Sorted rows would put the dots of one colour on top.
    order = np.random.default_rng(0).permutation(len(amounts))
    amounts, ranks = amounts[order], ranks[order]
    bins = np.digitize(amounts, np.linspace(amounts.min(), amounts.max(), 100))
    heights = np.column_stack([row + _swarm(column) for row, column in enumerate(bins.T)])
    ax.scatter(
        amounts.ravel(),
        heights.ravel(),
        s=9,
        c=_LOW_TO_HIGH(ranks.ravel()),
        linewidths=0,
        rasterized=amounts.size > 5000,
    )
    scale = ScalarMappable(Normalize(0, 1), _LOW_TO_HIGH)
    bar = ax.figure.colorbar(scale, ax=ax, aspect=30)
    bar.set_label("feature value", labelpad=-18)
    bar.set_ticks([0, 1], labels=["low", "high"])
    return ax


def _swarm(bins: np.ndarray) -> np.ndarray:
    """Offsets that stack the dots of each bin outwards, on alternate sides."""
    order = np.argsort(bins, kind="stable")
    turns = np.empty(len(bins), int)
    turns[order] = np.arange(len(bins)) - np.searchsorted(bins[order], bins[order])
    return 0.8 * ((turns + 1) // 2) * (-1) ** turns / max(turns.max() + 1, 8)
