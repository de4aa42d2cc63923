"""A tree as boxes, from the root at the left. Lengths are in points, at the natural size."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, Rectangle
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from .._utils.validation import NONE, at_least, check
from ..explain.colours import BLUE, GREY, class_colours, tint
from ..explain.layout import tidy_places
from ..explain.reader import TreeReader
from ..explain.wording import show_number
from ._canvas import INK, LITERAL, axes, check_output, class_key, wrap

_FONT, _LINE, _BAR = 9, 11.5, 8
_PADDING, _ROW_GAP, _COLUMN_GAP = 5, 7, 24
_LETTERS = 32  # to a line
_MAX_BOXES = 511
_MAX_INCHES = 100
# The criteria whose impurity gives a spread in the target's units.
_SPREADS = {
    "squared_error": ("standard deviation", np.sqrt),
    "friedman_mse": ("standard deviation", np.sqrt),
    "absolute_error": ("mean absolute deviation", np.abs),
}


def tree(
    model: Any,
    *,
    max_depth: int | None = 4,
    feature_names: Any = None,
    class_names: Any = None,
    precision: int | None = None,
    output: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw a tree. A box has the condition that leads to it, its prediction and its rows.

    Its bar shows the class shares, or the target's value and spread on a scale that all share.

    Parameters
    ----------
    model : a fitted tree
        For an ensemble, pass one of its `estimators_`.
    max_depth : int or None, default=4
        The depth of the deepest node drawn, where the root's is 0.
    feature_names, class_names : list of str, default=None
        Names to use instead of the columns' own, and of those in `classes_`.
    precision : int, default=None
        Round every number, thresholds too, to so many places.
    output : int, default=0
        Which output to show, if there are several.
    ax : Axes, default=None
        The drawing is scaled to fit it. By default a figure of the right size is made.
    """
    check(at_least(0), NONE, max_depth=max_depth, precision=precision)
    reader = TreeReader(model, "plot.tree", feature_names, class_names, precision)
    check_output(output, reader.tree.n_outputs)
    boxes = _arrange(reader, max_depth, output)
    bars = _ShareBars(reader, output) if reader.classes else _SpreadBars(reader, output, [*boxes])
    right = max(box.x + box.width for box in boxes.values())
    bottom = max(box.y + box.height for box in boxes.values())
    key = _arrange_key(bars.key, right, bottom + 2 * _ROW_GAP)
    right = max(right, *(x + _width(words) + 2 * _BAR for x, _, _, words in key))
    width, height = right + 2 * _PADDING, key[-1][1] + _LINE + 2 * _PADDING

    points_to_inch = max(72, max(width, height) / _MAX_INCHES)
    ax = axes(ax, (width / points_to_inch + 0.1, height / points_to_inch + 0.1))
    ax.set(xlim=(-_PADDING, width - _PADDING), ylim=(height - _PADDING, -_PADDING), aspect="equal")
    ax.set_axis_off()
    edges = [_edge(boxes[reader.parents[node]], box) for node, box in boxes.items() if node]
    ax.add_collection(LineCollection(edges, colors=GREY, linewidths=1, zorder=0), autolim=False)
    for node, box in boxes.items():
        _draw_box(ax, box, reader.is_leaf(node))
        top = box.y + _PADDING + _LINE * len(box.heading) + 1
        bars.draw(ax, node, box.x + _PADDING, top, box.width - 2 * _PADDING)
    for x, y, colour, words in key:
        _block(ax, x, y + (_LINE - _BAR) / 2, _BAR, _BAR, colour)
        _write(ax, x + 1.5 * _BAR, y, words)
    return ax


@dataclass
class _Box:
    heading: list[str]
    details: list[str]
    x: float = 0
    y: float = 0
    width: float = 0

    @property
    def height(self) -> float:
        return _LINE * (len(self.heading) + len(self.details)) + _BAR + 4 + 2 * _PADDING

    @property
    def least_width(self) -> float:
        widths = [_width(line, "bold") for line in self.heading] + list(map(_width, self.details))
        return max(*widths, 70) + 2 * _PADDING


def _arrange(reader: TreeReader, max_depth: int | None, output: int) -> dict[int, _Box]:
    boxes: dict[int, _Box] = {}
    depths = {}
    for node, depth in reader.walk(max_depth):
        if len(boxes) == _MAX_BOXES:
            raise ValueError(
                f"With max_depth={max_depth} there are more than {_MAX_BOXES} nodes to draw. "
                "Lower it, or use export_graphviz."
            )
        details = _lines(reader.show_output(node, output), reader.show_rows(node))
        if depth == max_depth and not reader.is_leaf(node):
            details.append(f"\u2026 splits into {reader.leaf_counts[node]:,} leaves")
        boxes[node], depths[node] = _Box(_heading(reader, node), details), depth

    width = max(box.least_width for box in boxes.values())  # for all, so that the bars compare
    lefts = {node: int(reader.tree.children_left[node]) for node in boxes}
    children = {node: (left, left + 1) for node, left in lefts.items() if left in boxes}
    sizes = {node: box.height + _ROW_GAP for node, box in boxes.items()}
    centres = tidy_places(list(boxes), children, sizes)
    top = min(centres[node] - box.height / 2 for node, box in boxes.items())
    for node, box in boxes.items():
        box.x, box.width = depths[node] * (width + _COLUMN_GAP), width
        box.y = centres[node] - box.height / 2 - top
    return boxes


def _heading(reader: TreeReader, node: int) -> list[str]:
    if node == 0:
        return ["all rows"]
    condition = reader.condition(node)
    for max_levels in range(8, 0, -1):
        words = condition.predicate("\u2264", max_levels)
        if len(words) < 2.2 * _LETTERS:
            break
    return _lines(condition.feature, words)


def _lines(first: str, second: str) -> list[str]:
    """On one line if they fit, and otherwise each on its own."""
    if len(first) + len(second) < _LETTERS:
        return [f"{first} {second}"]
    return f"{wrap(first, _LETTERS, 3)}\n{wrap(second, _LETTERS, 4)}".split("\n")


def _arrange_key(
    key: dict[str, str], width: float, y: float
) -> list[tuple[float, float, str, str]]:
    """Where each colour and its words go, in rows under the tree."""
    entries, x = [], 0.0
    for colour, meaning in key.items():
        words = wrap(meaning, 72, 1)
        length = _width(words) + 3.5 * _BAR
        if x and x + length > width:
            x, y = 0, y + _LINE + 2
        entries.append((x, y, colour, words))
        x += length
    return entries


def _edge(parent: _Box, child: _Box) -> list[tuple[float, float]]:
    start, end = parent.y + parent.height / 2, child.y + child.height / 2
    bend = child.x - _COLUMN_GAP / 2
    return [(parent.x + parent.width, start), (bend, start), (bend, end), (child.x, end)]


def _draw_box(ax: Axes, box: _Box, is_leaf: bool) -> None:
    frame = FancyBboxPatch((box.x, box.y), box.width, box.height, "round,pad=0,rounding_size=4")
    frame.set(facecolor="#f4f4f4" if is_leaf else "white", edgecolor=GREY, linewidth=0.8)
    ax.add_artist(frame)
    x, y = box.x + _PADDING, box.y + _PADDING
    for row, line in enumerate(box.heading):
        _write(ax, x, y + row * _LINE, line, "bold")
    for row, line in enumerate(box.details, len(box.heading)):
        _write(ax, x, y + row * _LINE + _BAR + 4, line)


class _ShareBars:
    def __init__(self, reader: TreeReader, output: int) -> None:
        self.reader, self.output = reader, output
        self.colours = np.array(class_colours(reader.shares(0, output)))
        self.key = class_key(reader.class_names[output], self.colours.tolist())

    def draw(self, ax: Axes, node: int, x: float, y: float, width: float) -> None:
        shares = self.reader.shares(node, self.output)
        for colour in self.key:
            if length := width * shares[self.colours == colour].sum():
                _block(ax, x, y, length, _BAR, colour)
                x += length


class _SpreadBars:
    def __init__(self, reader: TreeReader, output: int, nodes: list[int]) -> None:
        tree = reader.tree
        self.values, self.spreads = tree.values[:, output], np.zeros(tree.node_count)
        band = {}
        if tree.n_outputs == 1 and reader.criterion in _SPREADS:  # outputs share one impurity
            name, spread = _SPREADS[reader.criterion]
            self.spreads = spread(np.maximum(tree.impurity, 0))
            band[tint(BLUE, 0.4)] = f"\u00b1 one {name}"
        self.low = (self.values - self.spreads)[nodes].min()
        self.high = (self.values + self.spreads)[nodes].max()
        ends = (show_number(end, reader.digits[output]) for end in (self.low, self.high))
        self.key = {BLUE: "prediction", **band, "#e2e2e2": "scale from {} to {}".format(*ends)}

    def draw(self, ax: Axes, node: int, x: float, y: float, width: float) -> None:
        marks = self.values[node] + np.array([-1, 0, 1]) * self.spreads[node]
        start, middle, end = np.interp(marks, (self.low, self.high), (x + 1, x + width - 1))
        _block(ax, x, y + 1, width, _BAR - 2, "#e2e2e2")
        _block(ax, start, y + 1, end - start, _BAR - 2, tint(BLUE, 0.4))
        _block(ax, middle - 1, y, 2, _BAR, BLUE)


class _ScaledText(Text):
    """Text that keeps its size relative to the boxes, whatever becomes of the axes."""

    def draw(self, renderer: Any) -> None:
        # Hinting would round the size to the nearest pixel, which may be too large.
        pixels = int(_FONT * self.get_transform().get_matrix()[0, 0] + 0.1)
        self.get_fontproperties().set_size(max(pixels / renderer.points_to_pixels(1), 1))
        super().draw(renderer)


def _write(ax: Axes, x: float, top: float, words: str, weight: str = "normal") -> None:
    text = _ScaledText(x, top + _FONT, words, color=INK, weight=weight, size=_FONT, **LITERAL)
    text.set_in_layout(False)
    ax.add_artist(text)


def _width(words: str, weight: str = "normal") -> float:
    """With room for hinting, which widens small letters."""
    font = FontProperties(size=_FONT, weight=weight)
    return 1.05 * text_to_path.get_text_width_height_descent(words, font, ismath=False)[0]


def _block(ax: Axes, x: float, y: float, width: float, height: float, colour: str) -> None:
    ax.add_artist(Rectangle((x, y), width, height, facecolor=colour, linewidth=0))
