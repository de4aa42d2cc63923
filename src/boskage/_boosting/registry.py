"""From the `loss` parameter to an objective."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._kernels.common.threads import ThreadPool
from .._table import Target
from .losses import CrossEntropy, Gamma, LogLoss, Poisson, SquaredError, Tweedie
from .objective import Objective
from .per_column import PerColumn, Quantiles
from .quantile_losses import AbsoluteError, Huber, Quantile
from .user_loss import UserLoss


@dataclass(frozen=True)
class Loss:
    """A loss and its parameters, which can be applied to any set of rows."""

    name: str | Callable[..., Any]  # or a user's function
    alpha: Any = 0.5  # for "huber" and "quantile", which also takes several
    power: float = 1.5  # for "tweedie"

    def objective(self, target: Target, weights: np.ndarray, threads: ThreadPool) -> Objective:
        y, n_classes = target.values, target.n_classes[0]
        if callable(self.name):
            return UserLoss(y, weights, threads, self.name, n_classes)
        if n_classes:
            return LogLoss(y, weights, threads, n_classes)
        if np.ndim(self.alpha) and self.name in ("quantile", "huber"):
            if self.name == "huber" or y.shape[1] > 1:
                raise ValueError("A list for alpha needs loss='quantile', and one output in y.")
            return Quantiles([Quantile(y, weights, threads, alpha) for alpha in self.alpha])
        make = REGRESSION_LOSSES[self.name]
        parts = [make(self, y[:, k, None], weights, threads) for k in range(y.shape[1])]
        return parts[0] if len(parts) == 1 else PerColumn(parts)


def _plain(kind: Callable[..., Objective]) -> Callable[..., Objective]:
    return lambda loss, y, weights, threads: kind(y, weights, threads)


# Each takes the `Loss`, and then the arguments of `Objective`.
REGRESSION_LOSSES: dict[str, Callable[..., Objective]] = {
    "squared_error": _plain(SquaredError),
    "absolute_error": _plain(AbsoluteError),
    "huber": lambda loss, y, weights, threads: Huber(y, weights, threads, loss.alpha),
    "quantile": lambda loss, y, weights, threads: Quantile(y, weights, threads, loss.alpha),
    "poisson": _plain(Poisson),
    "gamma": _plain(Gamma),
    "tweedie": lambda loss, y, weights, threads: Tweedie(y, weights, threads, loss.power),
    "cross_entropy": _plain(CrossEntropy),
}
