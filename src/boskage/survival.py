"""Survival trees and random survival forests (Ishwaran and others, 2008)."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NoReturn

import numpy as np

from ._bagging.concordance import concordance_falls, score_risks
from ._estimator.parameters import GLOSSARY, parameter, parameters
from ._estimator.survival import Survival
from ._estimator.tree_based import TreeBased
from ._io.families import SURVIVAL_FOREST, SURVIVAL_TREE
from ._model import Tree
from ._model.hazards import LeafHazards
from ._table.outcomes import Outcomes
from ._training.data import Data
from ._training.parameters import TreeParameters
from ._utils.validation import BOOL
from .explain.permutation import summarise_rises
from .forest import Forest
from .tree import DecisionTree

__all__ = ["RandomSurvivalForest", "SurvivalTree"]


@parameters
class LogRankTrees(Survival, TreeBased):
    """Trees whose leaves predict a risk, and keep the survival curves of their rows."""

    min_samples_split: float = 6
    min_samples_leaf: float = 3
    low_memory: bool = False

    # Not a parameter here: curves may cross, so no one order of risks would hold at all times.
    monotonic_cst: ClassVar[None] = None  # type: ignore[misc]

    _glossary: ClassVar = {
        "low_memory": parameter(
            BOOL, means="Whether to keep only the leaves' risks, and so predict no curves."
        ),
        "min_impurity_decrease": parameter(
            *GLOSSARY["min_impurity_decrease"].choices,
            means="The least log-rank chi-squared of a split, divided by the tree's total weight.",
        ),
    }

    def _tree_parameters(self) -> TreeParameters:
        return replace(super()._tree_parameters(), criterion="log_rank")

    def _learn_data(self, X: Any, y: Any, sample_weight: Any, categorical_features: Any) -> Data:
        data = super()._learn_data(X, y, sample_weight, categorical_features)
        earlier = (self.unique_times_, self.is_event_time_) if self._has_trees else ()
        self._keep_times(data)
        if earlier and not np.array_equal(earlier, (self.unique_times_, self.is_event_time_)):
            raise ValueError(
                "A warm start needs the same times in y as before, since a risk is a sum over them."
            )
        return data

    def _find_hazards(
        self, trees: Sequence[Tree], weights: Iterable[np.ndarray], data: Data
    ) -> LeafHazards:
        rows = data.table, Outcomes.of(data.target)
        return LeafHazards.of_trees(trees, weights, *rows, self.unique_times_, self.n_jobs)

    def _curves_at(self, X: Any, times: np.ndarray, survival: bool, **options: Any) -> np.ndarray:
        if not self._holds("_hazards_"):
            raise ValueError("The model has no curves, as it was fitted with low_memory=True.")
        self._hazards_: LeafHazards
        return self._hazards_.curves(
            self._ensemble_, self._read(X), self.unique_times_, times, survival, self.n_jobs
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's concordance: of the pairs of rows whose order of events is known, the fraction
        in which the earlier has the higher risk. Equal risks count as half."""
        return self._score_of(y, self.predict(X), sample_weight)

    def predict_survival_function(
        self, X: Any, return_array: bool = False, *, times: Any = None
    ) -> np.ndarray:
        """The probability of no event up to each time: the mean Kaplan-Meier curve of the leaves.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_samples, n_features)
        return_array : bool, default=False
            Without `times`, whether to return the values at all of `unique_times_`.
        times : float or list of float, default=None
            The times to return the values at, in any order.

        Returns
        -------
        curves : ndarray of shape (n_samples, n_times), or (n_samples,) for one number as `times`
            With neither option, a function of time for each row, whose steps are `x` and `y`.
        """
        return self._curves(X, return_array, times, survival=True)

    def predict_cumulative_hazard_function(
        self, X: Any, return_array: bool = False, *, times: Any = None
    ) -> np.ndarray:
        """The leaves' mean Nelson-Aalen curve, in the forms of `predict_survival_function`."""
        return self._curves(X, return_array, times, survival=False)


@parameters
class SurvivalTree(LogRankTrees, DecisionTree):
    """A tree for times to an event, whose splits have the greatest log-rank statistic.

    y is a structured array or a data frame with the columns `event` (False if censored) and `time`.
    `predict` gives a risk: the cumulative hazard, summed over the training event times.

    {parameters}

    Attributes
    ----------
    tree_ : Tree
        Its `value` is the risk.
    unique_times_, is_event_time_ : ndarray
        The distinct training times, and whether each has an event.
    n_features_in_, feature_names_in_, max_features_
    feature_importances_ : ndarray of shape (n_features,)
        Each feature's fraction of the splits' chi-squared statistics.

    Examples
    --------
    >>> y = {"event": [True, False, True, True], "time": [1, 2, 3, 4]}
    >>> SurvivalTree().fit([[0]] * 4, y).predict_survival_function([[0]], times=[1, 3]).tolist()
    [[0.75, 0.375]]
    """

    _family = SURVIVAL_TREE

    def _grow(self, data: Data) -> None:
        super()._grow(data)
        if not self.low_memory:
            self._hazards_ = self._find_hazards([self.tree_], [data.weights], data)

    def prune(self, *, alpha: float | None = None, n_leaves: int | None = None) -> NoReturn:
        """Not available, since only leaves keep curves. Fit with `ccp_alpha` instead."""
        raise TypeError(
            "A fitted SurvivalTree cannot be pruned, since only its leaves keep curves. Fit it "
            "again with ccp_alpha or max_leaf_nodes."
        )


@parameters
class RandomSurvivalForest(LogRankTrees, Forest):
    """The mean risk and survival curves of log-rank trees, each grown on a bootstrap sample.

    y is a structured array or a data frame with the columns `event` (False if censored) and `time`.
    `predict` gives a risk: the cumulative hazard, summed over the training event times.

    {parameters}

    Attributes
    ----------
    estimators_ : list of SurvivalTree
    unique_times_, is_event_time_ : ndarray
        The distinct training times, and whether each has an event.
    n_features_in_, feature_names_in_, feature_importances_, estimators_samples_
    oob_score_, oob_prediction_
        With `oob_score`, the concordance and the risks. `oob_importances` are falls in concordance.
    """

    max_features: float | str | None = "sqrt"

    _member = SurvivalTree
    _family = SURVIVAL_FOREST

    _glossary: ClassVar = {
        "oob_score": parameter(
            *GLOSSARY["oob_score"].choices,
            means="Whether to score each row by the trees that did not draw it: by concordance, or "
            "by a given `metric(y_true, risks)`.",
        )
    }

    def _add_trees(self, data: Data, *arguments: Any, **options: Any) -> None:
        n_earlier = len(self) if self._has_trees else 0
        if n_earlier and self.low_memory == self._holds("_hazards_"):
            raise ValueError("A warm start cannot change low_memory.")
        super()._add_trees(data, *arguments, **options)
        if self.low_memory or len(self) == n_earlier:
            return
        sampler, seeds = self._batches_[-1]
        weights = (counts * data.weights for counts in map(sampler.kernel().counts, seeds))
        found = self._find_hazards(self._ensemble_.trees[n_earlier:], weights, data)
        self._hazards_ = LeafHazards.join([self._hazards_, found]) if n_earlier else found

    @cached_property
    def estimators_(self) -> list[Any]:
        """The trees, as fitted estimators. Changing the list does not change the forest."""
        trees = self._fitted()._ensemble_.trees
        members = [self.estimator_._holding(tree, self._schema_, None) for tree in trees]
        for member in members:
            member.unique_times_, member.is_event_time_ = self.unique_times_, self.is_event_time_
        if self._holds("_hazards_"):
            for member, hazards in zip(members, self._hazards_.by_tree(trees), strict=True):
                member._hazards_ = hazards
        return members

    def _score_oob(self, data: Data, sums: np.ndarray, counts: np.ndarray) -> float:
        return score_risks(self.oob_score, data, sums, counts)

    def oob_importances(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """How much each tree's out-of-bag concordance falls when a feature is shuffled.

        X and y are the training data again.

        Returns
        -------
        result : Bunch
            `importances_mean`, `importances_se` (its standard error over the trees), and
            `importances` of shape (n_features, n_estimators).
        """
        data = self._read_training_data(X, y, sample_weight)
        seeds = np.concatenate([seeds for _, seeds in self._batches_])
        trees = self._ensemble_.trees
        return summarise_rises(concordance_falls(trees, self._left_out(), seeds, data, self.n_jobs))
