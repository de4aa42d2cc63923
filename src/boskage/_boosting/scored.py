"""Models whose raw score is a sum of trees and any offset, fitted to an objective."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.metrics import accuracy_score, r2_score

from .._estimator.base import Regressor
from .._estimator.boosted import Linked, LinkedClassifier
from .._kernels.common.threads import ThreadPool
from .._model import Ensemble
from .._model.links import apply_link
from .._table import Table
from .._table.diagnostics import check_row_order
from .._table.target import read_groups
from .._training.data import Data
from ..explain.interface import OffsetTerm
from ..explain.measures import mean_pinball_score
from .objective import Objective
from .offsets import check_width, find_offset_column, offset_in, read_offset, without_column
from .rows import Rows

_NOT_SAVED = "function not saved"  # a parameter's value in a model file, in place of a function


class Scored(Linked):
    # The defaults are those of a model stored by 0.1.0.
    _needs_offset_ = False
    _offset_column_: int | None = None
    _offset_mean_ = 0.0  # of that column, over the training rows
    _quantiles_: list[float] | None = None  # if a list of them was fitted

    if TYPE_CHECKING:
        offset_column: str | int | None

    def _fit_whole(self, *data: Any, **options: Any) -> Self:
        self._check_functions()
        return super()._fit_whole(*data, **options)

    def _check_functions(self) -> None:
        for name, value in self.get_params(deep=False).items():
            if isinstance(value, str) and value == _NOT_SAVED:
                raise ValueError(f"The {name} function was not saved. Give it again by set_params.")

    def _stored_parameters(self) -> dict[str, Any]:
        given = super()._stored_parameters()
        functions = {name: _NOT_SAVED for name, value in given.items() if callable(value)}
        return given | functions | ({"callbacks": None} if "callbacks" in given else {})

    def _objective(self, rows: Rows, threads: ThreadPool) -> Objective:
        """The loss on these rows."""
        raise NotImplementedError

    def _settle_offset(self, offset: Any) -> None:
        column = self.offset_column
        position = None if column is None else find_offset_column(self._schema_, column)
        now = offset is not None, position
        if self._has_trees and now != (self._needs_offset_, self._offset_column_):
            raise ValueError("A warm start cannot add, drop or change an offset or offset_column.")
        self._needs_offset_, self._offset_column_ = now

    def _mean_offset(self, rows: Rows) -> float:
        objective = self._objective(rows, ThreadPool(1))
        return 0.0 if rows.offset is None else objective.mean(rows.offset[0])

    def _rows(self, data: Data, X: Any, suffix: str, offset: Any, groups: Any = None) -> Rows:
        """`suffix` ends the names of the arguments, for messages."""
        table = data.table
        check_row_order(X, **{f"offset{suffix}": offset, f"groups{suffix}": groups})
        terms = self._offset_of(table, offset, f"offset{suffix}")
        if self._offset_column_ is not None:
            table = without_column(table, self._offset_column_)
        codes = None if groups is None else read_groups(groups, table.n_rows, f"groups{suffix}")
        return Rows(data.schema, table, data.target, data.weights, terms, codes, X)

    def _offset_of(self, table: Table, offset: Any, name: str = "offset") -> np.ndarray | None:
        """The offset of these rows, as [column, row]: as given, or from their offset column."""
        if self._offset_column_ is not None:
            if offset is not None:
                raise ValueError(f"{name} cannot be given to a model that has an offset_column.")
            return offset_in(table, self._schema_, self._offset_column_)
        if offset is None and self._needs_offset_:
            raise ValueError(f"The model's fit has an offset, so these rows need one: pass {name}.")
        return None if offset is None else read_offset(offset, table.n_rows, name)

    def _read_with_offset(self, X: Any, offset: Any) -> tuple[Table, np.ndarray | None]:
        table = self._read(X)
        if (terms := self._offset_of(table, offset)) is not None:
            check_width(terms, len(self._ensemble_.offset), self._ensemble_.link)
        return table, terms

    def _predict(self, X: Any, finish: Callable[..., Any], offset: Any = None) -> np.ndarray:
        table, terms = self._read_with_offset(X, offset)
        return self._predict_table(table, finish, terms)

    def _predict_table(
        self, table: Table, finish: Callable[..., Any], terms: np.ndarray | None
    ) -> np.ndarray:
        table = self._derived_.appended_to(table)
        if terms is None:
            return self._ensemble_.predict(table, self.n_jobs, finish)
        return finish(self._ensemble_.predict(table, self.n_jobs, np.asarray) + terms.T)

    def _linked(self, raw: np.ndarray) -> np.ndarray:
        return apply_link(self._ensemble_.link, raw, self._ensemble_.weights)

    def predict(self, X: Any, *, offset: Any = None) -> np.ndarray:
        """Predict a number, or the likeliest class, for each row of X and each output or quantile.

        Columns are matched by name, in any order, if both X and the training table have names.
        X may also be a dict, for one row, or a list of dicts. `offset` is added to the raw scores,
        and must be given if `fit` was given one.
        """
        return self._predict(X, self._decide, offset)

    def _score_of(self, y: Any, predicted: np.ndarray, sample_weight: Any) -> float:
        metric = r2_score if self._classes_ is None else accuracy_score
        return metric(y, predicted, sample_weight=sample_weight)

    def _sum_of_trees(self, purpose: str, error: type[Exception] = TypeError) -> Ensemble:
        ensemble = super()._sum_of_trees(purpose, error)
        if self._offset_column_ is None:
            return ensemble
        return replace(ensemble, offset=ensemble.offset + self._offset_mean_)

    def _offset_term(self) -> OffsetTerm | None:
        """Less its mean, which `_sum_of_trees` has."""
        if (column := self._offset_column_) is None:
            return None
        name, mean = f"The offset_column {self._schema_.label(column)}", self._offset_mean_
        return OffsetTerm(column, lambda values: read_offset(values, len(values), name)[0] - mean)


class ScoredRegressor(Regressor, Scored):
    def _decide(self, raw: np.ndarray) -> np.ndarray:
        is_table = self.n_outputs_ > 1 or self._ensemble_.link == "sorted"
        return self._linked(raw) if is_table else self._linked(raw)[:, 0]

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None) -> float:
        """R². For a list of quantiles, the mean of their D² scores of the pinball loss."""
        return self._score_of(y, self.predict(X, offset=offset), sample_weight)

    def _score_of(self, y: Any, predicted: np.ndarray, sample_weight: Any) -> float:
        if self._quantiles_ is None:
            return super()._score_of(y, predicted, sample_weight)
        return mean_pinball_score(y, predicted, self._quantiles_, sample_weight)


class ScoredClassifier(LinkedClassifier, Scored):
    def predict_proba(self, X: Any, *, offset: Any = None) -> np.ndarray:
        """The probability of each of `classes_` for each row."""
        return self._predict(X, self._linked, offset)

    def predict_log_proba(self, X: Any, *, offset: Any = None) -> np.ndarray:
        """The natural logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X, offset=offset))

    def decision_function(self, X: Any, *, offset: Any = None) -> np.ndarray:
        """A score for each class, or for two classes one score, positive for the second."""
        return self._predict(X, self._scores, offset)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None) -> float:
        """The accuracy."""
        return self._score_of(y, self.predict(X, offset=offset), sample_weight)
