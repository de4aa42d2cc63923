"""Model files: an estimator's state as JSON and arrays, which opens without running code."""

import inspect
import io
import os
import re
import reprlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from .archive import Archive, PathOrFile, is_path, write_archive
from .codecs import Record
from .state import FORMAT, check_format, pack, unpack
from .values import Reader, decode, encode

# All that a file can name, besides our estimators.
_SPLITTERS = (
    *("KFold", "StratifiedKFold", "GroupKFold", "StratifiedGroupKFold", "TimeSeriesSplit"),
    *("ShuffleSplit", "StratifiedShuffleSplit", "GroupShuffleSplit"),
    *("LeaveOneOut", "LeaveOneGroupOut"),
)
_METRICS = (
    *("accuracy_score", "balanced_accuracy_score", "cohen_kappa_score", "matthews_corrcoef"),
    *("f1_score", "precision_score", "recall_score", "roc_auc_score"),
    *("r2_score", "explained_variance_score", "mean_squared_error", "root_mean_squared_error"),
    *("mean_absolute_error", "median_absolute_error", "mean_absolute_percentage_error"),
)
_OUR_TREE = re.compile(r"boskage(\.tree)?[.:](Decision|Extra)Tree(Classifier|Regressor)")


class _Unstorable(TypeError):
    pass


def save(model: Any, path: PathOrFile) -> None:
    """Write a fitted model, or else raise and leave any earlier file as it was."""
    arrays: dict[str, np.ndarray] = {}
    record = _describe_model(model)
    remedies = {"parameters": "Replace it with set_params, or use", "fitted": "Use"}
    for part, remedy in remedies.items():
        for name, value in record[part].items():
            try:
                record[part][name] = encode(value, arrays, _tag_object)
            except _Unstorable as error:
                holder = {"_schema_": "X", "_classes_": "y"}.get(name, name)
                raise _refusal(model, f"{holder} holds {error}. {remedy} pickle.") from None
    write_archive(path, {"format": FORMAT, "model": record}, arrays)


def load(path: Any, estimators: Mapping[str, type]) -> Any:
    """Read a model of one of these classes."""
    name = repr(os.fspath(path)) if is_path(path) else "The file"
    with open(path, "rb") if is_path(path) else io.BytesIO(path.read()) as file:
        with _reading(name):
            archive = Archive(file)
            document = archive.document()
            number = document["format"]
        check_format(number, name)
        readers: dict[str, Reader] = {
            "array": archive.array,
            "class": partial(_find_class, estimators),
            "model": partial(_build_model, estimators),
            "splitter": lambda parts: _splitters()[parts[0]](**parts[1]),
            "metric": lambda name: _metrics()[name],
        }
        with _reading(name):
            return _build_model(estimators, decode(document["model"], readers))._fitted()


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Arbitrary content fails in arbitrary ways, which all mean the same to the caller."""
    try:
        yield
    except MemoryError, ImportError:
        raise
    except Exception as error:
        cause = error if type(error) is ValueError else f"{type(error).__name__}: {error}"
        raise ValueError(f"{name} is damaged, or is not a boskage model. {cause}") from error


def _is_ours(kind: Any) -> bool:
    return (
        isinstance(kind, type)
        and issubclass(kind, BaseEstimator)
        and kind.__module__.startswith("boskage.")
    )


def _is_annotation(kind: type, name: str) -> bool:
    """Whether this is a name that users may give a note of their own, such as `trained_on_`."""
    return name.endswith("_") and not name.startswith("_") and name not in dir(kind)


def _check_fitted(model: Any, state: Record) -> None:
    """`state` is the model's own, packed."""
    for entry in model._family.entries:
        if entry.is_required and entry.key not in state:
            raise ValueError(f"{entry.key} is missing.")
    for check in model._family.checks:
        check(model)


def _unlisted(kind: Any, state: Record) -> set[str]:
    keys = {entry.key for entry in kind._family.entries}
    return {name for name in state if name not in keys and not _is_annotation(kind, name)}


def _names_foreign_code(parameters: Record) -> bool:
    """Bagging and boosting import an estimator that is given by name."""
    estimator = parameters.get("estimator")
    return isinstance(estimator, str) and not _OUR_TREE.fullmatch(estimator)


def _describe_model(model: Any) -> Record:
    kind, parameters = type(model), model._stored_parameters()
    if not _is_ours(kind):
        raise _refusal(model, "it is not one of boskage's own classes. Use pickle.")
    attributes = model._fitted_attributes()
    if (attributes and not model._has_trees) or _names_foreign_code(parameters):
        raise _refusal(model, "its members are not boskage's own trees. Use pickle.")
    fitted = pack(model._family, attributes)
    if unlisted := _unlisted(kind, fitted):
        raise _refusal(model, f"its family's record has no {min(unlisted)!r}. Use pickle.")
    if fitted:
        _check_fitted(model, fitted)
    return {
        "class": kind.__name__,
        "parameters": {name: _plain(name, value) for name, value in parameters.items()},
        "fitted": dict(sorted(fitted.items())),
    }


def _refusal(model: Any, reason: str) -> TypeError:
    return TypeError(f"A model file cannot hold this {type(model).__name__}: {reason}")


def _tag_object(value: Any) -> tuple[str, Any]:
    kind = type(value)
    if _is_ours(kind):
        return "model", _describe_model(value)
    if _is_ours(value):
        return "class", value.__name__
    if kind in _splitters().values():
        options = {name: getattr(value, name) for name in inspect.signature(kind).parameters}
        return "splitter", [kind.__name__, options]
    for name, metric in _metrics().items():
        if value is metric:
            return "metric", name
    raise _Unstorable(f"{reprlib.repr(value)}, of type {kind.__name__}")


def _plain(name: str, value: Any) -> Any:
    """The parameters that take any collection, such as a pandas Index, as lists and dicts."""
    if name == "monotonic_cst" and hasattr(value, "items"):
        return dict(value.items())
    loose = name in ("monotonic_cst", "categorical_features") and hasattr(value, "__len__")
    return list(value) if loose and not isinstance(value, str | tuple | np.ndarray) else value


def _build_model(estimators: Mapping[str, type], record: Record) -> Any:
    kind = _find_class(estimators, record["class"])
    parameters, fitted = record["parameters"], record["fitted"]
    unknown = set(parameters) - set(inspect.signature(kind).parameters)
    unknown |= _unlisted(kind, fitted)
    if unknown:
        raise ValueError(f"{kind.__name__} has no {min(unknown)!r} in this release.")
    if _names_foreign_code(parameters):
        raise ValueError(f"It asks for {parameters['estimator']!r} to be imported.")
    model = kind(**parameters)
    if fitted:
        model._restore(unpack(model._family, fitted))
        _check_fitted(model, fitted)
    return model


def _find_class(estimators: Mapping[str, type], name: str) -> type:
    if name not in estimators:
        raise ValueError(f"There is no estimator {name!r} in this release.")
    return estimators[name]


def _splitters() -> dict[str, type]:
    from sklearn import model_selection

    return {name: getattr(model_selection, name) for name in _SPLITTERS}


def _metrics() -> dict[str, Any]:
    from sklearn import metrics

    return {name: getattr(metrics, name) for name in _METRICS}
