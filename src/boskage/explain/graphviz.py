"""A tree in Graphviz's DOT language."""

import os
from pathlib import Path
from typing import Any

from .._utils.validation import NONE, at_least, check
from .labels import TRUNCATED, NodeLabels
from .reader import TreeReader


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
    fill_colors: Any = None,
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
    fill_colors : list of colours, default=None
        With `filled`, a colour for each class of the first output, or one for a regression tree.
        They may have any form that matplotlib reads, and need it installed.
    """
    check(at_least(0), NONE, max_depth=max_depth, precision=precision)
    reader = TreeReader(decision_tree, "export_graphviz", feature_names, class_names, precision)
    at_most = "\u2264" if special_characters else "<="
    labels = NodeLabels(reader, label, impurity, node_ids, proportion, fill_colors, at_most)
    lines, ends = _header(filled, rounded, rotate, fontname), []
    for node, depth in reader.walk(None if max_depth is None else max_depth + 1):
        text = labels.lines(node) if max_depth is None or depth <= max_depth else [TRUNCATED]
        colour = f', fillcolor="{labels.colour(node)}"' if filled else ""
        lines.append(f"{node} [label={_quote(text)}{colour}];")
        if node:
            parent = reader.parents[node]
            answer = "yes" if node == labels.children(parent)[0] else "no"
            lines.append(f'{parent} -> {node} [label=" {answer} "];')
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


def _quote(lines: list[str]) -> str:
    """Lines as one DOT string, in which no escape or entity of theirs is read."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'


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
