"""Ensembles of any estimator: making members, and handing them the user's data as it came."""

import pkgutil
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_regressor
from sklearn.utils import Tags, _safe_indexing, get_tags
from sklearn.utils.validation import has_fit_parameter

from ._base import Data, Model
from ._parameters import ANYTHING, check_parameters, parameter, parameters, positional
from ._table import Schema, Target
from ._table.schema import locate_columns
from ._table.sources import open_table
from ._table.target import positions_in, read_weights
from .tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

OUR_TREES = DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier, ExtraTreeRegressor


@dataclass(frozen=True)
class RawTable:
    """A table that is indexed, but never converted."""

    X: Any
    n_rows: int

    def part(self, rows: np.ndarray | None = None, columns: Any = None) -> Any:
        X = self.X if rows is None else _safe_indexing(self.X, rows)
        if columns is None or np.array_equal(columns, np.arange(X.shape[1])):
            return X
        if not (isinstance(X, np.ndarray) or sparse.issparse(X)):
            columns = dict.fromkeys(columns)  # a frame cannot hold a column twice
        return _safe_indexing(X, list(map(int, columns)), axis=1)


@parameters
class Wrapper(Model):
    """Our own trees run on the engine, and are kept as an ensemble. Other members are foreign."""

    estimator: Any = positional(None)

    _glossary: ClassVar = {
        "estimator": parameter(
            ANYTHING,
            means="What each member is a copy of: anything with `fit` and `predict`, as an "
            "instance, a class, or the dotted name of a class to import. None is a boskage tree.",
        )
    }

    def _default_estimator(self) -> Any:
        raise NotImplementedError

    def _template(self) -> Any:
        estimator = self._default_estimator() if self.estimator is None else self.estimator
        if isinstance(estimator, str):
            try:
                estimator = pkgutil.resolve_name(estimator)
            except (ImportError, AttributeError, ValueError) as error:
                raise ValueError(f"estimator={estimator!r} cannot be imported: {error}") from None
        if not all(hasattr(estimator, method) for method in ("fit", "predict")):
            raise ValueError(f"estimator must have fit and predict. Got {self.estimator!r}.")
        return estimator() if isinstance(estimator, type) else estimator

    @property
    def _is_native(self) -> bool:
        return type(self._fitted().estimator_) in OUR_TREES

    def _learn_members_data(self, X: Any, y: Any, sample_weight: Any) -> Data:
        template = clone(self._template(), safe=False)
        if self.__sklearn_is_fitted__() and self._is_native != (type(template) in OUR_TREES):
            raise ValueError("A warm start cannot mix boskage's trees with other estimators.")
        self.estimator_ = template
        if type(template) in OUR_TREES:
            if is_regressor(template) != is_regressor(self):
                raise ValueError(f"estimator must be a {get_tags(self).estimator_type}.")
            check_parameters(template)
            return self._learn_data(X, y, sample_weight, template.categorical_features)
        if self.__sklearn_is_fitted__():
            return self._read_data(X, y, sample_weight)
        source = open_table(X)
        schema = Schema.plain(source)
        target = self._read_target(y, source.shape[0])
        self._adopt(schema, target.classes, target.values.shape[1])
        return Data(schema, self._read(X), target, read_weights(sample_weight, source.shape[0]))

    def _read(self, X: Any) -> Any:
        if self._is_native:
            return super()._read(X)
        source, schema = open_table(X), self._schema_
        places = locate_columns(schema.names, len(schema.fields), source, type(self).__name__)
        table = RawTable(source.native, source.shape[0])
        return RawTable(table.part(columns=places), table.n_rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__") and not isinstance(self.estimator, type):
            inner = get_tags(self.estimator).input_tags
            tags.input_tags.sparse, tags.input_tags.allow_nan = inner.sparse, inner.allow_nan
        return tags


def takes_weights(estimator: Any) -> bool:
    return has_fit_parameter(estimator, "sample_weight")


def fit_member(
    template: Any, seed: int, X: Any, target: Target, rows: Any, weights: np.ndarray | None
) -> Any:
    """Fit a seeded copy on X, which holds these rows, and on their labels as the user gave them."""
    member = clone(template, safe=False)
    names = member.get_params() if hasattr(member, "get_params") else {}
    names = sorted(name for name in names if name.rpartition("__")[2] == "random_state")
    if names:
        seeds = np.random.SeedSequence(int(seed)).generate_state(len(names)) >> 1
        member.set_params(**dict(zip(names, seeds.tolist(), strict=True)))
    y = target.values[rows]
    y = y[:, 0] if y.shape[1] == 1 else y
    if target.classes is not None:
        if y.min() == y.max():
            from sklearn.dummy import DummyClassifier

            member = DummyClassifier()  # many classifiers refuse a single class
        y = target.classes[0][y.astype(np.intp)]
    member.fit(X, y, **({} if weights is None else {"sample_weight": weights}))
    return member


def class_codes(member: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """The position in `classes` of each of a member's predictions."""
    predicted = Target.of_labels(member.predict(X), X.shape[0], False, [classes])
    return predicted.values[:, 0].astype(np.intp)


def member_values(member: Any, X: Any, classes: np.ndarray | None) -> np.ndarray:
    """A member's numbers, class probabilities or else votes, as [row, column]."""
    if classes is None:
        return np.asarray(member.predict(X), np.float64).reshape(X.shape[0], -1)
    shares = np.zeros((X.shape[0], len(classes)))
    if hasattr(member, "predict_proba") and hasattr(member, "classes_"):
        shares[:, positions_in(classes, np.asarray(member.classes_))] = member.predict_proba(X)
    else:
        shares[np.arange(len(shares)), class_codes(member, X, classes)] = 1
    return shares
