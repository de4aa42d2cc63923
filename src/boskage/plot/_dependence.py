"""Partial dependence on one or two columns, as curves, dots or a heat map."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from .._table import Schema, Table
from .._utils.validation import at_least, check, one_of
from ..explain import dependence
from ..explain.colours import GREY, PALETTE
from ..explain.grid import GridAxis, make_grid
from ..explain.interface import fitted
from ..explain.wording import column_names, show_name
from ._canvas import (
    LITERAL,
    GroupedDigits,
    axes,
    largest,
    name_axes,
    named_rows,
    side_legend,
    wrap,
)
from ._outputs import choose_output, prediction_name
from ._scale import Scale, levels_of
from ._theme import Theme

_MAX_LEVELS = 20
# For the curves of levels, which often coincide. More levels make a heat map.
_DASHES = "-", "--", ":", "-.", (0, (1, 3)), (2, (2, 5))
_MAX_MARKED = 25  # points of a curve


def partial_dependence(
    model: Any,
    X: Any,
    features: Any,
    *,
    output: Any = None,
    kind: str = "average",
    subsample: int = 50,
    sample_weight: Any = None,
    response_method: str = "auto",
    percentiles: tuple[float, float] = (0.05, 0.95),
    grid_resolution: int | None = None,
    custom_values: dict[Any, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how the mean prediction for the rows of X changes with one or two columns.

    Numbers and times give a curve, above ticks at their deciles. A category gives a dot for each of
    its 20 commonest levels. Two columns give a heat map, or curves if one has a few levels.

    Parameters
    ----------
    model : a fitted model that has `partial_dependence`
    X : data frame, array or sparse matrix
    features : a column's name or position, or a list of one or two
    output : default=None
        As for `shap`.
    kind : "average", "individual" or "both", default="average"
        Whether to draw the mean, the predictions of single rows, or both. Two columns need
        the mean.
    subsample : int, default=50
        How many single rows to draw.
    sample_weight, response_method, percentiles, custom_values
        As for the model's `partial_dependence`.
    grid_resolution : int, default=None
        By default 100 for one column, and 40 for two.
    ax : Axes, default=None
    """
    position, subject = choose_output(fitted(model, "plot.partial_dependence"), output)
    check(one_of("average", "individual", "both"), kind=kind)
    check(at_least(1), subsample=subsample)
    schema, table = model._schema_, model._read(X)
    if grid_resolution is None:
        grid_resolution = 40 if np.size(features) == 2 else 100
    grid = make_grid(schema, table, features, percentiles, grid_resolution, custom_values)
    if len(grid) == 2 and kind != "average":
        raise ValueError(f"kind must be 'average' for two features. Got {kind!r}.")
    custom = schema.find(custom_values, "custom_values")
    columns = [_Column.of(schema, table, axis, axis.column in custom) for axis in grid]
    is_score = response_method == "decision_function"

    def responses(rows: Table, weights: Any, kind: str) -> np.ndarray:
        grid = [column.grid for column in columns]
        values = dependence.partial_dependence(model, rows, grid, weights, response_method, kind)
        if position == 0 and model._classes_ is not None and model.n_classes_ == 2:
            return -values[kind][0] if is_score else 1 - values[kind][0]
        return values[kind][position if len(values[kind]) > 1 else 0]

    mean = None if kind == "individual" else responses(table, sample_weight, "average")
    curves = np.empty((0, len(columns[0].grid.codes)))
    if kind != "average":
        rows = np.random.default_rng(0).permutation(table.n_rows)[:subsample]
        curves = responses(table.take(rows), None, "individual")
    measure = "mean " * (kind == "average") + ("score" if is_score else prediction_name(model))
    if mean is not None and len(columns) == 2:
        return _draw_pair(ax, columns, mean, measure + subject)
    draw = _draw_levels if columns[0].scale.levels else _draw_curve
    return draw(ax, columns[0], mean, curves, measure + subject)


@dataclass(frozen=True)
class _Column:
    grid: GridAxis
    scale: Scale
    codes: np.ndarray  # of the rows of X

    @classmethod
    def of(cls, schema: Schema, table: Table, grid: GridAxis, is_custom: bool) -> Self:
        name, field = column_names(schema)[grid.column], schema.fields[grid.column]
        codes = table.dense(grid.column)
        kept = np.argsort(grid.codes, kind="stable")
        if not levels_of(field):
            kept = kept[~np.isinf(grid.codes[kept])]
            if not len(kept):
                raise ValueError(f"Column {schema.label(grid.column)} has no finite value to draw.")
        elif len(kept) > _MAX_LEVELS and not is_custom:
            name += f" ({_MAX_LEVELS} commonest of {len(kept):,})"
            kept = np.sort(largest(np.unique(codes, return_counts=True)[1], _MAX_LEVELS))
        grid = replace(grid, values=grid.values[kept], codes=grid.codes[kept])
        return cls(grid, Scale.of(name, field, grid.codes[~np.isnan(grid.codes)]), codes)

    @property
    def missing(self) -> np.ndarray:
        return np.isnan(self.grid.codes)

    @property
    def names(self) -> list[str]:
        pairs = zip(self.grid.values, self.missing, strict=True)
        return ["(missing)" if is_missing else show_name(value) for value, is_missing in pairs]

    def order(self, amounts: np.ndarray) -> np.ndarray:
        """Levels that have no order of their own go from the largest amount to the least."""
        is_unordered = self.scale.field.kind == "category"
        return np.argsort(-amounts, kind="stable") if is_unordered else np.arange(len(amounts))

    def mark_deciles(self, ax: Axes) -> None:
        if len(finite := self.codes[np.isfinite(self.codes)]):
            deciles = np.quantile(finite, np.arange(1, 10) / 10, method="nearest")
            low, high = self.scale.ends
            places = self.scale.place(deciles[(low <= deciles) & (deciles <= high)])
            ax.vlines(places, 0, 0.025, GREY, transform=ax.get_xaxis_transform(), linewidth=1)


def _draw_curve(
    ax: Axes | None, column: _Column, mean: np.ndarray | None, curves: np.ndarray, measure: str
) -> Axes:
    ax = axes(ax)
    xs, blue = column.scale.lay_out(ax.xaxis, column.grid.codes), Theme.of(ax).blue
    for curve in curves:
        _line(ax, column, xs, curve, color=GREY, linewidth=0.6, alpha=0.45, markersize=2)
    if mean is not None:
        _line(ax, column, xs, mean, color=blue, linewidth=2.2, markersize=5)
    column.mark_deciles(ax)
    name_axes(ax, column.scale.label, measure)
    return ax


def _line(ax: Axes, column: _Column, xs: np.ndarray, ys: np.ndarray, **style: Any) -> Any:
    """The missing value is a dot apart."""
    missing = column.missing
    marker = "o" if len(xs) <= _MAX_MARKED else ""
    if missing.any():
        ax.plot(xs[missing], ys[missing], marker="o", **style)[0].set_linestyle("")
    return ax.plot(xs[~missing], ys[~missing], marker=marker, **style)[0]


def _draw_levels(
    ax: Axes | None, column: _Column, mean: np.ndarray | None, curves: np.ndarray, measure: str
) -> Axes:
    order = column.order(curves.mean(axis=0) if mean is None else mean)
    names, codes = column.names, column.grid.codes
    counts = [np.isclose(column.codes, code, 0, 0, equal_nan=True).sum() for code in codes]
    ax = named_rows(ax, [f"{wrap(names[k], 26, 1)} ({counts[k]:,})" for k in order], 0.28)
    rows = np.arange(len(order))
    ax.grid(axis="y", color=GREY, alpha=0.3, linewidth=0.6)
    if len(curves):
        heights = rows + np.linspace(-0.25, 0.25, len(curves))[:, None] * (len(curves) > 1)
        ax.scatter(curves[:, order], heights, 9, GREY, alpha=0.6, linewidths=0)
    if mean is not None:
        ax.plot(mean[order], rows, "o", color=Theme.of(ax).blue, markersize=7)
    name_axes(ax, measure, column.scale.label)
    return ax


def _draw_pair(ax: Axes | None, columns: list[_Column], mean: np.ndarray, measure: str) -> Axes:
    """The column with more levels goes on the vertical axis, where their names have room."""
    across, down = columns
    if len(across.scale.levels) > len(down.scale.levels):
        across, down, mean = down, across, mean.T
    if across.scale.levels or not down.scale.levels or mean.shape[1] > len(_DASHES):
        return _draw_heat_map(axes(ax, (7, 5)), across, down, mean, measure)
    ax = axes(ax, (7.4, 4.2))
    xs, order = across.scale.lay_out(ax.xaxis, across.grid.codes), down.order(mean.mean(axis=0))
    blue = Theme.of(ax).blue
    colours = [blue, *(colour for colour in PALETTE[1:] if colour != blue)]
    lines = [
        _line(ax, across, xs, mean[:, k], color=colour, linestyle=dash, linewidth=2, markersize=4)
        for k, colour, dash in zip(order, colours, _DASHES, strict=False)
    ]
    across.mark_deciles(ax)
    side_legend(ax, lines, [down.names[k] for k in order], down.scale.label)
    name_axes(ax, across.scale.label, measure)
    return ax


def _draw_heat_map(
    ax: Axes, across: _Column, down: _Column, mean: np.ndarray, measure: str
) -> Axes:
    columns, rows = across.order(mean.mean(axis=1)), down.order(mean.mean(axis=0))
    xs, ys = _cell_edges(ax.xaxis, across, columns), _cell_edges(ax.yaxis, down, rows)
    theme = Theme.of(ax)
    cells = ax.pcolormesh(xs, ys, mean[np.ix_(columns, rows)].T, cmap=theme.low_to_high)
    cells.set_rasterized(True)  # or a vector format shows seams between the cells
    for column, edges, line in (across, xs, ax.axvline), (down, ys, ax.axhline):
        if column.missing.any() and not column.scale.levels:
            line(edges[-2], color=theme.background, linewidth=3)
    if down.scale.levels:
        ax.invert_yaxis()
    bar = ax.figure.colorbar(cells, ax=ax, aspect=35, format=GroupedDigits())
    bar.set_label(wrap(measure, 50, 2), **LITERAL)
    bar.ax.spines["outline"].set_visible(False)
    name_axes(ax, across.scale.label, down.scale.label)
    return ax


def _cell_edges(axis: Axis, column: _Column, order: np.ndarray) -> np.ndarray:
    """Mark the axis, and give each value of the grid the space that is nearest to it."""
    if column.scale.levels:
        replace(column.scale, levels=tuple(column.names[k] for k in order)).mark(axis)
        return np.arange(len(order) + 1) - 0.5
    places = column.scale.lay_out(axis, column.grid.codes)
    present, (start, end) = places[~column.missing], column.scale.place(column.scale.ends)
    band = np.linspace(end, axis.get_view_interval()[1], column.missing.sum() + 1)
    return np.r_[[start][: len(present)], (present[1:] + present[:-1]) / 2, band]
