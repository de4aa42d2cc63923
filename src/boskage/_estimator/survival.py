"""What the models of times to an event share: their y, their score and the form of their curves."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import Tags

from .._model.concordance import Concordance
from .._table import Target
from .._table.outcomes import Outcomes, read_outcomes
from .._table.target import read_weights
from .._training.data import Data
from .base import Model


@dataclass(frozen=True, eq=False)
class StepFunction:
    """A curve that is `y[i]` from the time `x[i]` until the next, and `start` before the first."""

    x: np.ndarray
    y: np.ndarray
    start: float

    @property
    def domain(self) -> tuple[float, float]:
        return 0.0, float(self.x[-1])

    def __call__(self, times: Any) -> Any:
        steps = np.searchsorted(self.x, _read_times(times), "right") - 1
        return np.where(steps < 0, self.start, self.y[steps])[()]


def _read_times(times: Any) -> np.ndarray:
    given = np.asarray(times)
    if given.dtype.kind not in "iuf" or given.ndim > 1 or not given.size or not (given >= 0).all():
        raise ValueError(f"times must be a number from 0 up, or a list of them. Got {times!r}.")
    return given.astype(float)


class Survival(Model):
    _multi_output = False
    _prediction_name = "the risk of an event"
    _unit_name = "risk score"
    _score_name = "concordance"

    def _read_target(self, y: Any, n_rows: int) -> Target:
        return read_outcomes(y, n_rows)

    def _decide(self, raw: np.ndarray) -> np.ndarray:
        return raw[:, 0]

    def _keep_times(self, data: Data) -> None:
        outcomes = Outcomes.of(data.target)
        outcomes.require_event(data.weights)
        self.unique_times_, self.is_event_time_ = outcomes.distinct_times(data.weights)

    def _score_of(self, y: Any, predicted: np.ndarray, sample_weight: Any) -> float:
        outcomes = Outcomes.of(read_outcomes(y, len(predicted)))
        score = Concordance(outcomes, read_weights(sample_weight, len(predicted))).of(predicted)
        if np.isnan(score):
            raise ValueError("y has no concordance: no row has an event that another outlasts.")
        return score

    def _curves_at(self, X: Any, times: np.ndarray, survival: bool, **options: Any) -> np.ndarray:
        """[row, time], at ascending times."""
        raise NotImplementedError

    def _curves(
        self, X: Any, return_array: bool, times: Any, survival: bool, **options: Any
    ) -> np.ndarray:
        known = self._fitted().unique_times_
        if times is None:
            curves = self._curves_at(X, known, survival, **options)
            if return_array:
                return curves
            return np.fromiter((StepFunction(known, y, float(survival)) for y in curves), "O")
        given = _read_times(times)
        distinct, places = np.unique(given, return_inverse=True)
        curves = self._curves_at(X, distinct, survival, **options)
        return curves if np.array_equal(given, distinct) else curves[:, places.reshape(given.shape)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
