"""The objectives with curvature, whose leaves take Newton steps."""

import numpy as np
from scipy.special import logsumexp

from .._kernels.common.threads import ThreadPool
from .._kernels.objective.gradients import score_rows
from .._kernels.objective.log_link import score_log_link
from .objective import GrownTree, Objective

_LEAST_MEAN = 1e-100  # for held-out rows that are all zero
_LEAST_PROBABILITY = 1e-15  # keeps the start finite for a class that has no weight
_LEAST_RELATIVE_MEAN = 1e-12  # keeps the hessians of rows that are all zero above zero


def damp(steps: np.ndarray) -> np.ndarray:
    """Beyond 1, let steps grow only with their logarithm. Their order is kept.

    Newton's step explodes where the hessian vanishes, while the best step grows with its log.
    """
    sizes = np.abs(steps)
    return np.copysign(np.minimum(sizes, 1 + np.log(np.maximum(sizes, 1))), steps)


def damp_log_odds(steps: np.ndarray, rate: float) -> np.ndarray:
    """Damp only the steps that would move the log-odds by more than 1 at this learning rate."""
    if np.abs(steps).max() * rate <= 1:
        return steps
    return np.where(np.abs(steps) * rate > 1, damp(rate * steps) / rate, steps)


class SquaredError(Objective):
    unit_hessians = broadcasts_weights = True

    def start(self, offset: np.ndarray) -> np.ndarray:
        residuals = self.y - offset[0]
        pivot = residuals[self.weights.argmax()]
        return np.array([pivot + self.mean(residuals - pivot)])

    def evaluate(self, raw: np.ndarray) -> float:
        arrays = self.y, self.weights, self.hessians, self.targets
        return score_rows(True, raw, *arrays, self.threads) / self.total_weight


class LogLoss(Objective):
    """Two classes have one column of scores, and more have one each."""

    broadcasts_weights = True

    def __init__(
        self, y: np.ndarray, weights: np.ndarray, threads: ThreadPool, n_classes: int = 2
    ) -> None:
        super().__init__(y, weights, threads, n_classes if n_classes > 2 else 1)
        self.link = "softmax" if n_classes > 2 else "logistic"
        # Friedman's factor, for stepping all classes at once when only their differences count.
        self.damping = n_classes / (n_classes - 1) if n_classes > 2 else 1.0

    def _class_weights(self) -> np.ndarray:
        return np.bincount(self.y.astype(np.intp), self.weights, max(len(self.targets), 2))

    def start(self, offset: np.ndarray) -> np.ndarray:
        logs = np.log(np.maximum(self._class_weights() / self.total_weight, _LEAST_PROBABILITY))
        start = np.diff(logs) if len(self.targets) == 1 else logs - logs.mean()
        if not offset.any():
            return start
        return self._refine_start(offset, start - np.average(offset, axis=1, weights=self.weights))

    def evaluate(self, raw: np.ndarray) -> float:
        arrays = self.y, self.weights, self.hessians, self.targets
        loss = score_rows(False, raw, *arrays, self.threads, self.damping)
        return loss / self.total_weight

    def leaf_values(self, grown: GrownTree) -> np.ndarray:
        return damp_log_odds(grown.tree.values, grown.learning_rate)


class CrossEntropy(LogLoss):
    """The log loss of targets that are probabilities."""

    def __init__(self, y: np.ndarray, weights: np.ndarray, threads: ThreadPool) -> None:
        super().__init__(y, weights, threads)
        self.link = "sigmoid"

    def _class_weights(self) -> np.ndarray:
        return self.total_weight * np.array([self.mean(1 - self.y), self.mean(self.y)])

    def check_targets(self, training: bool) -> None:
        for row in np.flatnonzero((self.y < 0) | (self.y > 1)):
            raise ValueError(
                f"y is {self.y[row]:g} at row {row}, but loss='cross_entropy' needs probabilities, "
                "from 0 to 1."
            )


class LogLink(Objective):
    """Half the deviance of a distribution whose variance is its mean to a `power`."""

    link = "exp"
    name: str
    power: float

    def __init__(self, y: np.ndarray, weights: np.ndarray, threads: ThreadPool) -> None:
        super().__init__(y, weights, threads)
        self.mean_y, self._losses = self.mean(self.y), np.empty(len(y))
        # The penalty is in counts. Rates far below 1 would be swamped, so they set their own unit.
        self.unit = min(self.mean_y / (self.mean(self.y > 0) or 1), 1) or 1

    def units(self) -> tuple[float, ...]:
        return self.weight_unit, self.mean_y, self.unit

    def adopt_units(self, units: tuple[float, ...]) -> None:
        super().adopt_units(units)
        _, self.mean_y, self.unit = units

    def check_targets(self, training: bool) -> None:
        if self.y.min() < 0:
            raise ValueError(
                f"y is negative at row {self.y.argmin()}, which {self.name} regression cannot fit."
            )
        if training and not self.mean_y:
            raise ValueError(f"Sum of y is not positive, which {self.name} regression needs.")

    def start(self, offset: np.ndarray) -> np.ndarray:
        if not offset.any():
            return np.log([self.mean_y])
        observed = logsumexp((1 - self.power) * offset[0], b=self.weights * self.y)
        return np.array([observed - logsumexp((2 - self.power) * offset[0], b=self.weights)])

    def leaf_values(self, grown: GrownTree) -> np.ndarray:
        return damp(grown.tree.values)

    def evaluate(self, raw: np.ndarray) -> float:
        least_score = float(np.log(_LEAST_RELATIVE_MEAN * self.mean_y or _LEAST_MEAN))
        if self.power == 2:  # whose hessians do not vanish with the mean
            least_score = -np.inf
        arrays = self.y, self.weights, self.hessians[0], self.targets[0], self._losses
        scale = self.unit ** (self.power - 2)
        score_log_link(raw[0], *arrays, self.power, least_score, scale, self.threads)
        return self.mean(self._losses)


class Poisson(LogLink):
    name, power = "Poisson", 1.0


class Gamma(LogLink):
    name, power = "gamma", 2.0

    def check_targets(self, training: bool) -> None:
        if self.y.min() <= 0:
            raise ValueError(
                f"y is zero or negative at row {self.y.argmin()}, which gamma regression cannot "
                "fit. loss='tweedie' allows zeros."
            )


class Tweedie(LogLink):
    """For a power between 1 and 2: zeros, and positive amounts."""

    name = "Tweedie"

    def __init__(
        self, y: np.ndarray, weights: np.ndarray, threads: ThreadPool, power: float
    ) -> None:
        super().__init__(y, weights, threads)
        self.power = power
        self._constant = self.mean(np.abs(self.y) ** (2 - power)) / ((1 - power) * (2 - power))

    def evaluate(self, raw: np.ndarray) -> float:
        return self._constant + super().evaluate(raw)
