"""The words and the colour of each box in a diagram of scikit-learn's style."""

import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._utils.validation import NONE, SEQUENCE, check, one_of
from .colours import BLUE, class_colours, read_colours, tint
from .reader import TreeReader

TRUNCATED = "(...)"
_LINE_WIDTH = 40
_DARKEST = 0.6  # black text stays legible on it


@dataclass
class NodeLabels:
    """The options are those of `export_graphviz`."""

    reader: TreeReader
    label: str
    impurity: bool
    node_ids: bool
    proportion: bool
    fill_colors: Any
    at_most: str = "<="

    def __post_init__(self) -> None:
        check(one_of("all", "root", "none"), label=self.label)
        check(SEQUENCE, NONE, fill_colors=self.fill_colors)

    def children(self, node: int) -> tuple[int, int]:
        """Where yes leads, and where no does. The question names the smaller set of levels."""
        tree = self.reader.tree
        left = int(tree.children_left[node])
        if tree.is_categorical[node]:
            among = self.reader.levels_reaching(node, int(tree.feature[node]))
            if 2 * len(self.reader.condition(left + 1).passing(among)) > len(among):
                return left, left + 1
        return (left, left + 1) if tree.threshold[node] < np.inf else (left + 1, left)

    def lines(self, node: int) -> list[str]:
        """The node's question, if it is split, and then its numbers."""
        lines = []
        if not self.reader.is_leaf(node):
            condition = self.reader.condition(self.children(node)[0])
            among = self.reader.levels_reaching(node, condition.column)
            lines.append(f"{condition.feature} {condition.predicate(self.at_most, None, among)}")
        named = self.label == "all" or (self.label == "root" and node == 0)
        lines += [f"{name} = {fact}" if named else fact for name, fact in self._facts(node).items()]
        wrapper = textwrap.TextWrapper(_LINE_WIDTH, break_on_hyphens=False, break_long_words=False)
        return [part for line in lines for part in wrapper.wrap(line)]

    def _facts(self, node: int) -> dict[str, str]:
        reader, tree = self.reader, self.reader.tree
        facts = {"node": f"#{node}"} if self.node_ids else {}
        if self.impurity:
            facts[reader.criterion] = reader.show_number(tree.impurity[node])
        count, total = tree.n_node_samples[[node, 0]]
        facts["samples"] = f"{count / total:.1%}" if self.proportion else f"{count:,}"
        if reader.classes:
            facts["value"] = (reader.show_shares if self.proportion else reader.show_weights)(node)
        return facts | {"class" if reader.classes else "value": reader.show_prediction(node)}

    def colour(self, node: int) -> str:
        """By the first output's value, or by its class and that class's lead."""
        darkest = _DARKEST if self.fill_colors is None else 1
        if self.reader.classes is None:
            return tint(self._colours[0], darkest * self._scaled_values[node])
        shares = self.reader.shares(node)
        second, first = np.sort(np.append(shares, 0))[-2:]
        return tint(self._colours[shares.argmax()], darkest * (first - second))

    @cached_property
    def _scaled_values(self) -> np.ndarray:
        values = self.reader.tree.values[:, 0]
        return (values - values.min()) / (np.ptp(values) or 1)

    @cached_property
    def _colours(self) -> list[str]:
        if self.fill_colors is not None:
            return read_colours(self.fill_colors, int(self.reader.tree.n_classes[0]))
        return [BLUE] if self.reader.classes is None else class_colours(self.reader.shares(0))
