"""A fitted tree's nodes in the user's terms, for every way of printing or drawing them."""

import math
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from .._kernels.tree.passes import sum_from_leaves
from .._model import Tree
from .conditions import Condition
from .interface import fitted
from .thresholds import decode_threshold
from .wording import column_names, show_count, show_name, show_number, show_share


class TreeReader:
    """`decimals` rounds all numbers. Without it, thresholds keep the digits that they need."""

    def __init__(
        self,
        model: Any,
        purpose: str,
        feature_names: Any = None,
        class_names: Any = None,
        decimals: int | None = None,
    ) -> None:
        if not fitted(model, purpose)._is_single_tree:
            hint = " Pass one of its estimators_." * hasattr(model, "estimators_")
            raise TypeError(
                f"{purpose} needs a single tree, which this {type(model).__name__} is not.{hint}"
            )
        self.tree: Tree = model.tree_
        self.fields, self.statistics = model._schema_.fields, model._schema_.statistics
        self.classes: list[np.ndarray] | None = model._classes_
        self.criterion: str = model._tree_parameters().criterion
        self.decimals = decimals
        self.names = _renamed(column_names(model._schema_), feature_names, "feature_names")
        self.class_names = [list(map(show_name, labels)) for labels in self.classes or ()]
        if self.classes and class_names is not None and not isinstance(class_names, bool):
            if len(self.classes) > 1:
                raise ValueError("class_names needs a tree with one output.")
            self.class_names = [_renamed(self.class_names[0], class_names, "class_names")]

    def walk(self, max_depth: int | None = None) -> Iterator[tuple[int, int]]:
        """Each node down to `max_depth` and its depth, in reading order."""
        stack = [(0, 0)]
        while stack:
            node, depth = stack.pop()
            yield node, depth
            if depth != max_depth and not self.is_leaf(node):
                left = int(self.tree.children_left[node])
                stack += (left + 1, depth + 1), (left, depth + 1)

    def is_leaf(self, node: int) -> bool:
        return self.tree.children_left[node] < 0

    @cached_property
    def parents(self) -> np.ndarray:
        return self.tree.parents

    def condition(self, node: int, code: float | None = None) -> Condition:
        """What leads to a node from its parent, worded so that it holds for this encoded value."""
        tree, parent = self.tree, int(self.parents[node])
        column, is_left = int(tree.feature[parent]), node == tree.children_left[parent]
        field, threshold = self.fields[column], float(tree.threshold[parent])
        missing = bool(tree.missing_go_to_left[parent] == is_left)
        make = partial(Condition, self.names[column], column, field, missing=missing)
        is_missing = code is not None and math.isnan(code)
        had_missing = self.statistics is None or bool(self.statistics.had_missing[column])
        if tree.is_categorical[parent]:
            levels = tuple(field.levels[level] for level in tree.right_levels(parent))
            make = partial(make, mentions_missing=had_missing or is_missing)
            return make(excluded=levels) if is_left else make(levels=levels)
        if threshold == math.inf:
            return make() if is_left else make(levels=())
        margin = float(tree.margins[parent]) if len(tree.margins) else 0.0
        saw_missing = is_missing or (had_missing and bool(tree.saw_missing[parent]))
        if code is not None and not is_missing:
            margin = min(margin, abs(code - threshold))
        limit = decode_threshold(field, threshold, margin)
        if self.decimals is not None and isinstance(limit, float) and not field.levels:
            limit = round(threshold, self.decimals)
        low, high = (None, limit) if is_left else (limit, None)
        return make(low=low, high=high, mentions_missing=saw_missing)

    def levels_reaching(self, node: int, column: int) -> tuple[Any, ...]:
        """The levels of a column that the splits above a node let through."""
        levels = self.fields[column].levels
        while node:
            parent = int(self.parents[node])
            if self.tree.feature[parent] == column and self.tree.is_categorical[parent]:
                levels = self.condition(node).passing(levels)
            node = parent
        return levels

    def shares(self, node: int, output: int = 0) -> np.ndarray:
        return self.tree.value[node, output, : self.tree.n_classes[output]]

    def prediction(self, node: int) -> Any:
        """What `predict` would give were the node a leaf; a tuple for several outputs."""
        values = self.tree.value[node]
        if self.classes is None:
            each = values[:, 0].tolist()
        else:
            each = [_label(c, k) for c, k in zip(self.classes, values.argmax(axis=1), strict=True)]
        return each[0] if len(each) == 1 else tuple(each)

    def probabilities(self, node: int) -> Any:
        """The share of each class that has one; a tuple for several outputs; None for numbers."""
        each = []
        for output, labels in enumerate(self.classes or ()):
            shares = self.shares(node, output)
            each.append({_label(labels, k): shares.item(k) for k in np.flatnonzero(shares)})
        return each[0] if len(each) == 1 else tuple(each) or None

    @cached_property
    def digits(self) -> list[int]:
        """For each output, enough to tell apart values that are large but alike."""
        values = self.tree.values
        spans = np.ptp(values, axis=0)
        ratios = np.abs(values).max(axis=0) / np.where(spans, spans, np.inf)
        return np.minimum(4 + np.log10(np.maximum(ratios, 1)), 17).astype(int).tolist()

    def show_number(self, value: float, digits: int = 4) -> str:
        return show_number(value, digits) if self.decimals is None else f"{value:.{self.decimals}f}"

    def show_output(self, node: int, output: int) -> str:
        """The predicted number, or the likeliest class and its share."""
        shares = self.shares(node, output)
        if self.classes is None:
            return self.show_number(shares[0], self.digits[output])
        return f"{self.class_names[output][shares.argmax()]} ({show_share(shares.max())})"

    def show_prediction(self, node: int) -> str:
        each = [self.show_output(node, output) for output in range(self.tree.n_outputs)]
        return each[0] if len(each) == 1 else f"[{', '.join(each)}]"

    def show_rows(self, node: int) -> str:
        return f"from {show_count(self.tree.n_node_samples[node], 'row')}"

    def show_outcome(self, node: int) -> str:
        return f"{self.show_prediction(node)} {self.show_rows(node)}"

    def show_weights(self, node: int) -> str:
        """The training weight of each class, or for numbers the total."""
        total = self.tree.weighted_n_node_samples[node]
        if self.classes is None:
            return self.show_number(total)
        return self.show_shares(node, total)

    def show_shares(self, node: int, total: float = 1.0) -> str:
        outputs = (self.shares(node, output) * total for output in range(self.tree.n_outputs))
        return ", ".join(f"[{', '.join(map(self.show_number, part))}]" for part in outputs)

    @cached_property
    def leaf_counts(self) -> np.ndarray:
        """For each node, the number of leaves at or below it."""
        counts = self.tree.is_leaf.astype(float)[:, None]
        sum_from_leaves(self.parents, counts)
        return counts[:, 0].astype(int)


def _label(labels: np.ndarray, k: int | np.integer) -> Any:
    """As a Python value, but for times, which that could turn into integers."""
    return labels[k] if labels.dtype.kind in "Mm" else labels.item(k)


def _renamed(names: list[str], given: Any, parameter: str) -> list[str]:
    if given is None:
        return names
    if isinstance(given, str) or not np.iterable(given):
        raise TypeError(f"{parameter} must be a list of names. Got {given!r}.")
    renamed = list(map(show_name, given))
    if len(renamed) != len(names):
        raise ValueError(f"{parameter} must have {len(names)} names, but has {len(renamed)}.")
    return renamed
