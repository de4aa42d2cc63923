"""What AdaBoost and gradient boosting share: rounds, a link, and predictions by round."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from .._utils.validation import at_least, real
from ..explain.interface import Response
from .base import Classifier, EnsembleModel, Model, Regressor
from .parameters import parameter


class Linked(Model):
    """A model whose predictions are a function of raw scores."""

    def _linked(self, raw: np.ndarray) -> np.ndarray:
        """Predictions or probabilities, as [row, column]."""
        raise NotImplementedError


class LinkedClassifier(Classifier, Linked):
    def _decide(self, raw: np.ndarray) -> np.ndarray:
        logistic = raw.shape[1] < len(self.classes_)
        return self.classes_[(raw[:, 0] > 0).astype(np.intp) if logistic else raw.argmax(axis=1)]

    def _probabilities(self, raw: np.ndarray) -> np.ndarray:
        return self._linked(raw)

    def _scores(self, raw: np.ndarray) -> np.ndarray:
        return raw[:, 0] if raw.shape[1] == 1 else raw

    def _response(self, response_method: str) -> Response:
        if response_method == "decision_function":
            return Response(self._scores, is_linear=True)
        return super()._response(response_method)

    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each class, or for two classes one score, positive for the second."""
        return self._predict(X, self._scores)


class Boosted(EnsembleModel, Linked):
    _multi_output = False

    _glossary: ClassVar = {
        "n_estimators": parameter(at_least(1), means="The greatest number of rounds."),
        "learning_rate": parameter(real("(0, 1e6]"), means="The factor on each round's step."),
    }

    def _stages(self, X: Any) -> Iterator[np.ndarray]:
        """The raw predictions after each round, possibly in one array that is updated."""
        raise NotImplementedError

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield `predict` as it stood after each round."""
        return (self._decide(raw).copy() for raw in self._stages(X))

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        """Yield `score` as it stood after each round."""
        from sklearn.metrics import accuracy_score, r2_score

        metric = r2_score if self._fitted()._classes_ is None else accuracy_score
        return (metric(y, stage, sample_weight=sample_weight) for stage in self.staged_predict(X))


class BoostedRegressor(Regressor, Boosted):
    def _decide(self, raw: np.ndarray) -> np.ndarray:
        return self._linked(raw)[:, 0]


class BoostedClassifier(LinkedClassifier, Boosted):
    def staged_decision_function(self, X: Any) -> Iterator[np.ndarray]:
        """Yield `decision_function` as it stood after each round."""
        return (self._scores(raw).copy() for raw in self._stages(X))

    def staged_predict_proba(self, X: Any) -> Iterator[np.ndarray]:
        """Yield `predict_proba` as it stood after each round."""
        return map(self._linked, self._stages(X))
