"""What a fitted gradient boosting model can do, however it was fitted."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._estimator.boosted import Boosted, BoostedClassifier
from .._io.families import GRADIENT_BOOSTING
from .._model import Ensemble
from .._utils.validation import at_least, check
from ..explain.interface import FitReport
from ..tree import DecisionTreeRegressor
from .finish import weighted_by_counts
from .loop import count_rounds, trees_per_round
from .scored import Scored, ScoredClassifier, ScoredRegressor


class BoostedTrees(Scored, Boosted):
    """Rounds of one tree for each column of raw scores, or for all, added to any offset."""

    _family = GRADIENT_BOOSTING

    # The defaults are those of a model stored by 0.1.0.
    _weighs_rows_ = False  # whether nodes hold the weight of their rows, not their hessians
    _by_scorer_ = False  # whether validation_score_ holds a scorer's figures, not losses

    # A scorer's copy of the model knows the raw scores of one X, and need not predict them.
    _known_scores: tuple[Any, np.ndarray] | None = None

    if TYPE_CHECKING:
        n_estimators: int
        train_score_: np.ndarray
        validation_score_: np.ndarray

    def _hold(self, ensemble: Ensemble) -> None:
        self._ensemble_, self.n_estimators_ = ensemble, count_rounds(ensemble)
        self.n_trees_per_iteration_ = trees_per_round(ensemble)
        self._forget("estimators_")

    def truncate(self, n_rounds: int) -> Self:
        """A copy of the model with only its first rounds. The model itself is not changed.

        Parameters
        ----------
        n_rounds : int
            From 1 to `n_estimators_`.
        """
        ensemble = self._fitted()._ensemble_
        check(at_least(1), n_rounds=n_rounds)
        if n_rounds > self.n_estimators_:
            raise ValueError(f"n_rounds={n_rounds}, but the model has {self.n_estimators_} rounds.")
        shorter, kept = copy.copy(self), slice(int(n_rounds) * self.n_trees_per_iteration_)
        trees, weights, columns = ensemble.trees, ensemble.weights, ensemble.columns
        shorter._hold(
            replace(ensemble, trees=trees[kept], weights=weights[kept], columns=columns[kept])
        )
        shorter._keep_figures(int(n_rounds))
        return shorter

    def _keep_figures(self, n_rounds: int) -> None:
        """Cut whatever else counts rounds down to so many."""
        self.n_estimators, self.train_score_ = n_rounds, self.train_score_[:n_rounds]
        if self._holds("validation_score_"):
            self.validation_score_ = self.validation_score_[:n_rounds]

    def _predict(self, X: Any, finish: Callable[..., Any], offset: Any = None) -> np.ndarray:
        if self._known_scores and self._known_scores[0] is X and offset is None:
            return finish(self._known_scores[1].T.copy())
        return super()._predict(X, finish, offset)

    def _stages(self, X: Any, offset: Any = None) -> Iterator[np.ndarray]:
        table, terms = self._read_with_offset(X, offset)
        stages = [(self.n_trees_per_iteration_, None)] * self.n_estimators_
        sums = self._ensemble_.running_sums(table, self.n_jobs, stages)
        return sums if terms is None else (raw + terms.T for raw in sums)

    def staged_predict(self, X: Any, *, offset: Any = None) -> Iterator[np.ndarray]:
        """Yield `predict` as it stood after each round."""
        return (self._decide(raw).copy() for raw in self._stages(X, offset))

    def staged_score(
        self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None
    ) -> Iterator[float]:
        """Yield `score` as it stood after each round."""
        stages = self.staged_predict(X, offset=offset)
        return (self._score_of(y, stage, sample_weight) for stage in stages)

    def _sum_of_trees(self, purpose: str, error: type[Exception] = TypeError) -> Ensemble:
        ensemble = super()._sum_of_trees(purpose, error)
        return ensemble if self._weighs_rows_ else weighted_by_counts(ensemble)

    @cached_property
    def estimators_(self) -> np.ndarray:
        """The trees, as regressors, by round and column. Their values lack the learning rate."""
        template, trees = self._member_template(), self._fitted()._ensemble_.trees
        members = (template._holding(tree, self._schema_, None) for tree in trees)
        return np.fromiter(members, "O").reshape(self.n_estimators_, -1)

    def _member_template(self) -> DecisionTreeRegressor:
        return DecisionTreeRegressor._like(self)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's fraction of the decrease in impurity over all trees."""
        return self._fitted()._ensemble_.importances(equal_say=False)

    def _importances(self) -> np.ndarray:
        return self.feature_importances_

    def _also_needs(self) -> str:
        return "offset" if self._needs_offset_ and self._offset_column_ is None else ""

    def _report(self) -> FitReport:
        losses = {"training": self.train_score_}
        scores: dict[str, np.ndarray] = {}
        if self._holds("validation_score_"):
            curve = getattr(self, "validation_curve_", self.validation_score_)
            (scores if self._by_scorer_ else losses)["validation"] = curve
        known = {rows: curve for rows, curve in losses.items() if not np.isnan(curve[-1])}
        return FitReport(losses=known, scores=scores)

    def apply(self, X: Any) -> np.ndarray:
        """The leaf that each row reaches, by round and then by class, output or quantile if any."""
        table = self._read(X)
        leaves = self._ensemble_.apply(table, self.n_jobs)
        if self._classes_ is None and self.n_trees_per_iteration_ == 1:
            return leaves
        return leaves.reshape(len(leaves), self.n_estimators_, -1)


class BoostedTreesRegressor(ScoredRegressor, BoostedTrees):
    pass


class BoostedTreesClassifier(ScoredClassifier, BoostedClassifier, BoostedTrees):
    def staged_decision_function(self, X: Any, *, offset: Any = None) -> Iterator[np.ndarray]:
        """Yield `decision_function` as it stood after each round."""
        return (self._scores(raw).copy() for raw in self._stages(X, offset))

    def staged_predict_proba(self, X: Any, *, offset: Any = None) -> Iterator[np.ndarray]:
        """Yield `predict_proba` as it stood after each round."""
        return map(self._linked, self._stages(X, offset))
