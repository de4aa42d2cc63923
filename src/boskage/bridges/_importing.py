"""What all imports share: another library's nodes as a `Tree`, and trees as an estimator."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._kernels.tree.builder import (
    LEVEL_FLAGS,
    LEVELS_AS_BITS,
    MISSING_RIGHT,
    NODE,
    SHARE,
    make_leaves,
)
from .._kernels.tree.passes import sum_from_leaves
from .._model import Ensemble, Tree
from .._table import Field, Schema
from .._table.fields import EMPTY
from .._table.levels import distinct_levels
from .._table.sources import Source
from .._table.values import Labels
from ..imported import ImportedClassifier, ImportedRegressor
from ..tree import DecisionTreeRegressor

_LEAST_WEIGHT = 1e-16  # SHAP divides by a node's weight, which a sum of hessians may leave at zero


class Unmatched(Exception):
    """Why the predictions of a model cannot be reproduced."""


@dataclass
class Nodes:
    """A tree's arrays, in any order that starts at the root. Unreachable nodes are dropped."""

    left: np.ndarray  # negative in a leaf
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray  # values up to this go left
    missing_left: np.ndarray
    values: np.ndarray  # [node, output or class]
    counts: np.ndarray
    weights: np.ndarray
    # Boosting records each split's gain instead of impurities, and only its leaves' values count.
    impurity: np.ndarray | None = None
    gains: np.ndarray | None = None
    margins: np.ndarray | None = None
    # For each split of categories, whether each level goes left.
    left_levels: dict[int, np.ndarray] = field(default_factory=dict)

    def tree(self, n_features: int, n_classes: Sequence[int] | None = None) -> Tree:
        order, parents = self._breadth_first()
        is_split = self.left[order] >= 0
        inner, leaves = np.flatnonzero(is_split), np.flatnonzero(~is_split)
        values, weights = self.values[order].astype(float), self.weights[order].astype(float)
        if self.impurity is None:
            values, weights, impurity = self._from_leaves(order, parents)
        else:
            impurity = self.impurity[order].astype(float)
        shares, first_shares = np.empty(0, SHARE), np.zeros(len(leaves), np.int64)
        if n_classes is not None:
            (shares, first_shares), values = _shares(values[leaves]), np.empty((len(order), 0))
        nodes, splits = np.zeros(len(order), NODE), order[inner]
        nodes[leaves] = make_leaves(first_shares)
        nodes["jump"][inner] = 1 + 2 * np.arange(len(inner)) - inner
        nodes["threshold"][inner] = self.threshold[splits]
        nodes["feature"][inner] = self.feature[splits] + MISSING_RIGHT * ~self.missing_left[splits]
        return Tree(
            n_features,
            np.array([1] * values.shape[1] if n_classes is None else n_classes, np.intp),
            weighted_n_node_samples=weights,
            impurity=impurity,
            counts=self.counts[order].astype(np.uint32),
            margins=np.array([] if self.margins is None else self.margins[order], np.float32),
            levels=self._set_levels(nodes, order),
            nodes=nodes,
            values=values,
            shares=shares,
        )

    def _breadth_first(self) -> tuple[np.ndarray, np.ndarray]:
        """The old number of each node, and the new number of its parent."""
        children = np.column_stack([self.left, self.right])
        # Our splits of categories send missing values left.
        turned = [node for node in self.left_levels if not self.missing_left[node]]
        children[turned] = children[turned, ::-1]
        layers = [np.zeros(1, np.intp)]
        while len(layers[-1]):
            layers.append(children[layers[-1][self.left[layers[-1]] >= 0]].ravel())
        order = np.concatenate(layers)
        return order, np.append(-1, np.flatnonzero(self.left[order] >= 0).repeat(2))

    def _from_leaves(self, order: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, ...]:
        """Mean values, weights, and impurities whose decreases are the gains."""
        assert self.gains is not None
        is_leaf = self.left[order] < 0
        values = np.where(is_leaf[:, None], self.values[order], 0).astype(float)
        weights = np.maximum(self.weights[order], _LEAST_WEIGHT) * is_leaf
        gains = np.where(is_leaf, 0, self.gains[order].clip(0))
        sums = np.column_stack([weights, gains, values * weights[:, None]])
        sum_from_leaves(parents, sums)
        means = sums[:, 1:] / sums[:, :1]
        values[~is_leaf] = means[~is_leaf, 1:]
        return values, sums[:, 0].copy(), means[:, 0].copy()

    def _set_levels(self, nodes: np.ndarray, order: np.ndarray) -> np.ndarray:
        """Point the splits of categories to their sets, and return all the sets."""
        sets, start = [np.empty(0, np.uint32)], 0
        for place in np.flatnonzero(np.isin(order, list(self.left_levels)) & (nodes["jump"] > 0)):
            node = order[place]
            goes_right = self.left_levels[node] != self.missing_left[node]
            if not goes_right.any():
                nodes["feature"][place], nodes["threshold"][place] = self.feature[node], np.inf
                continue
            words, flag = np.flatnonzero(goes_right), LEVEL_FLAGS - LEVELS_AS_BITS
            if (n_words := words[-1] // 32 + 1) <= len(words):
                bits = np.isin(np.arange(32 * n_words), words)
                words, flag = np.packbits(bits, bitorder="little").view("<u4"), LEVELS_AS_BITS
            nodes["feature"][place] = int(self.feature[node]) | flag
            nodes["threshold"][place] = np.uint64(len(words) << 32 | start).view(np.float64)
            sets.append(words.astype(np.uint32))
            start += len(words)
        return np.concatenate(sets)


def _shares(leaves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lists of class shares, and where each leaf's starts. Pure leaves use the first ones."""
    n_columns, lengths = leaves.shape[1], np.count_nonzero(leaves, axis=1)
    is_pure = (lengths == 1) & (leaves.max(axis=1) == 1)
    lengths[is_pure] = 0
    ends, mixed = n_columns + lengths.cumsum(), leaves[~is_pure]
    shares = np.zeros(ends[-1], SHARE)
    shares["value"] = np.append(np.ones(n_columns), mixed[mixed != 0])
    shares["column"] = np.append(np.arange(n_columns), np.nonzero(mixed)[1])
    shares["last"][:n_columns] = shares["last"][ends - 1] = 1
    return shares, np.where(is_pure, leaves.argmax(axis=1), ends - lengths)


def unpack_bits(words: Any) -> np.ndarray:
    """The positions of the set bits in 32-bit words."""
    return np.flatnonzero(np.unpackbits(np.array(words, "<u4").view(np.uint8), bitorder="little"))


def level_field(levels: Sequence[Any], column: Any, kind: str = "category") -> Field:
    """The field whose codes are the positions in `levels`."""
    distinct = distinct_levels(levels, ordered=True)
    if len(distinct) != len(levels):
        raise Unmatched(
            f"column {column!r} has levels that boskage reads as missing, such as None, or as one "
            "level, such as texts that differ only in the spaces around them."
        )
    return Field(kind, distinct) if distinct else EMPTY


def column_names(
    stored: Sequence[str] | None, n_columns: int, X: Source | None
) -> tuple[Hashable, ...] | None:
    """The names in X, which must be those that a booster has stored as text, or else those."""
    if stored is not None and list(stored) == list(map(str, range(n_columns))):
        stored = None  # the names that pandas makes up
    if X is not None and X.shape[1] != n_columns:
        raise Unmatched(f"it has {n_columns} columns, but X has {X.shape[1]}.")
    if X is None or X.names is None:
        return None if stored is None else tuple(stored)
    for name, given in zip(stored or (), X.names, strict=False):
        if name.replace(" ", "_") != str(given).replace(" ", "_"):
            raise Unmatched(f"it has the column {name!r} where X has {given!r}.")
    return X.names


def declared_levels(X: Source) -> dict[int, list[Any]]:
    """The levels of the columns that have a categorical type."""
    columns = enumerate(map(X.column, range(X.shape[1])))
    return {j: list(x.levels) for j, x in columns if isinstance(x, Labels) and x.declared}


def as_estimator(
    source: str,
    schema: Schema,
    ensemble: Ensemble,
    classes: list[np.ndarray] | None,
    member: Any = None,
) -> Any:
    """`member` is an unfitted tree of the members' kind, by default that of boosting."""
    if not ensemble.trees:
        raise Unmatched("it has no trees.")
    model = ImportedRegressor() if classes is None else ImportedClassifier()
    n_outputs = len(ensemble.offset if classes is None else classes)
    model._adopt(schema, classes, 1 if ensemble.link == "sorted" else n_outputs)
    member = DecisionTreeRegressor() if member is None else member
    model._restore({"_ensemble_": ensemble, "source_": source, "estimator_": member})
    return model


def class_labels(model: Any, link: str, n_scores: int) -> list[np.ndarray] | None:
    """The classes of an estimator, or of a Booster, whose classes are numbered."""
    if link not in ("logistic", "softmax"):
        return None
    n_classes = 2 if link == "logistic" else n_scores
    classes = np.array(getattr(model, "classes_", range(n_classes)))
    if len(classes) != n_classes:
        raise Unmatched(f"it has {len(classes)} classes, but its objective is for {n_classes}.")
    return [classes]
