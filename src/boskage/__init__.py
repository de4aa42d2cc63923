"""Exact decision trees, forests and boosting for large tables, with scikit-learn's interface."""

from .adaboost import AdaBoostClassifier, AdaBoostRegressor
from .bagging import BaggingClassifier, BaggingRegressor
from .forest import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from .gradient_boosting import GradientBoostingClassifier, GradientBoostingRegressor
from .tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)
from .tree_cv import DecisionTreeClassifierCV, DecisionTreeRegressorCV

__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "BaggingClassifier",
    "BaggingRegressor",
    "DecisionTreeClassifier",
    "DecisionTreeClassifierCV",
    "DecisionTreeRegressor",
    "DecisionTreeRegressorCV",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
]

_LATER = {
    "export_text": ".explain.text",
    "export_graphviz": ".explain.graphviz",
    "load": "._loading",
    "to_onnx": ".export.onnx",
    "QuantileForestRegressor": ".quantile_forest",
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name in ("plot", "dask"):
        return import_module(f".{name}", __name__)
    if name in _LATER:
        return getattr(import_module(_LATER[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
