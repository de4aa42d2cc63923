"""An ensemble's raw predictions as ONNX operators.

ONNX Runtime's tree operators either round their sums to float32 or allow a leaf only one value.
So the trees only name the leaves that a row reaches, and the leaves' values are then looked up and
added in float64, in the order in which `predict` adds them.
"""

from typing import Any

import numpy as np
from scipy import sparse

from .._kernels.tree.passes import sum_from_root
from .._model import Ensemble, Tree
from ._graph import ML, Graph
from ._levels import END, LEFT, RIGHT, search_levels

_MODES = np.array([b"BRANCH_LEQ", b"LEAF"], object)
_BYTES_IN_A_NODE = 64  # at most. This also keeps a tree's leaves countable in float32.
_MAX_BYTES = 2**31  # of a protocol buffer
_MAX_TESTS = 10_000  # on one path. ONNX Runtime loads trees by recursion, and crashes on far more.


def add_ensemble(graph: Graph, table: str, ensemble: Ensemble) -> str:
    """Return the raw predictions, [row, column]."""
    answers, terms = zip(*map(_distinct_leaves, ensemble.trees), strict=True)
    sizes = [matrix.shape[0] for matrix in terms]
    lengths = np.concatenate([np.diff(matrix.indptr) for matrix in terms])
    width = int(lengths.max(initial=1))
    room = _MAX_BYTES - 12 * width * sum(sizes)
    reached = graph.cast(_add_trees(graph, table, ensemble.trees, answers, room), np.int64)
    reached = graph.op("Add", reached, np.cumsum(sizes) - sizes)

    def gather(cells: np.ndarray) -> str:
        return graph.op("Flatten", graph.op("Gather", cells, reached))

    values, columns = np.zeros((sum(sizes), width)), np.zeros((sum(sizes), width), np.int32)
    filled = np.arange(width) < lengths[:, None]
    values[filled] = np.concatenate([matrix.data for matrix in terms])
    columns[filled] = np.concatenate([matrix.indices for matrix in terms])
    if ensemble.link == "median":
        return _median(graph, gather(values), ensemble.weights)
    values *= ensemble.weights.repeat(sizes)[:, None]
    columns += ensemble.columns.repeat(sizes)[:, None].astype(np.int32)
    shape = graph.op("Concat", graph.op("Shape", table, end=1), [len(ensemble.offset)], axis=0)
    start = graph.op("Expand", ensemble.offset, shape)
    sums = graph.op(
        "ScatterElements", start, gather(columns), gather(values), axis=1, reduction="add"
    )
    return graph.op("Div", sums, float(ensemble.divisor))


def _distinct_leaves(tree: Tree) -> tuple[np.ndarray, sparse.csr_array]:
    """For each leaf a row of the matrix, which has its values. Pure leaves share rows."""
    leaves = np.flatnonzero(tree.is_leaf)
    if tree.values.size:
        return np.arange(len(leaves)), sparse.csr_array(tree.values[leaves])
    starts = tree.nodes["threshold"][leaves].view(np.uint64)
    _, first, rows = np.unique(starts, return_index=True, return_inverse=True)
    return rows, tree.leaf_shares()[leaves[first]]


def _add_trees(
    graph: Graph, table: str, trees: tuple[Tree, ...], answers: tuple[np.ndarray, ...], room: int
) -> str:
    """Return the answer of the leaf that each row reaches, [row, tree]."""
    parts = []
    for number, (tree, answer) in enumerate(zip(trees, answers, strict=True)):
        parts.append(_attributes(tree, number, answer))
        room -= _BYTES_IN_A_NODE * len(parts[-1]["nodes_nodeids"])
        if room < 0:
            raise ValueError(
                f"These {len(trees)} trees cannot be exported to ONNX, whose limit is 2 GB. Lower "
                "n_estimators, or raise min_samples_leaf."
            )
    joined: dict[str, Any] = {
        name: np.concatenate([part[name] for part in parts]) for name in parts[0]
    }
    return graph.op("TreeEnsembleRegressor", table, domain=ML, n_targets=len(trees), **joined)


def _attributes(tree: Tree, number: int, answers: np.ndarray) -> dict[str, np.ndarray]:
    """A split of categories becomes a search among thresholds, whose steps are nodes."""
    splits = np.flatnonzero(tree.is_categorical).tolist()
    searches = [search_levels(tree.right_levels(node)) for node in splits]
    lengths, depths = np.ones((2, tree.node_count), np.int64)
    lengths[splits] = [len(search.steps) for search in searches]
    depths[splits] = [search.depth for search in searches]
    if sum_from_root(tree.parents, depths).max() > _MAX_TESTS:
        raise ValueError(
            f"Tree {number} cannot be exported to ONNX: a path in it has over {_MAX_TESTS:,} "
            "tests, which ONNX Runtime cannot load. Set max_depth."
        )
    first, node = lengths.cumsum() - lengths, np.arange(tree.node_count).repeat(lengths)
    ids, in_search, is_leaf = np.arange(len(node)), tree.is_categorical[node], tree.is_leaf[node]
    thresholds, steps = tree.threshold[node], np.where(is_leaf[:, None], END, [LEFT, RIGHT])
    if searches:
        thresholds[in_search] = np.concatenate([search.thresholds for search in searches])
        steps[in_search] = np.concatenate([search.steps for search in searches])
    left, right = first[tree.children_left[node]], first[tree.children_right[node]]
    if_true, if_false = (
        np.select([step == END, step == LEFT, step == RIGHT], [0, left, right], first[node] + step)
        for step in steps.T
    )
    return {
        "nodes_treeids": np.full(len(ids), number),
        "nodes_nodeids": ids,
        "nodes_modes": _MODES[(steps[:, 0] == END).astype(np.intp)],
        "nodes_featureids": tree.feature[node].clip(0),
        "nodes_values_as_tensor": thresholds,
        "nodes_truenodeids": if_true,
        "nodes_falsenodeids": if_false,
        "nodes_missing_value_tracks_true": tree.missing_go_to_left[node] | in_search,
        "target_treeids": np.full(len(answers), number),
        "target_ids": np.full(len(answers), number),
        "target_nodeids": ids[is_leaf],
        "target_weights_as_tensor": answers.astype(np.float64),
    }


def _median(graph: Graph, values: str, weights: np.ndarray) -> str:
    """The least of each row's values at which their running weight reaches half of the whole."""
    order = graph.op("TopK", values, [len(weights)], largest=0, keep=1)
    running = graph.op("CumSum", graph.op("Gather", weights, order), 1)
    half = graph.op("Mul", graph.op("Gather", running, [-1], axis=1), 0.5)
    n_below = graph.op("ReduceSum", graph.cast(graph.op("Less", running, half), np.int64), [1])
    return graph.op(
        "GatherElements", values, graph.op("GatherElements", order, n_below, axis=1), axis=1
    )
