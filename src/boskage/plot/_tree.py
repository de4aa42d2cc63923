"""A tree as boxes. Lengths are in points, at the natural size."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, Rectangle
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from .._utils.validation import NONE, at_least, check, one_of
from ..explain.colours import GREY, VERMILION, class_colours
from ..explain.layout import tidy_places
from ..explain.path import explain, show_row_value
from ..explain.reader import TreeReader
from ..explain.rows import as_table
from ..explain.wording import show_number
from ._canvas import LITERAL, axes, check_output, class_key, group_digits, wrap
from ._theme import Theme

_FONT, _LINE, _BAR = 9, 11.5, 8
_PADDING, _SIBLING_GAP, _LEVEL_GAP = 5, 7, 24
_LETTERS = {"top-down": 22, "left-right": 32}  # to a line
_LONGEST_WORD = 40
_PAGE_WIDTH = 13 * 72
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
    row: Any = None,
    layout: str = "auto",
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
    row : dict, series, record, list, or a table of one row, default=None
        Mark this row's path, with its values. The path is drawn to its leaf at any depth, so
        `max_depth=0` shows it alone, with the branches that it passes by.
    layout : {"auto", "top-down", "left-right"}, default="auto"
        The direction from the root to the leaves. "auto" is top-down unless that is too wide.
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
    check(one_of("auto", *_LETTERS), layout=layout)
    reader = TreeReader(model, "plot.tree", feature_names, class_names, precision)
    check_output(output, reader.tree.n_outputs)
    path = {} if row is None else _path(model, row)
    for direction in _LETTERS if layout == "auto" else [layout]:
        boxes = _make_boxes(reader, max_depth, output, path, _LETTERS[direction])
        edges = _arrange(reader, boxes, direction == "top-down")
        right = max(box.x + box.width for box in boxes.values())
        if right <= _PAGE_WIDTH:
            break
    bottom = max(box.y + box.height for box in boxes.values())

    is_new, ax = ax is None, axes(ax)
    ax.set_axis_off()
    pen = _Pen(ax, Theme.of(ax))
    bars = (
        _ShareBars(pen, reader, output)
        if reader.classes
        else _SpreadBars(pen, reader, output, [*boxes])
    )
    key = _arrange_key(bars.key, right, bottom + 2 * _SIBLING_GAP)
    right = max(right, *(x + _width(words) + 2 * _BAR for x, _, _, words in key))
    width, height = right + 2 * _PADDING, key[-1][1] + _LINE + 2 * _PADDING
    if is_new:
        points_to_inch = max(72, max(width, height) / _MAX_INCHES)
        size = width / points_to_inch + 0.1, height / points_to_inch + 0.1
        cast(Figure, ax.figure).set_size_inches(size)
    ax.set(xlim=(-_PADDING, width - _PADDING), ylim=(height - _PADDING, -_PADDING), aspect="equal")

    for on_path, colour in ((False, GREY), (True, VERMILION)):
        lines = [edge for node, edge in edges.items() if (node in path) == on_path]
        drawn = LineCollection(lines, colors=colour, linewidths=1 + on_path, zorder=0)
        ax.add_collection(drawn, autolim=False)
    for node, box in boxes.items():
        pen.box(box, reader.is_leaf(node), node in path if path else None)
        top = box.y + _PADDING + _LINE * len(box.heading) + 1
        bars.draw(node, box.x + _PADDING, top, box.width - 2 * _PADDING)
    for x, y, colour, words in key:
        pen.block(x, y + (_LINE - _BAR) / 2, _BAR, _BAR, colour)
        pen.write(x + 1.5 * _BAR, y, words, pen.theme.text)
    return ax


@dataclass
class _Box:
    depth: int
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


class _Step(NamedTuple):
    """A row's value in the column that leads to a node, as encoded and in words."""

    code: float
    value: str


def _path(model: Any, row: Any) -> dict[int, _Step | None]:
    """The nodes that a row passes, and the step to each."""
    X = as_table(model, row)
    codes = model._read(X).dense()[0]
    path: dict[int, _Step | None] = {0: None}
    for condition, value, node, *_ in explain(model, X).steps:
        code = float(codes[condition.column])
        path[node] = _Step(code, show_row_value(value, code, condition.field))
    return path


def _make_boxes(
    reader: TreeReader,
    max_depth: int | None,
    output: int,
    path: dict[int, _Step | None],
    letters: int,
) -> dict[int, _Box]:
    boxes: dict[int, _Box] = {}
    stack = [(0, 0)]
    while stack:
        node, depth = stack.pop()
        if len(boxes) == _MAX_BOXES:
            raise ValueError(
                f"With max_depth={max_depth} there are more than {_MAX_BOXES} nodes to draw. "
                "Lower it, or use export_graphviz."
            )
        step = path.get(node)
        outcome = group_digits(reader.show_output(node, output))
        details = _lines(outcome, reader.show_rows(node), letters)
        if step:
            details += _lines("this row:", step.value, letters)
        if not reader.is_leaf(node):
            if node in path or max_depth is None or depth < max_depth:
                left = int(reader.tree.children_left[node])
                stack += (left + 1, depth + 1), (left, depth + 1)
            else:
                details.append(f"\u2026 {reader.leaf_counts[node]:,} leaves below")
        boxes[node] = _Box(depth, _heading(reader, node, step, letters), details)
    return boxes


def _arrange(reader: TreeReader, boxes: dict[int, _Box], top_down: bool) -> dict[int, np.ndarray]:
    """Place the boxes, and return the line that leads to each."""
    width = max(box.least_width for box in boxes.values())  # for all, so that the bars compare
    across = {node: width if top_down else box.height for node, box in boxes.items()}
    along = {node: box.height if top_down else width for node, box in boxes.items()}
    lengths = np.zeros(max(box.depth for box in boxes.values()) + 2)
    np.maximum.at(lengths, [box.depth + 1 for box in boxes.values()], list(along.values()))
    starts = lengths.cumsum() + _LEVEL_GAP * np.arange(len(lengths))

    lefts = {node: int(reader.tree.children_left[node]) for node in boxes}
    children = {node: (left, left + 1) for node, left in lefts.items() if left in boxes}
    sizes = {node: size + _SIBLING_GAP for node, size in across.items()}
    centres = tidy_places(list(boxes), children, sizes)
    first = min(centres[node] - across[node] / 2 for node in boxes)
    edges, order = {}, slice(None, None, 1 if top_down else -1)
    for node, box in boxes.items():
        centre, start = centres[node] - first, starts[box.depth]
        box.width = width
        box.x, box.y = [centre - across[node] / 2, start][order]
        if node:
            parent, bend = int(reader.parents[node]), start - _LEVEL_GAP / 2
            above, end = centres[parent] - first, starts[box.depth - 1] + along[parent]
            corners = [(above, end), (above, bend), (centre, bend), (centre, start)]
            edges[node] = np.array(corners)[:, order]
    return edges


def _heading(reader: TreeReader, node: int, step: _Step | None, letters: int) -> list[str]:
    if node == 0:
        return ["all rows"]
    condition = reader.condition(node, step.code if step else None)
    among = reader.levels_reaching(int(reader.parents[node]), condition.column)
    for max_levels in range(8, 0, -1):
        words = condition.predicate("\u2264", max_levels, among)
        if len(words) < 66:
            break
    words = re.sub(r"\.\.\. (\S+) more}", "\u2026\u00a0\\1\u00a0more}", words)  # stays on one line
    return _lines(condition.feature, words, letters)


def _lines(first: str, second: str, letters: int) -> list[str]:
    """On one line if they fit, and otherwise each on its own."""
    if len(first) + len(second) < letters:
        return [f"{first} {second}"]
    # A long word widens the boxes, up to a point, so that it need not be broken.
    letters = min(max(letters, *map(len, f"{first} {second}".split(" "))), _LONGEST_WORD)
    return f"{wrap(first, letters, 3)}\n{wrap(second, letters, 5)}".split("\n")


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


@dataclass(frozen=True)
class _Pen:
    ax: Axes
    theme: Theme

    def box(self, box: _Box, is_leaf: bool, on_path: bool | None) -> None:
        """`on_path` is None if no path is marked."""
        theme = self.theme
        frame = FancyBboxPatch((box.x, box.y), box.width, box.height, "round,pad=0,rounding_size=4")
        frame.set_facecolor(theme.tint(GREY, (0.22 if theme.is_dark else 0.11) * is_leaf))
        frame.set(edgecolor=VERMILION if on_path else GREY, linewidth=1.6 if on_path else 0.8)
        self.ax.add_artist(frame)
        x, y = box.x + _PADDING, box.y + _PADDING
        colour = theme.tint(theme.text, 0.55 if on_path is False else 0.9)
        for row, line in enumerate(box.heading):
            self.write(x, y + row * _LINE, line, colour, "bold")
        for row, line in enumerate(box.details, len(box.heading)):
            self.write(x, y + row * _LINE + _BAR + 4, line, colour)

    def write(self, x: float, top: float, words: str, colour: str, weight: str = "normal") -> None:
        text = _ScaledText(
            x, top + _FONT, words, color=colour, weight=weight, size=_FONT, **LITERAL
        )
        text.set_in_layout(False)
        self.ax.add_artist(text)

    def block(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self.ax.add_artist(Rectangle((x, y), width, height, facecolor=colour, linewidth=0))


class _ShareBars:
    def __init__(self, pen: _Pen, reader: TreeReader, output: int) -> None:
        self.pen, self.reader, self.output = pen, reader, output
        self.colours = np.array(class_colours(reader.shares(0, output)))
        self.key = class_key(reader.class_names[output], self.colours.tolist())

    def draw(self, node: int, x: float, y: float, width: float) -> None:
        shares = self.reader.shares(node, self.output)
        for colour in self.key:
            if length := width * shares[self.colours == colour].sum():
                self.pen.block(x, y, length, _BAR, colour)
                x += length


class _SpreadBars:
    def __init__(self, pen: _Pen, reader: TreeReader, output: int, nodes: list[int]) -> None:
        self.pen, self.mark, tree = pen, pen.theme.blue, reader.tree
        self.band, self.track = pen.theme.tint(self.mark, 0.45), pen.theme.tint(GREY, 0.3)
        self.values, self.spreads = tree.values[:, output], np.zeros(tree.node_count)
        band = {}
        if tree.n_outputs == 1 and reader.criterion in _SPREADS:  # outputs share one impurity
            name, spread = _SPREADS[reader.criterion]
            self.spreads = spread(np.maximum(tree.impurity, 0))
            band[self.band] = f"\u00b1 one {name}"
        self.low = (self.values - self.spreads)[nodes].min()
        self.high = (self.values + self.spreads)[nodes].max()
        ends = (show_number(end, reader.digits[output]) for end in (self.low, self.high))
        self.key = {
            self.mark: "prediction",
            **band,
            self.track: "scale from {} to {}".format(*map(group_digits, ends)),
        }

    def draw(self, node: int, x: float, y: float, width: float) -> None:
        marks = self.values[node] + np.array([-1, 0, 1]) * self.spreads[node]
        start, middle, end = np.interp(marks, (self.low, self.high), (x + 1, x + width - 1))
        self.pen.block(x, y + 1, width, _BAR - 2, self.track)
        self.pen.block(start, y + 1, end - start, _BAR - 2, self.band)
        self.pen.block(middle - 1, y, 2, _BAR, self.mark)


class _ScaledText(Text):
    """Text that keeps its size relative to the boxes, whatever becomes of the axes."""

    def draw(self, renderer: Any) -> None:
        # Hinting would round the size to the nearest pixel, which may be too large.
        pixels = int(_FONT * self.get_transform().get_matrix()[0, 0] + 0.1)
        self.get_fontproperties().set_size(max(pixels / renderer.points_to_pixels(1), 1))
        super().draw(renderer)


def _width(words: str, weight: str = "normal") -> float:
    """With room for hinting, which widens small letters."""
    font = FontProperties(size=_FONT, weight=weight)
    return 1.05 * text_to_path.get_text_width_height_descent(words, font, ismath=False)[0]
