"""The losses of gradient boosting. The trees see only a target and a weight for each row."""

import numpy as np

from ._kernels.common.threads import ThreadPool
from ._kernels.objective.gradients import score_rows
from ._kernels.objective.quantiles import quantiles_by_group
from ._table import Target


class Loss:
    """A loss on one set of rows. Scores, targets and their weights are [column, row]."""

    link = "identity"

    def __init__(self, target: Target, weights: np.ndarray, alpha: float, team: ThreadPool) -> None:
        self.y, self.alpha, self.team = target.values[:, 0], alpha, team
        self.weights, self.total = weights, weights.sum()
        n_classes = target.n_classes[0]
        self.targets = np.empty((n_classes if n_classes > 2 else 1, len(weights)))
        self.hessians = np.tile(weights, (len(self.targets), 1))

    def baseline(self) -> np.ndarray:
        """The best constant score for each column."""
        raise NotImplementedError

    def evaluate(self, raw: np.ndarray) -> float:
        """The mean loss. Sets `targets` to the Newton steps, and `hessians` to their weights."""
        raise NotImplementedError

    def _by_kernel(self, raw: np.ndarray, squared: bool) -> float:
        arrays = self.y, self.weights, self.hessians, self.targets
        return score_rows(squared, raw, *arrays, self.team) / self.total

    def mean(self, values: np.ndarray) -> float:
        # Not a dot product, whose threads would compete with ours and could change the rounding.
        return float(np.einsum("i,i", self.weights, values) / self.total)


class SquaredError(Loss):
    def baseline(self) -> np.ndarray:
        pivot = self.y[self.weights.argmax()]
        return np.array([pivot + self.mean(self.y - pivot)])

    def evaluate(self, raw: np.ndarray) -> float:
        return self._by_kernel(raw, squared=True)


class Poisson(Loss):
    link = "exp"

    def __init__(self, target: Target, weights: np.ndarray, alpha: float, team: ThreadPool) -> None:
        super().__init__(target, weights, alpha, team)
        self.mean_count = self.mean(self.y)
        # The penalty is in counts. Rates far below 1 would be swamped, so they set their own unit.
        self.unit = min(self.mean_count / (self.mean(self.y > 0) or 1), 1) or 1

    def baseline(self) -> np.ndarray:
        return np.log([self.mean_count])

    def evaluate(self, raw: np.ndarray) -> float:
        """The loss is half the deviance."""
        means = np.maximum(np.exp(raw[0]), 1e-12 * self.mean_count or 1e-100)
        ratios = self.y / means
        self.targets[0], self.hessians[0] = ratios - 1, self.weights * means / self.unit
        return self.mean(self.y * (np.log(np.where(self.y, ratios, 1)) - 1) + means)

    @staticmethod
    def tame(steps: np.ndarray) -> np.ndarray:
        """Newton's step grows with the ratio of counts to means, the true one with its log."""
        return np.minimum(steps, 1 + np.log(np.maximum(steps, 1)))


class LogLoss(Loss):
    def __init__(self, target: Target, weights: np.ndarray, alpha: float, team: ThreadPool) -> None:
        super().__init__(target, weights, alpha, team)
        self.link = "logistic" if len(self.targets) == 1 else "softmax"

    def baseline(self) -> np.ndarray:
        totals = np.bincount(self.y.astype(np.intp), self.weights, max(len(self.targets), 2))
        logs = np.log(np.maximum(totals / self.total, 1e-15))
        return np.diff(logs) if self.link == "logistic" else logs - logs.mean()

    def evaluate(self, raw: np.ndarray) -> float:
        return self._by_kernel(raw, squared=False)


class Quantile(Loss):
    """It has no curvature, so trees follow the gradient and their leaves are fitted afterwards."""

    @property
    def share(self) -> float:
        """Of the weight, that belongs below the prediction."""
        return self.alpha

    def baseline(self) -> np.ndarray:
        return self.fit_leaves(self.y, self.weights, np.zeros(len(self.y), np.uint32), 1)

    def evaluate(self, raw: np.ndarray) -> float:
        residuals = self.y - raw[0]
        slopes = np.subtract(self.share, residuals < 0, out=self.targets[0])
        slopes *= residuals != 0
        return self.mean(np.multiply(slopes, residuals, out=residuals))

    def fit_leaves(
        self, residuals: np.ndarray, weights: np.ndarray, homes: np.ndarray, n_nodes: int
    ) -> np.ndarray:
        """The best step for each node that is home to some weight."""
        return quantiles_by_group(residuals, weights, homes, n_nodes, self.share, self.team)


class AbsoluteError(Quantile):
    share = 0.5

    def evaluate(self, raw: np.ndarray) -> float:
        return 2 * super().evaluate(raw)


class Huber(Quantile):
    """Squared error up to `delta`, the alpha-quantile of the errors, and absolute error beyond."""

    share = 0.5
    delta = 0.0

    def evaluate(self, raw: np.ndarray) -> float:
        residuals = self.y - raw[0]
        errors, together = np.abs(residuals, out=self.targets[0]), np.zeros(len(self.y), np.uint32)
        # Rows fitted exactly are left out, or a target of mostly one value would leave no gradient.
        weights = self.weights * (errors > 0)
        self.delta = quantiles_by_group(errors, weights, together, 1, self.alpha, self.team)[0]
        clipped = np.clip(residuals, -self.delta, self.delta, out=self.targets[0])
        residuals -= clipped / 2
        return self.mean(np.multiply(clipped, residuals, out=residuals))

    def fit_leaves(
        self, residuals: np.ndarray, weights: np.ndarray, homes: np.ndarray, n_nodes: int
    ) -> np.ndarray:
        """Friedman's one step from the median."""
        rows = residuals, weights, homes
        return quantiles_by_group(*rows, n_nodes, self.share, self.team, reach=self.delta)


LOSSES: dict[str, type[Loss]] = {
    "squared_error": SquaredError,
    "absolute_error": AbsoluteError,
    "huber": Huber,
    "quantile": Quantile,
    "poisson": Poisson,
    "log_loss": LogLoss,
}
