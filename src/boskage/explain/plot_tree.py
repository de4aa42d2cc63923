"""scikit-learn's `plot_tree`: boxes of text, from the root at the top."""

from typing import Any

import numpy as np

from .._utils.validation import NONE, at_least, check, real
from .labels import TRUNCATED, NodeLabels
from .layout import tidy_places
from .reader import TreeReader

# In font sizes: the room around a box's text, beside it and above it.
_MARGINS = np.array([1.5, 3.0])


def plot_tree(
    decision_tree: Any,
    *,
    max_depth: int | None = None,
    feature_names: Any = None,
    class_names: Any = None,
    label: str = "all",
    filled: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rounded: bool = False,
    precision: int | None = None,
    ax: Any = None,
    fontsize: float | None = None,
    fill_colors: Any = None,
) -> list[Any]:
    """Draw a tree as scikit-learn does. Rows that meet a box's condition go left.

    This needs matplotlib. Parameters that are not listed are those of `export_graphviz`.

    Parameters
    ----------
    ax : Axes, default=None
        Where to draw, by default on the current axes. What they held is cleared.
    fontsize : float, default=None
        By default the largest, up to matplotlib's own default, at which the boxes fit.

    Returns
    -------
    annotations : list of Annotation
        The boxes in depth-first order. Each child of the root is followed by its arrow's label.
    """
    check(at_least(0), NONE, max_depth=max_depth, precision=precision)
    check(real("(0, inf)"), NONE, fontsize=fontsize)
    reader = TreeReader(decision_tree, "plot_tree", feature_names, class_names, precision)
    labels = NodeLabels(reader, label, impurity, node_ids, proportion, fill_colors)
    ax = _cleared(ax)

    boxes: dict[int, Any] = {}
    depths, children = {}, {}
    text_colour = ax.title.get_color()  # the theme's
    stack = [(0, 0)]
    while stack:
        node, depth = stack.pop()
        shown = max_depth is None or depth <= max_depth
        frame = {
            "boxstyle": "round" if rounded else "square",
            "facecolor": labels.colour(node) if filled else "white",
        }
        # The arrow runs from a box to its parent's, so its head is at its start.
        arrow = {"arrowstyle": "<-", "shrinkA": 0, "shrinkB": 0, "color": text_colour}
        if node:
            arrow["patchB"] = boxes[reader.parents[node]].get_bbox_patch()
        words = "\n".join(labels.lines(node)) if shown else TRUNCATED
        boxes[node] = _annotate(ax, words, bbox=frame, arrowprops=arrow if node else None)
        depths[node] = depth
        if shown and not reader.is_leaf(node):
            children[node] = labels.children(node)
            stack += [(child, depth + 1) for child in reversed(children[node])]

    fitting_size = _arrange(ax, boxes, depths, children)
    annotations = []
    for node, box in boxes.items():
        annotations.append(box)
        if depths[node] == 1:
            words, side = ("True  ", "right") if node == children[0][0] else ("  False", "left")
            annotations.append(_annotate(ax, words))
            annotations[-1].set(position=np.mean([box.xy, box.xyann], axis=0), ha=side, va="bottom")
            annotations[-1].set_color(text_colour)
    for annotation in annotations:
        annotation.set_fontsize(fontsize or fitting_size)
    return annotations


def _cleared(ax: Any) -> Any:
    import matplotlib.pyplot as plt

    ax = plt.gca() if ax is None else ax
    if not isinstance(ax, plt.Axes):
        raise TypeError(f"ax must be one matplotlib Axes, or None. Got {type(ax).__name__}.")
    ax.clear()
    ax.set_axis_off()
    return ax


def _annotate(ax: Any, words: str, **style: Any) -> Any:
    style |= {"ha": "center", "va": "center", "color": "black", "in_layout": False}
    # The user's words are neither mathtext nor TeX.
    style |= {"parse_math": False, "usetex": False}
    return ax.annotate(words, (0, 0), (0, 0), "axes fraction", **style)


def _arrange(
    ax: Any, boxes: dict[int, Any], depths: dict[int, int], children: dict[int, tuple[int, int]]
) -> float:
    """Spread the boxes over the axes, and return the font size at which they fit."""
    from matplotlib.text import Text

    pixels_to_point, fontsize = ax.figure.dpi / 72, boxes[0].get_fontsize()
    margins = _MARGINS * fontsize * pixels_to_point
    # An annotation's own extent would include its arrow.
    sizes = {node: Text.get_window_extent(box).size + margins for node, box in boxes.items()}
    centres = tidy_places(list(boxes), children, {node: size[0] for node, size in sizes.items()})
    left = min(centres[node] - size[0] / 2 for node, size in sizes.items())
    width = max(centres[node] + size[0] / 2 for node, size in sizes.items()) - left
    n_levels = max(depths.values()) + 1
    height = n_levels * max(size[1] for size in sizes.values())
    for node, box in boxes.items():
        box.xyann = (centres[node] - left) / width, 1 - (depths[node] + 0.5) / n_levels
        for child in children.get(node, ()):
            boxes[child].xy = box.xyann
    # Hinting would round the size to the nearest pixel, which may be too large.
    scale = min(ax.bbox.width / width, ax.bbox.height / height)
    return min(max(int(fontsize * scale * pixels_to_point) / pixels_to_point, 1), fontsize)
