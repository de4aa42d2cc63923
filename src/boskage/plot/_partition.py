"""The rectangles of a tree on two features, over the data."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from .._model import Tree
from ..explain.colours import class_colours
from ..explain.reader import TreeReader
from ..explain.wording import show_count
from ._canvas import (
    GroupedDigits,
    axes,
    check_output,
    class_key,
    group_digits,
    largest,
    name_axes,
    side_legend,
    wrap,
)
from ._labels import BoundedLabel
from ._scale import Scale
from ._theme import Theme

_MARKERS = "o^sDvPXp"
_MAX_LABELS = 100

Spans = list[tuple[float, float]]


def partition(
    model: Any, X: Any, y: Any = None, *, output: int = 0, ax: Axes | None = None
) -> Axes:
    """Draw the leaves of a tree that splits on two features as rectangles, with the rows of X.

    Each rectangle that has room for it is labelled with its prediction.

    Parameters
    ----------
    model : a fitted tree
        It may have more columns, if it splits on no more than two.
    X : data frame, array or sparse matrix
        Rows with a missing or infinite value in either feature are counted, but not drawn.
    y : array-like, default=None
        The rows' classes or numbers, by which to colour them.
    output : int, default=0
        Which output to show, if there are several.
    ax : Axes, default=None
    """
    reader = TreeReader(model, "plot.partition")
    check_output(output, reader.tree.n_outputs)
    if y is not None and model._prediction_name:
        raise ValueError(
            f"This {type(model).__name__} predicts {model._prediction_name}, which is not on the "
            "scale of y. Leave out y."
        )
    columns, table = _two_columns(reader), model._read(X)
    targets = None if y is None else model._read_data(X, y, None).target.values[:, output]
    codes = table.dense(columns)
    drawn = np.isfinite(codes).all(axis=1)
    if not drawn.any():
        raise ValueError("X has no row with a finite value in both features.")
    codes, targets = codes[drawn], None if targets is None else targets[drawn]
    scales = [
        Scale.of(reader.names[j], reader.fields[j], values)
        for j, values in zip(columns, codes.T, strict=True)
    ]
    leaves, corners = zip(*_rectangles(reader.tree, columns, scales), strict=True)

    ax = axes(ax, (7, 4.8))
    theme, line_width = Theme.of(ax), 0.7 if len(leaves) < 200 else 0.2
    cells = PolyCollection(corners, edgecolors=theme.text, linewidths=line_width)
    ax.add_collection(cells)
    dots = _Dots.of(scales, codes, targets)
    if targets is None:
        dots.draw(ax, color=theme.text, edgecolors=theme.background)
    paint = _paint_classes if reader.classes else _paint_numbers
    paint(ax, reader, output, cells, list(leaves), dots)
    backing = {"boxstyle": "round,pad=0.2", "facecolor": theme.background, "alpha": 0.85, "lw": 0}
    style = {"color": theme.text, "size": "small", "bbox": backing}
    for k in largest(np.ptp(corners, axis=1).prod(axis=1), _MAX_LABELS):
        words = wrap(group_digits(reader.show_output(leaves[k], output)), 28, 2)
        ax.add_artist(BoundedLabel(corners[k], words, **style))

    for scale, axis in zip(scales, (ax.xaxis, ax.yaxis), strict=True):
        scale.mark(axis)
    ax.set(xlim=scales[0].place(scales[0].ends), ylim=scales[1].place(scales[1].ends))
    name_axes(ax, scales[0].label, scales[1].label)
    if n_hidden := int((~drawn).sum()):
        note = f"Not drawn: {show_count(n_hidden, 'row')} with a missing or infinite value"
        ax.set_title(note, loc="right", fontsize="small")
    return ax


def _two_columns(reader: TreeReader) -> list[int]:
    used = np.unique(reader.tree.feature[~reader.tree.is_leaf]).tolist()
    if len(used) > 2 or len(reader.names) < 2:
        found = f"splits on {len(used)}" if len(used) > 2 else "has one"
        raise ValueError(f"plot.partition needs a tree of two features, but this one {found}.")
    return sorted([*used, *(j for j in (0, 1) if j not in used)][:2])


@dataclass(frozen=True)
class _Dots:
    """The rows, where they are drawn."""

    places: np.ndarray  # [axis, row]
    targets: np.ndarray | None

    @classmethod
    def of(cls, scales: list[Scale], codes: np.ndarray, targets: np.ndarray | None) -> _Dots:
        """Levels are jittered, so that their rows do not hide each other."""
        jitter = np.random.default_rng(0).uniform(-0.3, 0.3, codes.shape)
        places = [
            scale.place(values + shift * bool(scale.levels))
            for scale, values, shift in zip(scales, codes.T, jitter.T, strict=True)
        ]
        return cls(np.array(places), targets)

    def draw(self, ax: Axes, rows: Any = slice(None), **style: Any) -> None:
        n_rows = self.places.shape[1]
        size = float(np.clip(12_000 / n_rows, 4, 24))
        xs, ys = self.places[:, rows]
        ax.scatter(xs, ys, s=size, linewidths=size / 50, rasterized=n_rows > 5000, **style)


def _rectangles(
    tree: Tree, columns: list[int], scales: list[Scale]
) -> Iterator[tuple[int, np.ndarray]]:
    """Each leaf, with the corners of each piece of it. A set of levels may lie in several."""
    stack = [(0, [[scale.ends] for scale in scales])]
    while stack:
        node, region = stack.pop()
        left = int(tree.children_left[node])
        if left < 0:
            for across, up in product(*region):
                xs, ys = scales[0].place(across), scales[1].place(up)
                yield node, np.column_stack([xs[[0, 1, 1, 0]], ys[[0, 0, 1, 1]]])
            continue
        side = columns.index(tree.feature[node])
        for child, spans in enumerate(_divide(tree, node, scales[side], region[side]), left):
            if spans:
                stack.append((child, [*region[:side], spans, *region[side + 1 :]]))


def _divide(tree: Tree, node: int, scale: Scale, spans: Spans) -> tuple[Spans, Spans]:
    if tree.is_categorical[node]:
        levels = np.concatenate([np.arange(start + 0.5, end) for start, end in spans])
        goes_right = np.isin(levels, tree.right_levels(node))
        return _runs(levels[~goes_right]), _runs(levels[goes_right])
    cut = float(tree.threshold[node])
    cut = np.floor(cut) + 0.5 if scale.levels else cut
    [(start, end)] = spans
    return [(start, min(end, cut))] * bool(start < cut), [(max(start, cut), end)] * bool(cut < end)


def _runs(levels: np.ndarray) -> Spans:
    runs = np.split(levels, np.flatnonzero(np.diff(levels) > 1) + 1)
    return [(run[0] - 0.5, run[-1] + 0.5) for run in runs if len(run)]


def _paint_classes(
    ax: Axes, reader: TreeReader, output: int, cells: PolyCollection, leaves: list[int], dots: _Dots
) -> None:
    theme = Theme.of(ax)
    colours = class_colours(reader.shares(0, output))
    shares = reader.tree.value[leaves, output]
    cells.set_facecolor([theme.tint(colours[row.argmax()], 0.35 * row.max()) for row in shares])
    key, handles = class_key(reader.class_names[output], colours), []
    for colour, marker in zip(key, _MARKERS, strict=False):
        handles.append(Line2D([], [], color=colour, marker=marker, linestyle=""))
        if dots.targets is not None:
            rows = (np.array(colours) == colour)[dots.targets.astype(int)]
            dots.draw(ax, rows, color=colour, marker=marker, edgecolors=theme.text)
    side_legend(ax, handles, list(key.values()))


def _paint_numbers(
    ax: Axes, reader: TreeReader, output: int, cells: PolyCollection, leaves: list[int], dots: _Dots
) -> None:
    values, targets = reader.tree.values[leaves, output], dots.targets
    shown = values if targets is None else np.append(values, np.percentile(targets, [2, 98]))
    colouring: dict[str, Any] = {"cmap": "viridis", "norm": Normalize(shown.min(), shown.max())}
    cells.set(array=values, **colouring)
    if targets is not None:
        dots.draw(ax, c=targets, edgecolors="white", **colouring)
    label = "prediction" if targets is None else "prediction (rectangles) and target (dots)"
    ax.figure.colorbar(cells, ax=ax, label=label, format=GroupedDigits())
