"""What all estimators share: a fit that is all or nothing, and classifying or regressing."""

import copy
from dataclasses import field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Bunch, Tags

from .._model import Ensemble
from .._table import Schema, Table, Target
from .._table.derived import DerivedColumns
from .._table.diagnostics import check_classes, check_row_order
from .._table.target import read_weights
from .._training.data import Data
from .._utils.validation import is_int
from ..explain.interface import Explainable, Response
from .parameters import check_parameters, draw_entropy, parameters
from .pickling import Stored


@parameters
class Model(Explainable, Stored):
    n_jobs: int | None = None
    random_state: Any = None

    _multi_output = True
    _derived_ = DerivedColumns()  # that the trees read, after the table's own

    if TYPE_CHECKING:
        _ensemble_: Ensemble = field(init=False)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. If that fails or is interrupted, an earlier fit is kept.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_samples, n_features)
            Text, categories, times and missing values need no encoding.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of zero removes its row.
        """
        return self._fit_whole(X, y, sample_weight)

    def _fit_whole(self, *data: Any, **options: Any) -> Self:
        draft = self._draft()
        draft._fit(*data, **options)
        self._become(draft)
        return self

    def _draft(self) -> Self:
        """The copy that a fit works on."""
        check_parameters(self)
        draft = copy.copy(self)
        if not self._resumes():
            draft._forget(*self._fitted_attributes())
        return draft

    def _resumes(self) -> bool:
        """Whether a fit adds to the one before it."""
        return False

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        raise NotImplementedError

    def _read_target(self, y: Any, n_rows: int) -> Target:
        """Encode y, by the fitted classes if there are any."""
        raise NotImplementedError

    def _learn_data(self, X: Any, y: Any, sample_weight: Any, categorical_features: Any) -> Data:
        """Read the training set and note its columns and classes. A warm start adds no classes."""
        if self.__sklearn_is_fitted__():
            earlier: Schema = self._schema_
            self._schema_: Schema = earlier.extend(X, categorical_features, type(self).__name__)
            data = self._read_data(X, y, sample_weight)
            self._schema_ = self._schema_.with_statistics(data.table, earlier)
            return data
        schema, table = Schema.learn(X, categorical_features)
        schema = schema.with_statistics(table)
        target = self._read_target(y, table.n_rows)
        check_row_order(X, y=y, sample_weight=sample_weight)
        check_classes(target.classes, table.n_rows)
        self._adopt(schema, target.classes, target.values.shape[1])
        return Data(schema, table, target, read_weights(sample_weight, table.n_rows))

    def _read_data(self, X: Any, y: Any, sample_weight: Any = None) -> Data:
        table = self._read(X)
        target = self._read_target(y, table.n_rows)
        check_row_order(X, y=y, sample_weight=sample_weight)
        if target.values.shape[1] != self.n_outputs_:
            raise ValueError(f"y had {self.n_outputs_} outputs at fit, and must have as many.")
        return Data(self._schema_, table, target, read_weights(sample_weight, table.n_rows))

    def _settle_entropy(self) -> None:
        """The root of the members' seeds. A warm start keeps one that it could not draw again."""
        if is_int(self.random_state) or not self._holds("_entropy_"):
            self._entropy_ = draw_entropy(self.random_state)

    def _adopt(self, schema: Schema, classes: list[np.ndarray] | None, n_outputs: int) -> None:
        self._schema_, self._classes_ = schema, classes
        self.n_features_in_, self.n_outputs_ = len(schema.fields), n_outputs
        if classes is not None:
            self.classes_: Any = classes if n_outputs > 1 else classes[0]
            self.n_classes_ = list(map(len, classes)) if n_outputs > 1 else len(classes[0])

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the columns at fit, if they all were strings."""
        names = self._fitted()._schema_.names
        if names is None or not all(isinstance(name, str) for name in names):
            raise AttributeError("feature_names_in_ needs a fit on columns named by strings.")
        return np.array(names, object)

    @property
    def categories_(self) -> list[tuple[Any, ...]]:
        """For each column, its levels in the order of their codes; empty if it has none."""
        return [column.levels for column in self._fitted()._schema_.fields]

    @property
    def is_categorical_(self) -> np.ndarray | None:
        """Which columns are split into sets of levels, or None if none is."""
        mask = np.array(self._fitted()._schema_.n_levels) > 0
        return mask if mask.any() else None

    def __sklearn_is_fitted__(self) -> bool:
        return self._holds("_schema_")

    @property
    def _has_trees(self) -> bool:
        """False before a fit, and if the members are another library's."""
        return self._holds("_ensemble_")

    def _fitted(self) -> Self:
        if not self._holds("_schema_"):
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
            )
        return self

    def _read(self, X: Any) -> Table:
        return self._fitted()._schema_.read(X, type(self).__name__)

    def _predict(self, X: Any, finish: Any) -> np.ndarray:
        """`finish` of the raw predictions, which are numbers or class shares."""
        table = self._read(X)
        return self._ensemble_.predict(table, self.n_jobs, finish)

    def _decide(self, raw: np.ndarray) -> np.ndarray:
        """What `predict` returns for raw predictions."""
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        """Predict a number, or the likeliest class, for each row of X and each output.

        Columns are matched by name, in any order, if both X and the training table have names.
        X may also be a dict, for one row, or a list of dicts.
        """
        return self._predict(X, self._decide)

    def describe(self) -> str:
        """A summary: how each column was read, the model's size, its score and top features."""
        from ..explain.summary import describe

        return describe(self._fitted())

    def _html_repr(self) -> str:
        """A notebook shows a fitted model's summary under scikit-learn's diagram."""
        from ..explain.summary_html import notebook_summary

        summary = notebook_summary(self) if self.__sklearn_is_fitted__() else ""
        return super()._html_repr() + summary

    def shap_values(self, X: Any, *, background: Any = None) -> np.ndarray:
        """Each feature's exact SHAP value for each row.

        They add up, with `expected_value_`, to the prediction or the probabilities; in boosting,
        to the raw score before its link. That includes an `offset_column`, but not an `offset`
        given as an array.

        Parameters
        ----------
        X : data frame, array or sparse matrix
        background : data frame, array or sparse matrix, default=None
            Rows to compare with, for interventional values. These start from
            `expected_value(background)`. Without it, the values are path-dependent.

        Returns
        -------
        values : ndarray of shape (n_samples, n_features) or (n_samples, n_features, n_columns)
            The last axis, of classes, outputs or quantiles, is there if there are several.
        """
        from ..explain.attribution import explain_rows

        return explain_rows(self._fitted(), X, background)

    def shap_interaction_values(self, X: Any) -> np.ndarray:
        """Each row's path-dependent SHAP values, divided among the pairs of features.

        Returns
        -------
        values : ndarray of shape (n_samples, n_features, n_features), or with n_columns last
            Symmetric. A pair's interaction is halved between its two cells, and the diagonal has
            each feature's main effect. The sum over either axis of features is `shap_values`.
        """
        from ..explain.attribution import explain_pairs

        return explain_pairs(self._fitted(), X)

    def expected_value(self, background: Any) -> Any:
        """The mean raw prediction for these rows, from which SHAP values against them start."""
        from ..explain.attribution import mean_raw_prediction

        return mean_raw_prediction(self._fitted(), background)

    @property
    def expected_value_(self) -> Any:
        """The mean raw prediction, from which SHAP values start. Rows count by their weight."""
        from ..explain.shap import expected_value

        return expected_value(self._sum_of_trees("SHAP", AttributeError))

    def partial_dependence(
        self,
        X: Any,
        features: Any,
        *,
        sample_weight: Any = None,
        response_method: str = "auto",
        percentiles: tuple[float, float] = (0.05, 0.95),
        grid_resolution: int = 100,
        custom_values: dict[Any, Any] | None = None,
        kind: str = "average",
    ) -> Bunch:
        """The mean prediction for the rows of X, as one or two columns take each value of a grid.

        Parameters
        ----------
        X : data frame, array or sparse matrix
        features : a column's name or position, or a list of one or two
        sample_weight : array-like of shape (n_samples,), default=None
            The weights of the rows in the mean.
        response_method : "auto", "predict_proba" or "decision_function", default="auto"
            "auto" is `predict` for a regressor, and `predict_proba` for a classifier.
        percentiles : two numbers in [0, 1], default=(0.05, 0.95)
            The quantiles of X between which a grid of numbers or times runs.
        grid_resolution : int, default=100
            The number of values in that grid. A column with fewer, or with levels, gets those
            that it has in X. If some are missing in X, a missing value comes last.
        custom_values : dict, default=None
            For any of the features, the values to use instead.
        kind : "average", "individual" or "both", default="average"
            Whether to return the mean, each row's own predictions, or both.

        Returns
        -------
        grid_values : list of ndarray
            Each feature's values. This and the others are the keys of a `Bunch`.
        average : ndarray of shape (n_outputs, len(grid_values[0]), ...)
            The first axis has the outputs or the classes, but only the second of two classes.
        individual : ndarray of shape (n_outputs, n_samples, len(grid_values[0]), ...)
        """
        from ..explain.dependence import partial_dependence
        from ..explain.grid import make_grid

        table = self._read(X)
        axes = make_grid(
            self._schema_, table, features, percentiles, grid_resolution, custom_values
        )
        return partial_dependence(self, table, axes, sample_weight, response_method, kind)

    def _response(self, response_method: str) -> Response:
        if response_method != "auto":
            raise ValueError(
                f"response_method is {response_method!r}, which {type(self).__name__} lacks."
            )
        return Response(self._decide, self._ensemble_.link == "identity")

    def _importances(self) -> np.ndarray | None:
        return self._ensemble_.importances() if self._has_trees else None

    def _sum_of_trees(self, purpose: str, error: type[Exception] = TypeError) -> Ensemble:
        if not self._fitted()._has_trees or self._ensemble_.link == "median":
            reason = "it takes their median" if self._has_trees else "it has other members"
            raise error(
                f"{purpose} needs a sum of boskage's own trees, which this {type(self).__name__} "
                f"is not: {reason}."
            )
        return self._ensemble_

    def save(self, path: Any) -> None:
        """Write the fitted model to a file that `boskage.load` opens without running code.

        A file at `path` is replaced in one step, so a failure leaves an earlier one whole. `path`
        may also be a binary file object, which is left open.
        """
        from .._io.files import save

        save(self._fitted(), path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = self._multi_output
        return tags


class EnsembleModel(Model):
    """A model that is also the sequence of its members."""

    _size_parameter = "n_estimators"  # as messages name it

    if TYPE_CHECKING:

        @property
        def estimators_(self) -> Any: ...

    def __len__(self) -> int:
        return len(self.estimators_)

    def __bool__(self) -> bool:
        return True  # or else testing an unfitted model would ask for its length

    def __getitem__(self, index: Any) -> Any:
        return self.estimators_[index]

    def _check_growth(self, n_estimators: int, n_fitted: int, unit: str) -> None:
        if n_estimators < n_fitted:
            raise ValueError(
                f"{self._size_parameter}={n_estimators} must be at least the {n_fitted} {unit} "
                "already fitted when warm_start=True."
            )


class Regressor(RegressorMixin, Model):
    def _read_target(self, y: Any, n_rows: int) -> Target:
        return Target.of_numbers(y, n_rows, self._multi_output)

    def _decide(self, raw: np.ndarray) -> np.ndarray:
        return raw if self.n_outputs_ > 1 else raw[:, 0]


class Classifier(ClassifierMixin, Model):
    def _read_target(self, y: Any, n_rows: int) -> Target:
        known = self._classes_ if self._holds("_classes_") else None
        return Target.of_labels(y, n_rows, self._multi_output, known)

    def _by_output(self, shares: np.ndarray) -> list[np.ndarray]:
        return np.split(shares, np.cumsum(self.n_classes_)[:-1], axis=1)

    def _decide(self, raw: np.ndarray) -> np.ndarray:
        if self.n_outputs_ == 1:
            return self.classes_[raw.argmax(axis=1)]
        pairs = zip(self.classes_, self._by_output(raw), strict=True)
        labels = [classes[shares.argmax(axis=1)] for classes, shares in pairs]
        return np.stack(
            labels, axis=1, dtype=object if len({a.dtype for a in labels}) > 1 else None
        )

    def _probabilities(self, raw: np.ndarray) -> np.ndarray:
        return raw

    def _response(self, response_method: str) -> Response:
        if response_method == "decision_function":
            return super()._response(response_method)
        first = int(self.n_classes_ == 2)
        is_linear = self._ensemble_.link == "identity"
        return Response(lambda raw: self._probabilities(raw)[:, first:], is_linear)

    def predict_proba(self, X: Any) -> Any:
        """The probability of each of `classes_` for each row; a list, for several outputs."""
        shares = self._predict(X, self._probabilities)
        return shares if self.n_outputs_ == 1 else self._by_output(shares)

    def predict_log_proba(self, X: Any) -> Any:
        """The natural logarithm of `predict_proba`."""
        shares = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return np.log(shares) if self.n_outputs_ == 1 else [np.log(part) for part in shares]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = self._multi_output
        return tags
