"""One tree: the arrays that the kernels read, and scikit-learn's view of them."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._kernels.common.threads import ThreadPool
from .._kernels.predict.predictor import Predictor
from .._kernels.tree.builder import (
    LEVEL_FLAGS,
    LEVELS_AS_BITS,
    MISSING_RIGHT,
    MISSING_UNSEEN,
    NO_FLAGS,
    make_leaves,
)
from .._kernels.tree.passes import sum_from_leaves, sum_from_root, trace_paths
from .._table import Schema, Table
from .._table.fields import NUMBER

NO_CHILD = -1
UNDEFINED = -2


def _frozen(array: np.ndarray) -> np.ndarray:
    array.setflags(write=False)
    return array


def _read_numbers(X: Any, n_columns: int) -> Table:
    return Schema(None, (NUMBER,) * n_columns).read(X, "Tree")


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A binary tree as read-only arrays with one element for each node. The root is node 0.

    Attributes
    ----------
    node_count, n_leaves, max_depth : int
    children_left, children_right : ndarray
        -1 for a leaf. Children come after their parent, the right one just after the left.
    feature : ndarray
        The column that a node splits on; -2 for a leaf.
    threshold : ndarray
        Values up to this go left. -2 for a leaf, NaN for a split of categories (see
        `right_levels`), and inf for a split of the missing values from all others.
    missing_go_to_left, is_categorical : ndarray of bool
    split_kind : ndarray of int8
        -1 for a leaf, 0 for a split at a threshold, and 1 for a split into sets of levels.
    value : ndarray of shape (node_count, n_outputs, max_n_classes)
        The prediction: class shares, or a number.
    impurity, n_node_samples, weighted_n_node_samples : ndarray

    Methods
    -------
    apply(X), decision_path(X), predict(X)
        Each row's leaf, the nodes that it passes, and its leaf's `value`. X holds numbers, in the
        order of the columns at fit; for a category, the level's position in `categories_`.
    compute_node_depths()
        The depth of each node, where the root's is 1.
    compute_feature_importances(normalize=True)
        The decrease in impurity that each feature brings, by default as a share of the total.
    compute_partial_dependence(X, target_features, out)
        Add to `out` the mean prediction of a regression tree when only these features are known.
    """

    n_features: int
    n_classes: np.ndarray  # of each output; 1 for a number
    weighted_n_node_samples: np.ndarray
    impurity: np.ndarray
    counts: np.ndarray
    # No training value in a node is nearer than this to its threshold. A forest keeps none.
    margins: np.ndarray
    # `_kernels/tree/nodes.pxd` gives the layout of these.
    nodes: np.ndarray
    values: np.ndarray  # [node, output]; no columns in a tree of classes
    shares: np.ndarray  # the leaves' classes
    levels: np.ndarray  # the sets of the categorical splits

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                _frozen(value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, tuple(getattr(self, field.name) for field in fields(self))

    @classmethod
    def many(
        cls, n_features: int, n_classes: np.ndarray, grown: list[dict[str, np.ndarray]]
    ) -> list[Tree]:
        """From the grower's arrays, which are read-only already. `Tree()` is slower by far."""
        shared = {"n_features": n_features, "n_classes": _frozen(n_classes)}
        trees = [object.__new__(cls) for _ in grown]
        for tree, arrays in zip(trees, grown, strict=True):
            object.__setattr__(tree, "__dict__", arrays | shared)
        return trees

    def with_arrays(self, **arrays: np.ndarray) -> Tree:
        """As `dataclasses.replace`, which takes as long as growing a small tree."""
        twin, state = object.__new__(Tree), vars(self)
        if len(state) > len(self.__dataclass_fields__):  # cached properties would be stale
            state = {name: state[name] for name in self.__dataclass_fields__}
        for array in arrays.values():
            _frozen(array)
        object.__setattr__(twin, "__dict__", state | arrays)
        return twin

    def __repr__(self) -> str:
        return f"<Tree of {self.node_count} nodes>"

    @property
    def node_count(self) -> int:
        return len(self.nodes)

    capacity = node_count

    @property
    def n_leaves(self) -> int:
        return (self.node_count + 1) // 2

    @property
    def n_outputs(self) -> int:
        return len(self.n_classes)

    @property
    def max_n_classes(self) -> int:
        return int(self.n_classes.max())

    @property
    def max_depth(self) -> int:
        return int(self.depths.max())

    @property
    def is_leaf(self) -> np.ndarray:
        return self.nodes["jump"] == 0

    @cached_property
    def children_left(self) -> np.ndarray:
        children = np.arange(self.node_count) + self.nodes["jump"]
        return _frozen(np.where(self.is_leaf, NO_CHILD, children))

    @cached_property
    def children_right(self) -> np.ndarray:
        return _frozen(np.where(self.is_leaf, NO_CHILD, self.children_left + 1))

    @cached_property
    def feature(self) -> np.ndarray:
        columns = (self.nodes["feature"] & NO_FLAGS).astype(np.intp)
        return _frozen(np.where(self.is_leaf, UNDEFINED, columns))

    @cached_property
    def threshold(self) -> np.ndarray:
        thresholds = np.where(self.is_categorical, np.nan, self.nodes["threshold"])
        return _frozen(np.where(self.is_leaf, UNDEFINED, thresholds))

    @cached_property
    def is_categorical(self) -> np.ndarray:
        return _frozen(self.nodes["feature"] & LEVEL_FLAGS != 0)

    @cached_property
    def split_kind(self) -> np.ndarray:
        return _frozen(np.where(self.is_leaf, -1, self.is_categorical).astype(np.int8))

    @cached_property
    def missing_go_to_left(self) -> np.ndarray:
        return _frozen((self.nodes["feature"] & MISSING_RIGHT == 0) & ~self.is_leaf)

    @cached_property
    def saw_missing(self) -> np.ndarray:
        """For a split at a threshold, whether any training row may have lacked the feature."""
        return _frozen(self.nodes["feature"] & MISSING_UNSEEN == 0)

    @cached_property
    def n_node_samples(self) -> np.ndarray:
        return _frozen(self.counts.astype(np.intp))

    @property
    def splits(self) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that are split, and their left children."""
        inner = np.flatnonzero(self.nodes["jump"])
        return inner, inner + self.nodes["jump"][inner]

    @property
    def parents(self) -> np.ndarray:
        inner, left = self.splits
        parents = np.full(self.node_count, NO_CHILD)
        parents[left] = parents[left + 1] = inner
        return parents

    @property
    def depths(self) -> np.ndarray:
        return sum_from_root(self.parents, np.ones(self.node_count, np.int64)) - 1

    def right_levels(self, node: int) -> np.ndarray:
        """The codes of the levels that a categorical split sends right. All others go left."""
        if not self.is_categorical[node]:
            raise ValueError(f"Node {node} is not a split of categories.")
        size, start = divmod(int(self.nodes["threshold"][node].view(np.uint64)), 1 << 32)
        words = self.levels[start : start + size]
        if self.nodes["feature"][node] & LEVELS_AS_BITS:
            return np.flatnonzero(words[:, None] >> np.arange(32) & 1)
        return words.astype(np.intp)

    def leaf_shares(self) -> sparse.csr_array:
        """The class shares of each leaf, as a matrix of nodes by the classes of all outputs."""
        leaves = np.flatnonzero(self.is_leaf)
        starts = self.nodes["threshold"][leaves].view(np.uint64).astype(np.uint32).astype(np.intp)
        ends = np.flatnonzero(self.shares["last"]) + 1
        lengths = ends[np.searchsorted(ends, starts, side="right")] - starts
        at = np.arange(lengths.sum()) + np.repeat(starts + lengths - lengths.cumsum(), lengths)
        cells = np.repeat(leaves, lengths), self.shares["column"][at]
        shape = self.node_count, self.n_classes.sum()
        return sparse.csr_array((self.shares["value"][at], cells), shape=shape)

    def node_values(self) -> np.ndarray:
        """What each node would predict: a number for each output, or a share for each class."""
        if self.values.size:
            return self.values
        weights = self.weighted_n_node_samples[:, None]
        values = self.leaf_shares().toarray() * weights
        sum_from_leaves(self.parents, values)
        return values / weights

    @cached_property
    def value(self) -> np.ndarray:
        value = np.zeros((self.node_count, self.n_outputs, self.max_n_classes))
        value[:, np.arange(self.max_n_classes) < self.n_classes[:, None]] = self.node_values()
        return _frozen(value)

    def apply(self, X: Any) -> np.ndarray:
        rows = _read_numbers(X, self.n_features).rows()
        leaves = np.empty((rows.shape[0], 1), np.int64)
        self._predictor.apply(rows, leaves, ThreadPool(1))
        return leaves[:, 0]

    @cached_property
    def _predictor(self) -> Predictor:
        # Of a copy, or else the two would keep each other alive.
        return Predictor([replace(self)], np.ones(1), np.zeros(1, np.intp))

    def decision_path(self, X: Any) -> sparse.csr_array:
        return self.paths_to(self.apply(X))

    def predict(self, X: Any) -> np.ndarray:
        values = self.value[self.apply(X)]
        return values[:, 0] if self.n_outputs == 1 else values

    def compute_node_depths(self) -> np.ndarray:
        return self.depths + 1

    def compute_feature_importances(self, normalize: bool = True) -> np.ndarray:
        decreases = self.impurity_decreases()
        return decreases / (
            (decreases.sum() or 1) if normalize else self.weighted_n_node_samples[0]
        )

    def compute_partial_dependence(self, X: Any, target_features: Any, out: np.ndarray) -> None:
        """At a split of any other feature, a row goes both ways as the training weight did."""
        features = np.asarray(target_features).tolist()
        if not set(features) <= set(range(self.n_features)):
            raise ValueError(f"target_features must be positions of columns. Got {features}.")
        known = dict(zip(features, _read_numbers(X, len(features)).dense().T, strict=True))
        weights, stack = self.weighted_n_node_samples, [(0, np.ones(len(out)))]
        while stack:
            node, reach = stack.pop()
            left, feature = self.children_left[node], self.feature[node]
            if left == NO_CHILD:
                out += reach * self.value[node, 0, 0]
            elif reach.any():
                if feature in known:
                    to_left = self._goes_left(node, known[feature])
                else:
                    to_left = weights[left] / weights[node]
                stack += (left, reach * to_left), (left + 1, reach * (1 - to_left))

    def _goes_left(self, node: int, values: np.ndarray) -> np.ndarray:
        if self.is_categorical[node]:
            return ~np.isin(values, self.right_levels(node))
        missing_left = self.missing_go_to_left[node]
        return np.where(np.isnan(values), missing_left, values <= self.threshold[node])

    def impurity_decreases(self) -> np.ndarray:
        """For each feature, the weighted impurity that its splits remove."""
        inner, left = self.splits
        costs = self.weighted_n_node_samples * self.impurity
        decreases = np.maximum(costs[inner] - costs[left] - costs[left + 1], 0)
        features = self.nodes["feature"][inner] & NO_FLAGS
        return np.bincount(features, decreases, self.n_features).astype(float)

    def paths_to(self, leaves: np.ndarray) -> sparse.csr_array:
        """An indicator matrix of the nodes above each leaf, and the leaf."""
        ends = np.cumsum(self.depths[leaves] + 1)
        nodes = trace_paths(self.parents, leaves, ends)
        parts = np.ones(len(nodes), np.intp), nodes, np.append(0, ends)
        return sparse.csr_array(parts, shape=(len(leaves), self.node_count))

    def voting(self) -> Tree:
        """The same tree of classes, with each leaf wholly for its likeliest one."""
        nodes, shares = self.nodes.copy(), np.ones(self.n_classes[0], self.shares.dtype)
        shares["column"] = np.arange(len(shares))
        nodes[self.is_leaf] = make_leaves(self.leaf_shares()[self.is_leaf].argmax(axis=1))
        return replace(self, nodes=nodes, shares=shares)

    def on_columns(self, columns: np.ndarray) -> Tree:
        """The same tree for a table of only these columns, which are sorted."""
        return self.renumbered(np.searchsorted(columns, np.arange(self.n_features)), len(columns))

    def renumbered(self, places: np.ndarray, n_features: int) -> Tree:
        """The same tree for a table of `n_features` columns, with its own at these places."""
        nodes = self.nodes.copy()
        features = nodes["feature"] & NO_FLAGS
        nodes["feature"] += (places[features].astype(np.uint32) - features) * ~self.is_leaf
        return replace(self, nodes=nodes, n_features=n_features)
