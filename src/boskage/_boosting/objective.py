"""What the loop of rounds needs to know of a loss."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._kernels.common.threads import ThreadPool
from .._model import Tree

# A weight more than this many times the median is left out of the typical weight.
_OUTLYING_WEIGHT = 100
# Lighter rows vanish in a sum with the heaviest, and scaling them up could overflow.
_LEAST_RELATIVE_WEIGHT = 1e-15
_START_TRIALS = 100  # Newton's method needs a few, and each halving of an overshoot takes one
_START_TOLERANCE = 1e-13  # a relative change in the start that is little more than rounding


class NotFiniteError(ValueError):
    """The gradients or hessians at these scores are not finite."""


class Objective:
    """A loss on one set of rows. A subclass needs only `evaluate`.

    `y` is [row, output]. Raw scores, offsets, `targets` and `hessians` are [column, row]. A round
    fits a tree to each column of `targets`, by least squares weighted by `hessians`.
    """

    link = "identity"  # from raw scores to predictions; see `apply_link`
    least_leaf_rows = 1  # from fewer, a leaf's best value is biased
    has_loss = True  # or else there are only gradients, and `evaluate` returns NaN
    unit_hessians = False  # whether `hessians` are always the rows' weights
    broadcasts_weights = False  # whether equal weights may be one number in memory

    def __init__(
        self, y: np.ndarray, weights: np.ndarray, threads: ThreadPool, n_columns: int = 1
    ) -> None:
        self.y, self.threads = np.ascontiguousarray(y[:, 0]), threads
        self.weight_unit = _typical_weight(weights)
        self.equal_weights = bool(weights.min() == weights.max())
        self._set_weights(weights / self.weight_unit)
        self.total_weight = self.weights.sum()
        self.targets = np.empty((n_columns, len(weights)))
        self.hessians = np.tile(self.weights, (n_columns, 1))

    def _set_weights(self, weights: np.ndarray) -> None:
        shared = self.equal_weights and self.broadcasts_weights
        self.weights = np.broadcast_to(weights[0], len(weights)) if shared else weights

    def units(self) -> tuple[float, ...]:
        """What these rows have decided of the scale of weights and hessians."""
        return (self.weight_unit,)

    def adopt_units(self, units: tuple[float, ...]) -> None:
        """Take those of other rows, so that sums over both can be added."""
        factor, self.weight_unit = self.weight_unit / units[0], units[0]
        if factor != 1:
            self._set_weights(self.weights * factor)
            self.total_weight *= factor
            self.hessians *= factor

    def check_targets(self, training: bool) -> None:
        """Raise a ValueError if y does not suit the loss. Held-out rows need only be scored."""

    def start(self, offset: np.ndarray) -> np.ndarray:
        """The best constant to add to each column of `offset`."""
        return self._refine_start(offset, np.zeros(len(self.targets)))

    def _refine_start(self, offset: np.ndarray, start: np.ndarray) -> np.ndarray:
        return refine_start(lambda constant: self.sum_gradients(offset + constant[:, None]), start)

    def sum_gradients(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each column, the sum of the negative gradients and that of the hessians."""
        with np.errstate(all="ignore"):
            self.evaluate(np.ascontiguousarray(raw))
            return (self.targets * self.hessians).sum(axis=1), self.hessians.sum(axis=1)

    def evaluate(self, raw: np.ndarray) -> float:
        """The mean loss. Also fills `targets` with the Newton steps, -gradient / hessian, and
        `hessians` with the hessians times the rows' weights."""
        raise NotImplementedError

    def metric(self, raw: np.ndarray) -> float:
        """The mean loss of held-out rows, which need no gradients. Lower is better."""
        return self.evaluate(raw)

    def leaf_values(self, grown: GrownTree) -> np.ndarray:
        """Each node's step, as [node, column], before the learning rate. By default, Newton's."""
        return grown.tree.values

    def mean(self, values: np.ndarray) -> float:
        # Not a dot product, whose threads would compete with ours and could change the rounding.
        return float(np.einsum("i,i", self.weights, values) / self.total_weight)


class GrownTree(NamedTuple):
    """A new tree, and all that its final leaf values may depend on."""

    tree: Tree
    column: int
    raw: np.ndarray  # the scores before this tree: of its column, or of all if it has several
    weights: np.ndarray  # that the tree was grown with; zero for the rows that were not drawn
    leaf_of_row: np.ndarray
    learning_rate: float
    directions: np.ndarray | None  # the monotonic constraint on each feature
    threads: ThreadPool


def refine_start(sum_gradients: Callable[[np.ndarray], Any], start: np.ndarray) -> np.ndarray:
    """Take Newton steps, halving any that does not bring the gradient nearer to zero."""

    def newton_step(constant: np.ndarray) -> tuple[float, np.ndarray]:
        with np.errstate(all="ignore"):
            gradients, hessians = sum_gradients(constant)
            return np.abs(gradients).sum(), gradients / hessians

    slope, step = newton_step(start)
    for _ in range(_START_TRIALS):
        if np.abs(step).max() <= _START_TOLERANCE * np.abs(start).max():
            break
        try:
            next_slope, next_step = newton_step(start + step)
        except NotFiniteError:
            next_slope = np.inf
        if next_slope < slope:
            start, slope, step = start + step, next_slope, next_step
        else:
            step /= 2
    return start


def _typical_weight(weights: np.ndarray) -> float:
    """The unit of the penalties: the mean weight, but for a few that would swamp the others."""
    heaviest = weights.max()
    if weights.min() * _OUTLYING_WEIGHT < heaviest:
        usual = weights <= _OUTLYING_WEIGHT * np.median(weights[weights > 0])
        weights = np.where(usual, weights, 0)
    return max(weights.sum() / np.count_nonzero(weights), heaviest * _LEAST_RELATIVE_WEIGHT)
