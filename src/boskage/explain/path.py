"""One row's way through a tree, step by step."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from .._table import Field
from .conditions import Condition
from .reader import TreeReader
from .rows import as_table, first_values
from .wording import abridge, align, show_count, show_value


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
        return abridge(self.text.splitlines(), "line")

    def __str__(self) -> str:
        return self.text


def show_row_value(value: Any, code: float, field: Field) -> str:
    if value is None:
        return "missing"
    remark = " (new, so as missing)" if field.levels else " (missing)"
    return show_value(value, field.kind) + remark * (code != code)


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
        shown = show_row_value(value, codes[column], condition.field)
        table.append((str(condition), shown, reader.show_prediction(node), f"{n_samples:,}"))
    leaf = path[-1]
    ending = f"Predicts {reader.show_prediction(leaf)} at leaf {leaf}"
    text = "\n".join([*align(table), f"{ending}, after {show_count(len(steps), 'split')}."])
    return Explanation(
        tuple(steps), leaf, reader.prediction(leaf), reader.probabilities(leaf), text
    )
