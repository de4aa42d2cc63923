"""Ensembles of any estimator: making members, and handing them the user's data as it came."""

import pkgutil
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.base import clone, is_regressor
from sklearn.utils import Tags, _safe_indexing, get_tags

from .._estimator.base import Model
from .._estimator.parameters import check_parameters, parameter, parameters, positional
from .._table import Schema, Target
from .._table.diagnostics import check_classes, check_row_order
from .._table.schema import locate_columns
from .._table.sources import open_table
from .._table.target import positions_in, read_weights
from .._table.values import Labels, Times, Values
from .._training.data import Data
from .._utils.validation import ANYTHING
from ..tree import (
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

    @property
    def blocks(self) -> Iterator[Any]:
        """Numbers that stand for the columns in a fingerprint."""
        source = open_table(self.X)
        if source.matrix is not None:
            yield source.matrix
            return
        for j in range(source.shape[1]):
            try:
                yield _as_numbers(source.column(j))[:, None]
            except TypeError, ValueError, OverflowError:  # cells that only the members can read
                yield np.zeros((self.n_rows, 1))


def _as_number(level: Any) -> Any:
    if isinstance(level, str):
        return zlib.crc32(level.encode(errors="replace"))
    return level if isinstance(level, Real) else 0  # other objects have no lasting hash


def _as_numbers(values: Values) -> np.ndarray:
    if isinstance(values, Labels):
        return np.array([*map(_as_number, values.levels), np.nan], np.float64)[values.codes]
    if isinstance(values, Times):
        return np.where(np.isnat(values.ticks), np.nan, values.seconds_and_nanos()[0])
    if values.missing is None:
        return values.values
    return np.where(values.missing, np.nan, values.values.astype(np.float64))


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
        check_row_order(X, y=y, sample_weight=sample_weight)
        check_classes(target.classes, source.shape[0])
        self._adopt(schema, target.classes, target.values.shape[1])
        return Data(schema, self._read(X), target, read_weights(sample_weight, source.shape[0]))

    def _read(self, X: Any) -> Any:
        if self._is_native:
            return super()._read(X)
        source, schema = open_table(X), self._schema_
        places = locate_columns(schema.names, len(schema.fields), source, type(self).__name__)
        native = source.indexable()
        if sparse.issparse(X):  # a member's code may tell a sparse matrix from a sparse array
            native = X if X.format == "csc" else X.tocsr()
        X = RawTable(native, source.shape[0]).part(columns=places)
        if places is not None and (given := open_table(X).names) != schema.names:
            renaming = dict(zip(given or (), schema.names or (), strict=True))
            X = nw.from_native(X).rename(renaming).to_native()
        return RawTable(X, source.shape[0])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__") and not isinstance(self.estimator, type):
            inner = get_tags(self.estimator).input_tags
            tags.input_tags.sparse, tags.input_tags.allow_nan = inner.sparse, inner.allow_nan
        return tags


def fit_member(
    template: Any,
    seed: int,
    X: Any,
    target: Target,
    rows: Any,
    weights: np.ndarray | None,
    params: dict[str, Any] | None = None,
) -> Any:
    """Fit a seeded copy on X, which holds these rows, and on their labels as the user gave them.

    A classifier that refuses those, as XGBoost's does all but 0, 1, 2..., gets their positions in
    its new attribute `boskage_classes_`.
    """
    weighing = {} if weights is None else {"sample_weight": weights}
    params = (params or {}) | weighing

    def fit(y: np.ndarray) -> Any:
        member = _seeded_copy(template, seed)
        member.fit(X, y, **params)
        return member

    y = target.values[rows]
    y = y[:, 0] if y.shape[1] == 1 else y
    if target.classes is None:
        return fit(y)
    present, codes = np.unique(y.astype(np.intp), return_inverse=True)
    classes = target.classes[0][present]
    if len(classes) == 1:  # many classifiers refuse a single class
        from sklearn.dummy import DummyClassifier

        return DummyClassifier().fit(X, classes[codes], **weighing)
    try:
        return fit(classes[codes])
    except ValueError:
        if classes.tolist() == list(range(len(classes))) or _names_labels(template):
            raise
    member = fit(codes)
    member.boskage_classes_ = classes
    return member


def _parameters_named(estimator: Any, *names: str) -> dict[str, Any]:
    """At any depth, as in the steps of a pipeline."""
    found = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return {path: value for path, value in found.items() if path.rpartition("__")[2] in names}


def _seeded_copy(template: Any, seed: int) -> Any:
    member = clone(template, safe=False)
    if names := sorted(_parameters_named(member, "random_state")):
        seeds = np.random.SeedSequence(int(seed)).generate_state(len(names)) >> 1
        member.set_params(**dict(zip(names, seeds.tolist(), strict=True)))
    return member


def _names_labels(template: Any) -> bool:
    """Whether a parameter refers to labels, and so would mean other classes among positions."""
    values = _parameters_named(template, "class_weight", "class_weights", "constant", "pos_label")
    return any(value is not None and str(value) != "balanced" for value in values.values())


def _as_labels(member: Any, values: Any) -> Any:
    if hasattr(member, "boskage_classes_"):
        return member.boskage_classes_[np.asarray(values, np.intp)]
    return values


def class_codes(member: Any, X: Any, classes: np.ndarray, /, **params: Any) -> np.ndarray:
    """The position in `classes` of each of a member's predictions."""
    labels = _as_labels(member, member.predict(X, **params))
    return Target.of_labels(labels, X.shape[0], False, [classes]).values[:, 0].astype(np.intp)


def member_values(member: Any, X: Any, classes: np.ndarray | None, /, **params: Any) -> np.ndarray:
    """A member's numbers, class probabilities or else votes, as [row, column]."""
    if classes is None:
        return np.asarray(member.predict(X, **params), np.float64).reshape(X.shape[0], -1)
    shares = np.zeros((X.shape[0], len(classes)))
    if hasattr(member, "predict_proba") and hasattr(member, "classes_"):
        known = _as_labels(member, np.asarray(member.classes_))
        params = params if len(known) > 1 else {}  # a stand-in for one class takes none
        shares[:, positions_in(classes, known)] = member.predict_proba(X, **params)
    else:
        shares[np.arange(len(shares)), class_codes(member, X, classes, **params)] = 1
    return shares
