"""A tree as an indented outline."""

from typing import Any

from .._utils.validation import BOOL, NONE, at_least, check
from .reader import TreeReader
from .wording import Text


def export_text(
    decision_tree: Any,
    *,
    feature_names: Any = None,
    class_names: Any = None,
    max_depth: int | None = 10,
    spacing: int = 3,
    decimals: int | None = None,
    show_weights: bool = False,
) -> str:
    """A fitted tree as an indented outline.

    Parameters
    ----------
    decision_tree : a fitted tree
        For an ensemble, pass one of its `estimators_`.
    feature_names, class_names : list of str, default=None
        Names to use instead of the columns' own, and of those in `classes_`.
    max_depth : int or None, default=10
        The depth of the deepest split shown, where the root's is 0. None shows all.
    spacing : int, default=3
        The width of an indent.
    decimals : int, default=None
        Round every number, thresholds too, to so many places. By default thresholds keep enough
        digits to route the training rows as the model does.
    show_weights : bool, default=False
        Whether to add each leaf's training weight, by class if it has classes.

    Examples
    --------
    >>> from boskage import DecisionTreeRegressor
    >>> tree = DecisionTreeRegressor().fit([["oak"], ["oak"], ["elm"]], [30, 20, 15])
    >>> print(export_text(tree, feature_names=["kind"]), end="")
    |--- kind in {oak}
    |   |--- value: 25 from 2 rows
    |--- kind in {elm}
    |   |--- value: 15 from 1 row
    """
    check(at_least(0), NONE, max_depth=max_depth, decimals=decimals)
    check(at_least(1), spacing=spacing)
    check(BOOL, show_weights=show_weights)
    reader = TreeReader(decision_tree, "export_text", feature_names, class_names, decimals)
    cut = None if max_depth is None else max_depth + 1
    indent, twig = "|" + " " * spacing, "|" + "-" * spacing
    lines = []
    for node, depth in reader.walk(cut):
        if node:
            lines.append(f"{indent * (depth - 1)}{twig} {reader.condition(node)}\n")
        if reader.is_leaf(node) or depth == cut:
            lines.append(f"{indent * depth}{twig} {_ending(reader, node, show_weights)}\n")
    return Text("".join(lines))


def _ending(reader: TreeReader, node: int, show_weights: bool) -> str:
    words = f"{'class' if reader.classes else 'value'}: {reader.show_outcome(node)}"
    if show_weights:
        words += f", weights: {reader.show_weights(node)}"
    if reader.is_leaf(node):
        return words
    return f"truncated branch of {reader.leaf_counts[node]:,} leaves, {words}"
