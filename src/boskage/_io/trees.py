"""Trees as blocks of narrow arrays, less than half their size in memory, and back to the bit.

Unpacking checks every index, so whatever it returns is a tree that the kernels can walk.
docs/file-format.md lists the arrays.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from .._kernels.tree.builder import MISSING_UNSEEN, NO_FLAGS, NODE, SHARE, make_leaves
from .._kernels.tree.passes import sum_from_leaves
from .._model import Tree
from .require import is_vector, is_within, require

Block = dict[str, Any]

_NODES_IN_A_BLOCK = 1 << 17  # enough to repay NumPy's calls, and few enough to stay in cache
_FLAG_SHIFT = 29
_IS_SET = 0b011  # a list or a bitmap of levels; 0b100 sends missing values right
_NONE_MISSING = 0b1000
_U32 = 1 << 32


def pack_trees(trees: Sequence[Tree]) -> list[Block]:
    starts = np.cumsum([0, *(tree.node_count for tree in trees)])
    runs = groupby(
        zip(trees, starts // _NODES_IN_A_BLOCK, strict=False),
        lambda pair: (pair[1], pair[0].n_features, pair[0].n_classes.tolist()),
    )
    return [_pack_block([tree for tree, _ in run]) for _, run in runs]


def unpack_trees(blocks: list[Block]) -> tuple[Tree, ...]:
    return tuple(tree for block in blocks for tree in _unpack_block(block))


def _pack_block(trees: list[Tree]) -> Block:
    def joined(name: str) -> np.ndarray:
        arrays = [getattr(tree, name) for tree in trees]
        return np.concatenate([a.ravel().view(np.uint8) for a in arrays]).view(arrays[0].dtype)

    nodes, shares, impurity = joined("nodes"), joined("shares"), joined("impurity")
    is_split, is_impure = nodes["jump"] != 0, impurity.view(np.uint64) != 0
    inner, leaves = np.flatnonzero(is_split), np.flatnonzero(~is_split)
    splits = nodes.take(inner)
    left = inner + splits["jump"]
    first_shares = nodes["threshold"][leaves if len(shares) else []].view(np.uint64)

    def tally(amounts: np.ndarray) -> np.ndarray:
        """Only the leaves', if they are whole numbers that add up to the splits'."""
        whole = amounts.max() < _U32 and not (amounts != amounts // 1).any()
        if whole and (amounts[inner] == amounts[left] + amounts[left + 1]).all():
            return amounts[leaves].astype(np.uint32)
        return amounts

    arrays = {
        "n_classes": trees[0].n_classes,
        "n_nodes": np.array([len(tree.nodes) for tree in trees]),
        "n_shares": np.array([len(tree.shares) for tree in trees]),
        "n_levels": np.array([len(tree.levels) for tree in trees]),
        "is_split": np.packbits(is_split),
        **_pack_splits(splits),
        "levels": joined("levels"),
        "values": joined("values"),
        "first_share": first_shares % _U32,
        "share_value": shares["value"],
        "share_column": shares["column"],
        "share_is_last": np.packbits(shares["last"]),
        "is_impure": np.packbits(is_impure),
        "impurity": impurity.compress(is_impure),
        "count": tally(joined("counts")),
        "weight": tally(joined("weighted_n_node_samples")),
    }
    if len(margins := joined("margins")):
        arrays |= {"margin": margins, "n_margins": np.array([len(tree.margins) for tree in trees])}
    return {"n_features": int(trees[0].n_features)} | {
        name: narrowed(array) for name, array in arrays.items()
    }


def _pack_splits(splits: np.ndarray) -> dict[str, np.ndarray]:
    flags = splits["feature"] >> _FLAG_SHIFT
    is_set = flags & _IS_SET != 0
    sets = splits["threshold"][is_set].view(np.uint64)
    return {
        "jump": splits["jump"],
        "feature": splits["feature"] & NO_FLAGS,
        "flags": flags + _NONE_MISSING * (splits["feature"] & MISSING_UNSEEN != 0),
        "threshold": splits["threshold"][~is_set],
        "set_start": sets % _U32,
        "set_size": sets // _U32,
    }


def narrowed(array: np.ndarray) -> np.ndarray:
    """In the narrowest type that loses nothing. No integer here is negative."""
    if array.dtype.kind != "f":
        return array.astype(np.min_scalar_type(array.max(initial=0)))
    with np.errstate(all="ignore"):
        singles = array.astype(np.float32)
    return singles if (singles == array).all() else np.ascontiguousarray(array)


def _integers(block: Block, name: str, length: Any, low: int = 0, end: int = _U32) -> np.ndarray:
    array = block[name]
    require(is_vector(array, "u", length) and is_within(array, low, end), f"A tree's {name}")
    return array.astype(np.int64)


def _floats(block: Block, name: str, length: Any) -> np.ndarray:
    require(is_vector(block[name], "f", length), f"A tree's {name}")
    with np.errstate(invalid="ignore"):
        return np.array(block[name], np.float64)


def _bits(block: Block, name: str, length: int) -> np.ndarray:
    require(is_vector(block[name], "u1", (length + 7) // 8), f"A tree's {name}")
    return np.unpackbits(block[name], count=length).view(bool)


class _Shape:
    """How a block's nodes are linked: each but the roots has one parent, earlier in its tree."""

    def __init__(self, block: Block) -> None:
        self.sizes = _integers(block, "n_nodes", None, low=1)
        self.n_trees, self.n_nodes = len(self.sizes), int(self.sizes.sum())
        is_split = _bits(block, "is_split", self.n_nodes)
        self.inner, self.leaves = np.flatnonzero(is_split), np.flatnonzero(~is_split)
        ends = self.sizes.cumsum()
        self.n_splits = np.diff(self.inner.searchsorted(ends), prepend=0)
        require(self.n_trees and (self.sizes == 2 * self.n_splits + 1).all(), "A tree's n_nodes")
        self.jumps = _integers(block, "jump", len(self.inner), low=1)
        left = self.inner + self.jumps
        require((left + 1 < ends.repeat(self.n_splits)).all(), "A tree's jump")
        # Numbered from 1, under one more node that joins the roots.
        self.parents = np.zeros(self.n_nodes + 1, np.int64)
        self.parents[left + 1] = self.parents[left + 2] = self.inner + 1
        require(np.count_nonzero(self.parents) == 2 * len(left), "A tree's jump")

    def tally(self, block: Block, name: str) -> np.ndarray:
        """An amount for each node, from those stored for all nodes or only for the leaves."""
        if is_vector(block[name], "f"):
            return _floats(block, name, self.n_nodes)
        if len(block[name]) == self.n_nodes:
            return _integers(block, name, self.n_nodes).astype(np.float64)
        sums = np.zeros(self.n_nodes + 1)
        sums[self.leaves + 1] = _integers(block, name, len(self.leaves))
        sum_from_leaves(self.parents, sums[:, None])
        return sums[1:]


def _unpack_block(block: Block) -> Iterator[Tree]:
    shape, n_features = _Shape(block), block["n_features"]
    require(type(n_features) is int and 0 < n_features <= NO_FLAGS, "A tree's n_features")
    n_classes = _integers(block, "n_classes", None, low=1).astype(np.intp)
    n_shares = _integers(block, "n_shares", shape.n_trees)
    n_levels = _integers(block, "n_levels", shape.n_trees)
    n_values = 0 if n_shares.any() else len(n_classes)
    require(len(n_classes) and (n_shares.any() or n_classes.max() == 1), "A tree's n_classes")

    shares, first_shares = _unpack_shares(block, shape, n_shares, int(n_classes.sum()))
    nodes = np.empty(shape.n_nodes, NODE)
    nodes.put(shape.leaves, make_leaves(first_shares))
    nodes.put(shape.inner, _unpack_splits(block, shape, n_features, n_levels))
    is_impure, impurity = _bits(block, "is_impure", shape.n_nodes), np.zeros(shape.n_nodes)
    impurity[np.flatnonzero(is_impure)] = _floats(block, "impurity", np.count_nonzero(is_impure))
    values = _floats(block, "values", shape.n_nodes * n_values).reshape(shape.n_nodes, n_values)
    levels = _integers(block, "levels", n_levels.sum()).astype(np.uint32)
    counts = shape.tally(block, "count")
    require(((counts >= 0) & (counts < _U32)).all(), "A tree's count")

    parts = {
        "nodes": _cut(nodes, shape.sizes),
        "values": _cut(values, shape.sizes),
        "impurity": _cut(impurity, shape.sizes),
        "counts": _cut(counts.astype(np.uint32), shape.sizes),
        "weighted_n_node_samples": _cut(shape.tally(block, "weight"), shape.sizes),
        "margins": _unpack_margins(block, shape),
        "shares": _cut(shares, n_shares),
        "levels": _cut(levels, n_levels),
    }
    for arrays in zip(*parts.values(), strict=True):
        yield Tree(n_features, n_classes, **dict(zip(parts, arrays, strict=True)))


def _unpack_margins(block: Block, shape: _Shape) -> list[np.ndarray]:
    if "margin" not in block:
        return [np.empty(0, np.float32)] * shape.n_trees
    sizes = _integers(block, "n_margins", shape.n_trees)
    require(((sizes == 0) | (sizes == shape.sizes)).all(), "A tree's n_margins")
    require(is_vector(block["margin"], "f4", sizes.sum()), "A tree's margin")
    return _cut(np.array(block["margin"], np.float32), sizes)


def _cut(array: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    ends = sizes.cumsum().tolist()
    return [array[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _unpack_splits(
    block: Block, shape: _Shape, n_features: int, n_levels: np.ndarray
) -> np.ndarray:
    splits = np.empty(len(shape.inner), NODE)
    flags = _integers(block, "flags", len(splits), end=16)
    require((flags & _IS_SET != _IS_SET).all(), "A tree's flags")
    features = _integers(block, "feature", len(splits), end=n_features)
    features |= flags % _NONE_MISSING << _FLAG_SHIFT | flags // _NONE_MISSING * MISSING_UNSEEN
    splits["feature"], splits["jump"] = features, shape.jumps

    is_set = flags & _IS_SET != 0
    starts = _integers(block, "set_start", np.count_nonzero(is_set))
    sizes = _integers(block, "set_size", len(starts), low=1)
    require((starts + sizes <= n_levels.repeat(shape.n_splits)[is_set]).all(), "A tree's set_size")
    splits["threshold"][is_set] = (sizes << 32 | starts).view(np.float64)
    splits["threshold"][~is_set] = _floats(block, "threshold", len(splits) - len(starts))
    return splits


def _unpack_shares(
    block: Block, shape: _Shape, n_shares: np.ndarray, n_columns: int
) -> tuple[np.ndarray, np.ndarray]:
    """The class shares, and where each leaf's start. No list of them outruns its tree."""
    values = _floats(block, "share_value", n_shares.sum())
    shares = np.empty(len(values), SHARE)
    if not len(shares):
        return shares, np.zeros(len(shape.leaves), np.int64)
    shares["value"], shares["last"] = values, _bits(block, "share_is_last", len(shares))
    shares["column"] = _integers(block, "share_column", len(shares), end=n_columns)
    firsts, n_leaves = _integers(block, "first_share", len(shape.leaves)), shape.n_splits + 1
    require((firsts < n_shares.repeat(n_leaves)).all(), "A tree's first_share")
    require(shares["last"][n_shares.cumsum() - 1].all(), "A tree's share_is_last")
    # Only pure leaves use the same list, which SHAP counts on when it sets memory aside.
    ends = np.flatnonzero(shares["last"]) + 1
    to_end = ends.repeat(np.diff(ends, prepend=0)) - np.arange(len(shares))
    lengths = to_end[firsts + (n_shares.cumsum() - n_shares).repeat(n_leaves)]
    totals = np.add.reduceat(lengths, n_leaves.cumsum() - n_leaves)
    require((totals <= n_leaves + n_shares).all(), "A tree's first_share")
    return shares, firsts
