"""A tree in words: as an outline, as a rule for each leaf, or as one row's path."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from .._parameters import BOOL, NONE, at_least, check
from .conditions import Condition
from .reader import TreeReader
from .rows import as_table, first_values
from .wording import Text, align, show_count, show_value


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
    |--- kind not in {elm}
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
    words = f"{'class' if reader.classes else 'value'}: {_outcome(reader, node)}"
    if show_weights:
        words += f", weights: {reader.show_weights(node)}"
    if reader.is_leaf(node):
        return words
    return f"truncated branch of {reader.leaf_counts[node]:,} leaves, {words}"


def _outcome(reader: TreeReader, node: int) -> str:
    return f"{reader.show_prediction(node)} {reader.show_rows(node)}"


class Rule(NamedTuple):
    """The way to one leaf.

    Attributes
    ----------
    leaf : int
        The node number, as `apply` gives it.
    conditions : tuple of Condition
        One for each column that the path tests. A row must meet them all.
    prediction : number or class; a tuple of them for several outputs
    probabilities : dict from class to share, without the zeros; a tuple of them; or None
    n_samples : int
    text : str
    """

    leaf: int
    conditions: tuple[Condition, ...]
    prediction: Any
    probabilities: Any
    n_samples: int
    text: str

    def __repr__(self) -> str:
        return self.text


class Rules(list[Rule]):
    """A list that prints one rule to a line."""

    def __repr__(self) -> str:
        return "\n".join(rule.text for rule in self)


def rules(model: Any) -> Rules:
    reader, found = TreeReader(model, "rules"), Rules()
    # For each node on the current path, the merged condition on each column, and its wording.
    path: list[dict[int, tuple[Condition, str]]] = [{}]
    for node, depth in reader.walk():
        if node:
            above, condition = path[depth - 1], reader.condition(node)
            if condition.column in above:
                condition = above[condition.column][0].then(condition)
            path[depth:] = [above | {condition.column: (condition, str(condition))}]
        if reader.is_leaf(node):
            conditions = tuple(condition for condition, _ in path[-1].values())
            premise = _premise([words for _, words in path[-1].values()])
            predicted = reader.prediction(node), reader.probabilities(node)
            n_samples = int(reader.tree.n_node_samples[node])
            text = f"{premise} {_outcome(reader, node)}"
            found.append(Rule(node, conditions, *predicted, n_samples, text))
    return found


def _premise(clauses: list[str]) -> str:
    if len(clauses) > 1:
        clauses = [f"({words})" if words.endswith(" or missing") else words for words in clauses]
    return f"if {' and '.join(clauses)} then" if clauses else "always"


class Step(NamedTuple):
    """A condition that the row's `value` met, and the node to which that led."""

    condition: Condition
    value: Any
    node: int
    prediction: Any
    n_samples: int


@dataclass(frozen=True, repr=False)
class Explanation:
    """One row's path, which prints as a table.

    Attributes
    ----------
    steps : tuple of Step
        From the root down: `condition`, the row's `value` (None if missing), and the `node`
        reached, with its `prediction` and `n_samples`.
    leaf, prediction, probabilities
        As in a `Rule`.
    text : str
    """

    steps: tuple[Step, ...]
    leaf: int
    prediction: Any
    probabilities: Any
    text: str

    def __repr__(self) -> str:
        return self.text


def explain(model: Any, row: Any) -> Explanation:
    reader, X = TreeReader(model, "explain"), as_table(model, row)
    tree, codes = reader.tree, model._read(X).dense()[0].tolist()
    path = model.decision_path(X).indices.tolist()
    columns = tree.feature[path[:-1]].tolist()
    steps = []
    table = [("condition", "this row", "prediction", "training rows")]
    table.append(("(all rows)", "", reader.show_prediction(0), f"{tree.n_node_samples[0]:,}"))
    for node, column, value in zip(path[1:], columns, first_values(model, X, columns), strict=True):
        condition, n_samples = reader.condition(node, codes[column]), int(tree.n_node_samples[node])
        steps.append(Step(condition, value, node, reader.prediction(node), n_samples))
        shown = "missing" if value is None else show_value(value, condition.field.kind)
        if value is not None and codes[column] != codes[column]:
            shown += " (new, so as missing)"
        table.append((str(condition), shown, reader.show_prediction(node), f"{n_samples:,}"))
    leaf = path[-1]
    ending = f"Predicts {reader.show_prediction(leaf)} at leaf {leaf}"
    text = "\n".join([*align(table), f"{ending}, after {show_count(len(steps), 'split')}."])
    return Explanation(
        tuple(steps), leaf, reader.prediction(leaf), reader.probabilities(leaf), text
    )
