"""From the `loss` parameter to an objective."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._kernels.common.threads import ThreadPool
from .._table import Target
from .losses import Gamma, LogLoss, Poisson, SquaredError, Tweedie
from .objective import Objective
from .quantile_losses import AbsoluteError, Huber, Quantile


@dataclass(frozen=True)
class Loss:
    """A loss and its parameters, which can be applied to any set of rows."""

    name: str
    alpha: float = 0.5  # for "quantile" and "huber"
    power: float = 1.5  # for "tweedie"

    def objective(self, target: Target, weights: np.ndarray, threads: ThreadPool) -> Objective:
        if target.classes is not None:
            return LogLoss(target.values, weights, threads, target.n_classes[0])
        return REGRESSION_LOSSES[self.name](self, target.values, weights, threads)


# Each takes the `Loss`, and then the arguments of `Objective`.
REGRESSION_LOSSES: dict[str, Callable[..., Objective]] = {
    "squared_error": lambda loss, *rows: SquaredError(*rows),
    "absolute_error": lambda loss, *rows: AbsoluteError(*rows),
    "huber": lambda loss, y, weights, threads: Huber(y, weights, threads, loss.alpha),
    "quantile": lambda loss, y, weights, threads: Quantile(y, weights, threads, loss.alpha),
    "poisson": lambda loss, *rows: Poisson(*rows),
    "gamma": lambda loss, *rows: Gamma(*rows),
    "tweedie": lambda loss, y, weights, threads: Tweedie(y, weights, threads, loss.power),
}
