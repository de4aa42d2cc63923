"""A tree as one rule for each leaf."""

from typing import Any, NamedTuple

from .conditions import Condition
from .reader import TreeReader
from .wording import abridge

_TWO_PARTS = " or missing", " nor missing"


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
        return abridge([self.text], "rule")

    def __str__(self) -> str:
        return self.text


class Rules(list[Rule]):
    """A list that prints one rule to a line. A prompt or a notebook shows only the first few."""

    def __repr__(self) -> str:
        return abridge([rule.text for rule in self], "rule")

    def __str__(self) -> str:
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
            text = f"{premise} {reader.show_outcome(node)}"
            found.append(Rule(node, conditions, *predicted, n_samples, text))
    return found


def _premise(clauses: list[str]) -> str:
    if len(clauses) > 1:
        clauses = [f"({words})" if words.endswith(_TWO_PARTS) else words for words in clauses]
    return f"if {' and '.join(clauses)} then" if clauses else "always"
