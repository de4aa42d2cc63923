"""Cox's partial likelihood, with Breslow's treatment of ties, and his baseline hazard."""

import numpy as np

from .._kernels.common.threads import ThreadPool
from .._table.outcomes import Outcomes
from .objective import Objective

_LEAST_EXPECTED = 1e-16  # a row that is censored before the first event still needs a hessian
_LEAST_EXPONENT = -500.0  # below the highest score, so that no sum of relative risks is zero


class Cox(Objective):
    """The raw score is the log of a row's hazard relative to the baseline.

    A row's hessian is its expected number of events. That is a little above the diagonal of the
    true hessian, and unlike it is the same for a row of weight 2 as for two rows.
    """

    def __init__(self, outcomes: Outcomes, weights: np.ndarray, threads: ThreadPool) -> None:
        super().__init__(outcomes.events[:, None].astype(float), weights, threads)
        self.outcomes, self.present = outcomes, self.weights > 0
        times, has_event = outcomes.distinct_times(self.weights)
        self.event_times = times[has_event]
        # How many of the event times each row is at risk at.
        self.n_at_risk = np.searchsorted(self.event_times, outcomes.times, "right")
        self.event_weights = self._sum_by_time(self.weights * self.y)

    def _sum_by_time(self, values: np.ndarray) -> np.ndarray:
        """Over the rows for which each event time is the last that they are at risk at."""
        return np.bincount(self.n_at_risk, values, len(self.event_times) + 1)[1:]

    def check_targets(self, training: bool) -> None:
        if not (training or len(self.event_times)):
            raise ValueError("The held-out rows have no events. Hold out more rows.")
        self.outcomes.require_event(self.weights)

    def start(self, offset: np.ndarray) -> np.ndarray:
        """The baseline hazard takes up any constant."""
        return np.zeros(1)

    def _risks(self, scores: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The highest score and, relative to it, each row's risk and each event time's total."""
        highest = scores.max(where=self.present, initial=-np.inf)
        risks = np.exp(np.clip(scores - highest, _LEAST_EXPONENT, 0))
        return highest, risks, self._sum_by_time(self.weights * risks)[::-1].cumsum()[::-1]

    def log_baseline(self, scores: np.ndarray) -> np.ndarray:
        """The log of the cumulative hazard of a row whose score is 0, at each event time."""
        highest, _, totals = self._risks(scores)
        return np.log(np.cumsum(self.event_weights / totals)) - highest

    def evaluate(self, raw: np.ndarray) -> float:
        highest, risks, totals = self._risks(raw[0])
        hazards = np.append(0, np.cumsum(self.event_weights / totals))
        expected = np.maximum(risks * hazards[self.n_at_risk], _LEAST_EXPECTED)
        self.targets[0] = np.where(self.n_at_risk > 0, self.y / expected - 1, 0)
        self.hessians[0] = self.weights * expected
        at_risk = np.einsum("i,i", self.event_weights, np.log(totals)) / self.total_weight
        return float(at_risk - self.mean(self.y * (raw[0] - highest)))
