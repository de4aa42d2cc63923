"""The models that `from_model` makes of other libraries' ensembles."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.utils.metaestimators import available_if

from ._estimator.base import Classifier, EnsembleModel, Regressor
from ._estimator.parameters import parameters
from ._io.families import IMPORTED
from ._model.links import apply_link
from ._table import Table
from ._table.sources import open_table
from .explain.interface import Response
from .explain.measures import mean_pinball_score

__all__ = ["ImportedClassifier", "ImportedRegressor"]


@parameters
class Imported(EnsembleModel):
    random_state: ClassVar[None] = None  # type: ignore[misc]

    _family = IMPORTED
    _quantiles_ = None  # a list, if it predicts several

    if TYPE_CHECKING:
        source_: ClassVar[str]
        estimator_: ClassVar[Any]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Raise TypeError, as only the library that made an imported model can fit it again."""
        raise TypeError(
            f"An {type(self).__name__} cannot be fitted. Fit the original model and import it "
            "again, or wrap this one in sklearn.frozen.FrozenEstimator."
        )

    def _read(self, X: Any) -> Table:
        library = self._fitted().source_.partition(".")[0]
        if library == "xgboost" and sparse.issparse(X) and X.shape[1:] == (self.n_features_in_,):
            X = _absent_as_missing(X, self._used_columns)
        try:
            return super()._read(X)
        except ValueError:
            if library != "lightgbm" or self._schema_.names is None:
                raise
        # LightGBM stores a name with underscores for its spaces.
        given = {str(name).replace(" ", "_"): name for name in open_table(X).names or ()}
        names = tuple(given.get(str(name), name) for name in self._schema_.names)
        return replace(self._schema_, names=names).read(X, type(self).__name__)

    @property
    def _used_columns(self) -> np.ndarray:
        features = np.concatenate([tree.feature for tree in self._ensemble_.trees])
        return np.unique(features[features >= 0])

    def _linked(self, raw: np.ndarray) -> np.ndarray:
        return apply_link(self._ensemble_.link, raw, self._ensemble_.weights)

    @cached_property
    def estimators_(self) -> list[Any]:
        """The trees, as fitted estimators. Changing the list does not change the model."""
        trees = self._fitted()._ensemble_.trees
        classes = None if trees[0].values.size else self._classes_
        return [self.estimator_._holding(tree, self._schema_, classes) for tree in trees]

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's fraction of the gain of the splits, averaged over a forest's trees."""
        is_forest = self._fitted().source_.startswith("sklearn") and self._ensemble_.divisor > 1
        return self._ensemble_.importances(equal_say=is_forest)

    def _importances(self) -> np.ndarray:
        return self.feature_importances_

    def apply(self, X: Any) -> np.ndarray:
        """The leaf that each row reaches in each of `estimators_`."""
        table = self._read(X)
        return self._ensemble_.apply(table, self.n_jobs)


def _absent_as_missing(X: Any, columns: np.ndarray) -> sparse.csr_array:
    """A sparse matrix with NaN in the cells of these columns that it does not store."""
    cells = sparse.coo_array(X)
    is_absent = np.ones((X.shape[0], len(columns)), bool)
    stored = sparse.csr_array(X)[:, columns].tocoo()
    is_absent[stored.coords] = False
    rows, places = np.nonzero(is_absent)
    values = np.append(cells.data, np.full(len(rows), np.nan, np.float32))
    coords = np.append(cells.row, rows), np.append(cells.col, columns[places])
    return sparse.csr_array((values, coords), shape=X.shape)


def _is_boosted(model: Imported) -> bool:
    return model._fitted()._ensemble_.link != "identity"


@parameters
class ImportedClassifier(Classifier, Imported):
    """Another library's forest or boosted trees for classes, as `from_model` returns it.

    {parameters}

    Attributes
    ----------
    source_ : str
        The library and class of the original, such as "lightgbm.Booster".
    estimators_, feature_importances_, classes_, n_classes_, n_features_in_, feature_names_in_
    """

    def _decide(self, raw: np.ndarray) -> np.ndarray:
        if self._ensemble_.link == "logistic":
            return self.classes_[(raw[:, 0] > 0).astype(np.intp)]
        return super()._decide(raw)

    def _probabilities(self, raw: np.ndarray) -> np.ndarray:
        return self._linked(raw)

    def _scores(self, raw: np.ndarray) -> np.ndarray:
        return raw[:, 0] if raw.shape[1] == 1 else raw

    def _response(self, response_method: str) -> Response:
        if response_method == "decision_function" and _is_boosted(self):
            return Response(self._scores, is_linear=True)
        return super()._response(response_method)

    @available_if(_is_boosted)
    def decision_function(self, X: Any) -> np.ndarray:
        """In boosting, a score for each class, or for two the log odds of the second."""
        return self._predict(X, self._scores)


@parameters
class ImportedRegressor(Regressor, Imported):
    """Another library's forest or boosted trees for numbers, as `from_model` returns it.

    Its attributes are those of `ImportedClassifier`, but for the classes.

    {parameters}
    """

    def _decide(self, raw: np.ndarray) -> np.ndarray:
        return self._linked(raw) if self._quantiles_ else super()._decide(self._linked(raw))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R². For several quantiles, the mean of their D² scores of the pinball loss."""
        if self._quantiles_:
            return mean_pinball_score(y, self.predict(X), self._quantiles_, sample_weight)
        return super().score(X, y, sample_weight)
