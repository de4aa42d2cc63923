"""SHAP values: of many rows and features, of one row, and against one feature's values."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from scipy.stats import rankdata

from .._model.links import apply_link
from .._table import Field, Table
from .._utils.validation import NONE, at_least, check
from ..explain.colours import GREEN, GREY, PINK, VERMILION
from ..explain.interface import fitted
from ..explain.rows import as_table, first_values
from ..explain.wording import column_names, show_count, show_name, show_number, show_short
from ._canvas import LITERAL, axes, largest, name_axes, named_rows, side_legend, wrap
from ._labels import SpreadLabel
from ._outputs import choose_output, prediction_name, raw_name
from ._scale import Scale, levels_of
from ._theme import Theme

_MAX_LEVELS = 20  # rows of a dependence plot
_MISSING = "(missing)"


def shap(
    model: Any, X: Any, *, output: Any = None, top: int | None = 15, ax: Axes | None = None
) -> Axes:
    """Draw SHAP values, as a dot for each row and feature. A single row gets a `waterfall`.

    A dot's colour is the rank of the row's value, or grey if that is missing. Of a category, the
    levels that move predictions most have colours and names, and the others are grey.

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
    position, subject = choose_output(fitted(model, "plot.shap"), output)
    table = model._read(X)
    if table.n_rows == 1:
        return waterfall(model, X, output=output, top=top, ax=ax)
    values = select(model, model.shap_values(X), position)
    return draw_swarms(model, table, values, subject, top, ax)


def draw_swarms(
    model: Any, table: Table, values: np.ndarray, subject: str, top: int | None, ax: Axes | None
) -> Axes:
    columns, names = largest(np.abs(values).mean(axis=0), top), column_names(model._schema_)
    fields = [model._schema_.fields[j] for j in columns]
    has_levels = [field.kind == "category" for field in fields]
    ax = named_rows(ax, [names[j] for j in columns], 0.45 if any(has_levels) else 0.3)
    theme, order = Theme.of(ax), _shuffled(table.n_rows)
    values, codes = values[:, columns][order], table.dense(columns)[order]

    bins, height = _bins(values), 0.5 if any(has_levels) else 0.8
    backing = {"facecolor": theme.background, "linewidth": 0, "pad": 0}
    for row, field in enumerate(fields):
        if has_levels[row]:
            colours, key = _level_colours(field, codes[:, row], np.abs(values[:, row]), theme)
            labels: list[SpreadLabel] = []
            for colour, level in key.items():
                x, words = np.median(values[colours == colour, row]), wrap(level, 24, 1)
                style = {"color": colour, "size": 8.5, "bbox": backing}
                ax.add_artist(SpreadLabel(x, row - 0.27, words, labels, **style))
        else:
            colours = theme.low_to_high(_ranks(codes[:, row]))
        _dots(ax, values[:, row], row + height * _swarm(bins[:, row]), colours)
        if any(has_levels):  # so that a level's name is not taken for the row above
            ax.axhline(row + 0.33, color=theme.tint(GREY, 0.3), linewidth=0.6, zorder=0)
    ax.set_ylim(len(columns) - 0.66, -0.7)
    if not all(has_levels):
        _rank_bar(ax, theme, "feature value", codes[:, np.logical_not(has_levels)])
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    name_axes(ax, _measure(model, subject), "")
    return ax


def waterfall(
    model: Any, row: Any, *, output: Any = None, top: int | None = 10, ax: Axes | None = None
) -> Axes:
    """Draw how one row's SHAP values lead from the base value to its prediction.

    Parameters
    ----------
    model : a fitted model that has `shap_values`
    row : dict, series, record, list, or a table of one row
    output : default=None
        As for `shap`.
    top : int or None, default=10
        How many features to draw, by their absolute value. The others share one bar.
    ax : Axes, default=None
    """
    check(at_least(1), NONE, top=top)
    position, subject = choose_output(fitted(model, "plot.waterfall"), output)
    X = as_table(model, row)
    every = model.shap_values(X)
    values, bases = select(model, every, position)[0], np.atleast_1d(model.expected_value_)
    base = select(model, bases.reshape(1, 1, *every.shape[2:]), position).item()
    columns = largest(np.abs(values), top)
    labels, steps = _row_labels(model, X, columns), values[columns]
    if n_others := len(values) - len(columns):
        labels.append(show_count(n_others, "other feature"))
        steps = np.append(steps, np.delete(values, columns).sum())
    ends = base + steps[::-1].cumsum()[::-1]  # from the bottom up

    ax = named_rows(ax, labels, 0.32, spare=1.6)
    theme, n, rows = Theme.of(ax), len(steps), np.arange(len(steps))
    colours = np.where(steps > 0, VERMILION, theme.blue)
    ax.use_sticky_edges = False
    ax.barh(rows, steps, 0.66, left=ends - steps, color=colours)
    ax.vlines(ends[1:], rows[1:] - 0.67, rows[1:] - 0.33, GREY, linewidth=0.8)
    span = np.ptp([base, *ends])
    show = _fixed_point(span)
    for k, step in enumerate(steps):
        at = max(ends[k], ends[k] - step), k
        size = show(abs(step))
        words = size if size == show(0) else f"{'-' if step < 0 else '+'}{size}"
        _note(ax, words, at, (4, 0), va="center", color=colours[k], size="small")

    link, raws = model._ensemble_.link, np.array([bases, bases + every[0].sum(axis=0)])
    linked = apply_link(link, raws, model._ensemble_.weights)[:, position]
    marks = [("base value", base, n - 0.67, n), ("this row", ends[0], -0.33, -1)]
    for (name, x, start, end), value in zip(marks, linked, strict=True):
        words = f"{name}: {show(x)}"
        if raw_name(model) != prediction_name(model):
            words += f" ({prediction_name(model)} {show_number(value, 3)})"
        ax.vlines(x, start, end, theme.text, linewidth=1)
        is_right = x > min(base, *ends) + span / 2
        style = {"ha": "right" if is_right else "left", "va": "center", "color": theme.text}
        _note(ax, words, (x, end), (-4 if is_right else 4, 0), weight="bold", **style)
    ax.set_ylim(n + 0.5, -1.5)
    ax.set_xlim(min(base, *ends) - 0.04 * (span or 1), max(base, *ends) + 0.18 * (span or 1))
    lacks_offset = model._also_needs() == "offset"
    name_axes(ax, raw_name(model) + subject + ", without the offset" * lacks_offset, "")
    return ax


def shap_dependence(
    model: Any,
    X: Any,
    feature: Any,
    *,
    color: Any = None,
    output: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one feature's SHAP value against its own value, as a dot for each row.

    A category has a row of dots for each of its 20 commonest levels. Missing values are set apart.

    Parameters
    ----------
    model : a fitted model that has `shap_values`
    X : data frame, array or sparse matrix
    feature : a column's name or position
    color : a column's name or position, default=None
        A second feature by which to colour the dots, to show how the two interact.
    output : default=None
        As for `shap`.
    ax : Axes, default=None
    """
    position, subject = choose_output(fitted(model, "plot.shap_dependence"), output)
    schema, table = model._schema_, model._read(X)
    [column], names = schema.find([feature], "feature"), column_names(schema)
    others = [] if color is None else schema.find([color], "color")
    order = _shuffled(table.n_rows)
    values = select(model, model.shap_values(X), position)[order, column]
    codes, field = table.dense([column, *others])[order], schema.fields[column]

    if levels_of(field):
        ax, xs, ys = _place_by_level(ax, field, codes[:, 0], values)
        ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
        name_axes(ax, _measure(model, subject), names[column])
    else:
        ax = axes(ax)
        scale = Scale.of(names[column], field, codes[np.isfinite(codes[:, 0]), 0])
        xs, ys = scale.lay_out(ax.xaxis, codes[:, 0], jitter=0.3), values
        ax.axhline(0, color=GREY, linewidth=0.8, zorder=0)
        name_axes(ax, scale.label, _measure(model, subject))
    theme = Theme.of(ax)
    colours: Any = theme.blue
    if others and levels_of(other := schema.fields[others[0]]):
        colours, key = _level_colours(other, codes[:, 1], np.ones(len(codes)), theme)
        key |= {GREY: "others"} if GREY in colours else {}
        handles = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in key]
        side_legend(ax, handles, list(key.values()), names[others[0]])
    elif others:
        colours = theme.low_to_high(_ranks(codes[:, 1]))
        _rank_bar(ax, theme, names[others[0]], codes[:, 1])
    _dots(ax, xs, ys, colours, alpha=0.8 if others else 0.5)
    return ax


def select(model: Any, values: np.ndarray, position: int) -> np.ndarray:
    """[row, feature], for one column of the prediction."""
    if values.ndim == 3:
        return values[:, :, position]
    # Boosting has one score for two classes: the log-odds of the second.
    return -values if model._classes_ is not None and position == 0 else values


def _measure(model: Any, subject: str) -> str:
    unit = raw_name(model)
    return f"SHAP value{subject}" + f" ({unit})" * (unit != "prediction")


def _row_labels(model: Any, X: Any, columns: list[int]) -> list[str]:
    names, fields = column_names(model._schema_), model._schema_.fields
    return [
        f"{names[j]} " + ("is missing" if x is None else f"= {show_short(x, fields[j].kind)}")
        for j, x in zip(columns, first_values(model, X, columns), strict=True)
    ]


def _fixed_point(span: float) -> Any:
    """A way to write numbers with about three digits of this span."""
    places = max(2 - int(np.floor(np.log10(span or 1))), 0)
    return (lambda x: f"{x:z,.{places}f}") if places < 7 and span < 1e12 else show_number


def _note(ax: Axes, words: str, at: Any, shift: tuple[int, int], **style: Any) -> None:
    ax.annotate(words, at, shift, textcoords="offset points", **style, **LITERAL)


def _shuffled(n_rows: int) -> np.ndarray:
    """Sorted rows would put the dots of one colour on top."""
    return np.random.default_rng(0).permutation(n_rows)


def _dots(ax: Axes, xs: np.ndarray, ys: np.ndarray, colours: Any, alpha: float = 1) -> None:
    size = float(np.clip(3000 / len(xs), 8, 20))
    ax.scatter(xs, ys, size, colours, alpha=alpha, linewidths=0, rasterized=len(xs) > 500)


def _ranks(codes: np.ndarray) -> np.ndarray:
    """From 0 to 1."""
    ranks = rankdata(codes, "dense", nan_policy="omit") - 1
    return ranks / np.nanmax(ranks, initial=1)


def _rank_bar(ax: Axes, theme: Theme, label: str, codes: np.ndarray) -> None:
    bar = ax.figure.colorbar(ScalarMappable(Normalize(0, 1), theme.low_to_high), ax=ax, aspect=45)
    bar.set_label(wrap(label, 40, 1), labelpad=-18, **LITERAL)
    if np.isnan(codes).any():
        bar.ax.set_xlabel("missing", loc="left", size="small", color=GREY, weight="bold")
    bar.set_ticks([0, 1], labels=["low", "high"])
    bar.ax.spines["outline"].set_visible(False)


def _level_colours(
    field: Field, codes: np.ndarray, amounts: np.ndarray, theme: Theme
) -> tuple[np.ndarray, dict[str, str]]:
    """Each row's colour, and the level that each stands for: those with the largest amounts."""
    names, groups = _groups(field, codes)
    palette, totals = (theme.blue, VERMILION, GREEN, PINK), np.bincount(groups, amounts)
    chosen = [group for group in largest(totals, len(palette)) if totals[group]]
    colours = np.full(len(names), GREY)
    colours[chosen] = palette[: len(chosen)]
    return colours[groups], {str(colours[group]): names[group] for group in chosen}


def _groups(field: Field, codes: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The names of the levels and of missing values, and each row's position among them."""
    names = [*map(show_name, levels_of(field)), _MISSING]
    is_level = np.isin(codes, np.arange(len(names) - 1))
    return names, np.where(is_level, codes, len(names) - 1).astype(np.intp)


def _bins(values: np.ndarray) -> np.ndarray:
    return np.digitize(values, np.linspace(values.min(), values.max(), 100))


def _swarm(bins: np.ndarray) -> np.ndarray:
    """Offsets within a half of zero, which stack each bin's dots outwards on alternate sides."""
    order = np.argsort(bins, kind="stable")
    turns = np.empty(len(bins), int)
    turns[order] = np.arange(len(bins)) - np.searchsorted(bins[order], bins[order])
    return ((turns + 1) // 2) * (-1) ** turns / max(turns.max() + 1, 8)


def _place_by_level(
    ax: Axes | None, field: Field, codes: np.ndarray, values: np.ndarray
) -> tuple[Axes, np.ndarray, np.ndarray]:
    """A row of dots for each level, in the levels' own order or else by their mean."""
    names, groups = _groups(field, codes)
    counts = np.bincount(groups, minlength=len(names))
    means = np.bincount(groups, values, len(names)) / np.maximum(counts, 1)
    kept = [group for group in largest(counts, _MAX_LEVELS) if counts[group]]
    kept.sort(key=(lambda group: -means[group]) if field.kind == "category" else int)
    labels = [f"{wrap(names[group], 26, 1)} ({counts[group]:,})" for group in kept]
    if n_others := int(np.count_nonzero(counts)) - len(kept):
        labels.append(
            f"{show_count(n_others, 'other level')} ({len(codes) - counts[kept].sum():,})"
        )
    row_of = np.full(len(names), len(kept))
    row_of[kept] = range(len(kept))
    rows, bins = row_of[groups], _bins(values)
    ys = rows.astype(float)
    for row in range(len(labels)):
        ys[rows == row] += 0.7 * _swarm(bins[rows == row])
    return named_rows(ax, labels, 0.28), values, ys
