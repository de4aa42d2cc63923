"""Minimal cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .._kernels.tree.builder import make_leaves
from .._kernels.tree.passes import sum_from_root
from .._kernels.tree.prune import collapse_alphas
from .tree import Tree


@dataclass(frozen=True)
class Pruning:
    """The nested subtrees that minimise impurity + alpha * leaves."""

    tree: Tree
    alphas: np.ndarray  # for each node, the least alpha at which it is not split
    path_alphas: np.ndarray
    path_impurities: np.ndarray

    @classmethod
    def of(cls, tree: Tree) -> Pruning:
        costs = tree.impurity * (tree.weighted_n_node_samples / tree.weighted_n_node_samples[0])
        alphas, steps = collapse_alphas(tree.children_left, costs)
        on_path = np.flatnonzero(steps >= 0)
        on_path = on_path[np.argsort(alphas[on_path])]
        impurities = np.cumsum(np.append(costs[tree.is_leaf].sum(), steps[on_path]))
        return cls(tree, alphas, np.append(0.0, alphas[on_path]), impurities)

    def at_alpha(self, alpha: float) -> Tree:
        """Alpha 0 keeps even the splits that gain nothing."""
        return _keep_splits(self.tree, self.alphas > alpha) if alpha else self.tree

    def leaves_at(self, alphas: np.ndarray) -> np.ndarray:
        """The number of leaves that `at_alpha` would keep, for each."""
        inner = np.sort(self.alphas[~self.tree.is_leaf])
        return 1 + len(inner) - np.searchsorted(inner, alphas, side="right") * (alphas > 0)

    def to_leaves(self, n_leaves: int) -> Tree:
        """Keep the splits that last longest. A parent outlasts its children, or comes earlier."""
        inner, _ = self.tree.splits
        kept = np.zeros(self.tree.node_count, bool)
        kept[inner[np.argsort(-self.alphas[inner], kind="stable")[: n_leaves - 1]]] = True
        return _keep_splits(self.tree, kept)


def _keep_splits(tree: Tree, is_split: np.ndarray) -> Tree:
    """Make leaves of all other nodes. The parent of a kept split must be kept too."""
    parents = tree.parents
    survives = np.append(True, is_split[parents[1:]])
    old = np.flatnonzero(survives)
    number = np.cumsum(survives) - 1
    nodes, inner = tree.nodes[old], is_split[old]
    nodes["jump"][inner] = number[tree.children_left[old[inner]]] - number[old[inner]]

    shares, starts = tree.shares, np.zeros(len(old), np.intp)
    if len(shares):
        # A path passes exactly one new leaf, so summing their numbers down it names that leaf.
        merged_into = sum_from_root(parents, np.where(survives & ~is_split, number, 0))
        weights = tree.weighted_n_node_samples
        merge = sparse.csr_array(
            (weights / weights[old][merged_into], (merged_into, np.arange(len(merged_into))))
        )
        merged = merge @ tree.leaf_shares()
        shares, starts = np.zeros(merged.nnz, shares.dtype), merged.indptr[:-1]
        shares["value"], shares["column"] = merged.data, merged.indices
        shares["last"][merged.indptr[1:][~inner] - 1] = True
    nodes[~inner] = make_leaves(starts[~inner])
    return replace(
        tree,
        nodes=nodes,
        shares=shares,
        values=tree.values[old],
        counts=tree.counts[old],
        margins=tree.margins[old] if len(tree.margins) else tree.margins,
        impurity=tree.impurity[old],
        weighted_n_node_samples=tree.weighted_n_node_samples[old],
    )
