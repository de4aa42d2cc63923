"""What the forests without a target share."""

import warnings
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._estimator.base import EnsembleModel
from .._estimator.parameters import member_seeds, parameters
from .._model import Tree
from .._table import Target
from .._training.data import Data
from ..tree import ExtraTreeRegressor


@parameters
class UnsupervisedForest(EnsembleModel):
    n_estimators: int = 100
    categorical_features: Any = None
    warm_start: bool = False
    verbose: int = 0

    _multi_output = False

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Grow the trees. If that fails or is interrupted, an earlier fit is kept.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_samples, n_features)
            Text, categories, times and missing values need no encoding.
        y : None
            Not used. Pipelines pass it to every step.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of zero removes its row.
        """
        return self._fit_whole(X, sample_weight)

    def _resumes(self) -> bool:
        return self.warm_start

    def _read_target(self, y: Any, n_rows: int) -> Target:
        return Target(np.broadcast_to(0.0, (n_rows, 1)))

    def _start_fit(self, X: Any, sample_weight: Any) -> tuple[Data, tuple[Tree, ...], np.ndarray]:
        """The training set, the trees that a warm start keeps, and the seeds of those to come."""
        earlier = self._ensemble_.trees if self._has_trees else ()
        self._check_growth(self.n_estimators, len(earlier), "trees")
        if self.n_estimators == len(earlier):
            warnings.warn("A warm start adds nothing unless n_estimators grows.", stacklevel=5)
        data = self._learn_data(X, None, sample_weight, self.categorical_features)
        self._settle_entropy()
        self._forget("estimators_")
        return data, earlier, member_seeds(self._entropy_, self.n_estimators)[len(earlier) :]

    def _member(self) -> ExtraTreeRegressor:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self._fitted()._ensemble_.trees)

    @property
    def estimator_(self) -> ExtraTreeRegressor:
        """An unfitted tree of the members' kind."""
        return self._fitted()._member()

    @cached_property
    def estimators_(self) -> list[ExtraTreeRegressor]:
        """The trees, as fitted estimators. Changing the list does not change the forest."""
        member = self.estimator_
        return [member._holding(tree, self._schema_, None) for tree in self._ensemble_.trees]

    def apply(self, X: Any) -> np.ndarray:
        """The leaf that each row reaches in each tree, of shape (n_samples, n_estimators)."""
        table = self._read(X)
        return self._ensemble_.apply(table, self.n_jobs)

    def _importances(self) -> None:
        """Random splits reduce no impurity that means anything."""
