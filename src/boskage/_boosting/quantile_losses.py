"""The objectives without curvature: trees follow the gradient, and leaves are then refitted."""

import numpy as np

from .._kernels.common.threads import ThreadPool
from .._kernels.objective.quantiles import quantiles_by_group
from .._kernels.tree.passes import clip_to_bounds, sum_from_leaves
from .._model import Tree
from .objective import GrownTree, Objective


class Quantile(Objective):
    """The pinball loss."""

    unit_hessians = True

    def __init__(
        self, y: np.ndarray, weights: np.ndarray, threads: ThreadPool, quantile: float = 0.5
    ) -> None:
        super().__init__(y, weights, threads)
        self.quantile, self.least_leaf_rows = quantile, round(2 / min(quantile, 1 - quantile))

    def start(self, offset: np.ndarray) -> np.ndarray:
        return np.array([self._quantile_of(self.y - offset[0], self.weights, self.quantile)])

    def evaluate(self, raw: np.ndarray) -> float:
        residuals = self.y - raw[0]
        slopes = np.subtract(self.quantile, residuals < 0, out=self.targets[0])
        slopes *= residuals != 0
        return self.mean(np.multiply(slopes, residuals, out=residuals))

    def leaf_values(self, grown: GrownTree) -> np.ndarray:
        rows = self.y - grown.raw, grown.weights, grown.leaf_of_row
        n_nodes = grown.tree.node_count
        steps = quantiles_by_group(*rows, n_nodes, self.quantile, grown.threads)
        return _node_values(grown.tree, steps, grown.directions)

    def _quantile_of(self, values: np.ndarray, weights: np.ndarray, quantile: float) -> float:
        one_group = np.zeros(len(values), np.uint32)
        return quantiles_by_group(values, weights, one_group, 1, quantile, self.threads)[0]


class AbsoluteError(Quantile):
    def evaluate(self, raw: np.ndarray) -> float:
        return 2 * super().evaluate(raw)


class Huber(Quantile):
    """Squared error up to `delta`, the alpha-quantile of the errors, and absolute error beyond."""

    def __init__(
        self, y: np.ndarray, weights: np.ndarray, threads: ThreadPool, alpha: float
    ) -> None:
        super().__init__(y, weights, threads)
        self.alpha, self.delta = alpha, 0.0

    def evaluate(self, raw: np.ndarray) -> float:
        residuals = self.y - raw[0]
        errors = np.abs(residuals, out=self.targets[0])
        # Rows fitted exactly are left out, or a target of mostly one value would leave no gradient.
        self.delta = self._quantile_of(errors, self.weights * (errors > 0), self.alpha)
        clipped = np.clip(residuals, -self.delta, self.delta, out=self.targets[0])
        residuals -= clipped / 2
        return self.mean(np.multiply(clipped, residuals, out=residuals))

    def leaf_values(self, grown: GrownTree) -> np.ndarray:
        """Friedman's one step from the median."""
        rows = self.y - grown.raw, grown.weights, grown.leaf_of_row
        steps = quantiles_by_group(*rows, grown.tree.node_count, 0.5, grown.threads, self.delta)
        return _node_values(grown.tree, steps, grown.directions)


def _node_values(tree: Tree, steps: np.ndarray, directions: np.ndarray | None) -> np.ndarray:
    """Give the leaves these steps, as far as monotonic constraints allow, and others the mean."""
    weights = tree.weighted_n_node_samples[:, None]
    values = steps[:, None] * weights
    sum_from_leaves(tree.parents, values)
    values = np.where(tree.is_leaf, steps, (values / weights)[:, 0])
    if directions is not None:
        clip_to_bounds(tree.nodes, directions, values)
    return values[:, None]
