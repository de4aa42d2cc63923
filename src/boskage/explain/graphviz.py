"""A tree in Graphviz's DOT language."""

import os
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .._parameters import NONE, at_least, check, one_of
from .colours import BLUE, class_colours, tint
from .reader import TreeReader

_LINE_WIDTH = 40
_DARKEST = 0.6  # black text stays legible on it


def export_graphviz(
    decision_tree: Any,
    out_file: Any = None,
    *,
    max_depth: int | None = None,
    feature_names: Any = None,
    class_names: Any = None,
    label: str = "all",
    filled: bool = False,
    leaves_parallel: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rotate: bool = False,
    rounded: bool = False,
    special_characters: bool = False,
    precision: int | None = None,
    fontname: str = "helvetica",
) -> str | None:
    """A fitted tree as DOT text, which `dot -Tsvg` draws.

    Parameters
    ----------
    decision_tree : a fitted tree
        For an ensemble, pass one of its `estimators_`.
    out_file : path or open text file, default=None
        Where to write the text. If None, it is returned.
    max_depth : int, default=None
        The depth of the deepest node shown, where the root's is 0.
    feature_names, class_names : list of str, default=None
        Names to use instead of the columns' own, and of those in `classes_`.
    label : "all", "root" or "none", default="all"
        Which nodes say what their numbers are.
    filled : bool, default=False
        Whether to colour nodes by their class and its lead, or by their value.
    leaves_parallel, rotate, rounded : bool, default=False
        Whether to line up the leaves, to draw from left to right, and to round the boxes.
    impurity, node_ids : bool, default=True, False
        Whether to show each node's impurity, and its number.
    proportion : bool, default=False
        Whether to show rows and classes as shares.
    special_characters : bool, default=False
        Whether to write "<=" as one character.
    precision : int, default=None
        Round every number, thresholds too, to so many places. By default thresholds keep enough
        digits to route the training rows as the model does.
    fontname : str, default="helvetica"
    """
    check(at_least(0), NONE, max_depth=max_depth, precision=precision)
    check(one_of("all", "root", "none"), label=label)
    reader = TreeReader(decision_tree, "export_graphviz", feature_names, class_names, precision)
    lines = _header(filled, rounded, rotate, fontname)
    fill, ends = _filler(reader), []
    for node, depth in reader.walk(None if max_depth is None else max_depth + 1):
        if max_depth is not None and depth > max_depth:
            text = ["(...)"]
        else:
            facts = _facts(reader, node, impurity, node_ids, proportion)
            named = label == "all" or (label == "root" and node == 0)
            text = _question(reader, node, "\u2264" if special_characters else "<=")
            text += [f"{name} = {fact}" if named else fact for name, fact in facts.items()]
        colour = f', fillcolor="{fill(node)}"' if filled else ""
        lines.append(f"{node} [label={_quote(text)}{colour}];")
        if node:
            lines.append(_edge_to(reader, node))
        if reader.is_leaf(node) or depth - 1 == max_depth:
            ends.append(str(node))
    if leaves_parallel:
        lines.append(f"{{rank=same; {'; '.join(ends)}}}")
    return _deliver("\n".join([*lines, "}\n"]), out_file)


def _header(filled: bool, rounded: bool, rotate: bool, fontname: str) -> list[str]:
    style = ", ".join(["filled"] * bool(filled) + ["rounded"] * bool(rounded))
    font = _quote([str(fontname)])
    return [
        "digraph Tree {",
        f"graph [ordering=out, rankdir={'LR' if rotate else 'TB'}];",
        f'node [shape=box, style="{style}", fontname={font}];',
        f"edge [fontname={font}];",
    ]


def _edge_to(reader: TreeReader, node: int) -> str:
    parent = reader.parents[node]
    answer = "yes" if node == _affirmed_child(reader, parent) else "no"
    return f'{parent} -> {node} [label=" {answer} "];'


def _affirmed_child(reader: TreeReader, node: int) -> int:
    """The child whose condition is no negation: "in" and "is missing" lead right."""
    tree = reader.tree
    return int(tree.children_left[node] + (not tree.threshold[node] < np.inf))


def _question(reader: TreeReader, node: int, at_most: str) -> list[str]:
    if reader.is_leaf(node):
        return []
    condition = reader.condition(_affirmed_child(reader, node))
    return [f"{condition.feature} {condition.predicate(at_most)}"]


def _facts(
    reader: TreeReader, node: int, impurity: bool, node_ids: bool, proportion: bool
) -> dict[str, str]:
    tree, facts = reader.tree, {"node": f"#{node}"} if node_ids else {}
    if impurity:
        facts[reader.criterion] = reader.show_number(tree.impurity[node])
    count = tree.n_node_samples[node]
    facts["samples"] = f"{count / tree.n_node_samples[0]:.1%}" if proportion else f"{count:,}"
    if reader.classes:
        facts["value"] = reader.show_shares(node) if proportion else reader.show_weights(node)
    return facts | {"class" if reader.classes else "value": reader.show_prediction(node)}


def _filler(reader: TreeReader) -> Callable[[int], str]:
    """From a node to its colour, which is that of the first output."""
    if reader.classes is None:
        values = reader.tree.values[:, 0]
        strengths = (values - values.min()) / (np.ptp(values) or 1)
        return lambda node: tint(BLUE, _DARKEST * strengths[node])
    colours = class_colours(reader.shares(0))

    def fill(node: int) -> str:
        shares = reader.shares(node)
        second, first = np.sort(np.append(shares, 0))[-2:]
        return tint(colours[shares.argmax()], _DARKEST * (first - second))

    return fill


def _quote(lines: list[str]) -> str:
    """Wrapped lines as one DOT string, in which no escape or entity of theirs is read."""
    wrapped = (
        part for line in lines for part in textwrap.wrap(line, _LINE_WIDTH, break_on_hyphens=False)
    )
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in wrapped) + '"'


def _deliver(text: str, out_file: Any) -> str | None:
    if out_file is None:
        return text
    if isinstance(out_file, str | os.PathLike):
        Path(out_file).write_text(text, encoding="utf-8")
    elif hasattr(out_file, "write"):
        out_file.write(text)
    else:
        raise TypeError(f"out_file must be a path, an open text file or None. Got {out_file!r}.")
    return None
