"""An objective from a user's function of targets and raw scores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._kernels.common.threads import ThreadPool
from .losses import damp_log_odds
from .objective import GrownTree, NotFiniteError, Objective

_LEAST_HESSIAN = 1e-16  # a row of weight zero would be left out, and its gradient with it


class UserLoss(Objective):
    """`function(y, raw)` returns each row's gradient and hessian, and may add its loss."""

    def __init__(
        self,
        y: np.ndarray,
        weights: np.ndarray,
        threads: ThreadPool,
        function: Callable[..., Any],
        n_classes: int,
    ) -> None:
        super().__init__(y, weights, threads, n_classes if n_classes > 2 else y.shape[1])
        if n_classes:
            self.link = "softmax" if n_classes > 2 else "logistic"
        self.function = function
        self.given_y = (y if y.shape[1] > 1 else self.y).astype(np.intp if n_classes else float)
        self.given_y.flags.writeable = False

    def evaluate(self, raw: np.ndarray) -> float:
        scores = (raw.T if len(raw) > 1 else raw[0]).copy()
        results = self.function(self.given_y, scores)
        if not isinstance(results, tuple | list) or len(results) not in (2, 3):
            raise ValueError(
                "The loss function must return (gradients, hessians) or (gradients, hessians, "
                f"losses). Got {type(results).__name__}."
            )
        gradients = _checked(results[0], "gradient", scores.shape)
        hessians = _checked(results[1], "hessian", scores.shape)
        if hessians.min() < 0:
            raise ValueError(
                f"The loss function gave row {hessians.min(axis=0).argmin()} a negative hessian. "
                "Return a positive bound on it instead."
            )
        if not hessians.any():
            raise ValueError(
                "The loss function gave only hessians of zero. For a loss without curvature, "
                "return hessians of 1."
            )
        hessians = np.where(hessians, hessians, _LEAST_HESSIAN * hessians.max())
        np.divide(-gradients, hessians, out=self.targets)
        np.multiply(hessians, self.weights, out=self.hessians)
        self.has_loss = len(results) == 3
        if not self.has_loss:
            return np.nan
        return self.mean(_checked(results[2], "loss", (len(scores),))[0])

    def leaf_values(self, grown: GrownTree) -> np.ndarray:
        steps = grown.tree.values
        return steps if self.link == "identity" else damp_log_odds(steps, grown.learning_rate)


def _checked(result: Any, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """One of the function's results, as [column, row]."""
    values = np.asarray(result, np.float64)
    if values.shape != shape:
        raise ValueError(
            f"The loss function gave a {name} of shape {values.shape}, where {shape} is needed."
        )
    values = values.reshape(shape[0], -1)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise NotFiniteError(
            f"The loss function gave row {row} a {name} that is NaN or infinite: "
            f"{values[row, column]}."
        )
    return values.T
