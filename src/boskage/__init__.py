"""Exact decision trees, forests and boosting for large tables, with scikit-learn's interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .adaboost import AdaBoostClassifier, AdaBoostRegressor
from .auto import AutoClassifier, AutoRegressor
from .bagging import BaggingClassifier, BaggingRegressor
from .embedding import RandomTreesEmbedding
from .forest import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from .gradient_boosting import GradientBoostingClassifier, GradientBoostingRegressor
from .hist_gradient_boosting import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from .isolation_forest import IsolationForest
from .quantile_forest import QuantileForestRegressor
from .ranker import GradientBoostingRanker
from .survival import RandomSurvivalForest, SurvivalTree
from .survival_boosting import GradientBoostingSurvivalAnalysis
from .tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
    export_graphviz,
    export_text,
    plot_tree,
)
from .tree_cv import DecisionTreeClassifierCV, DecisionTreeRegressorCV

if TYPE_CHECKING:
    from ._loading import load

__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "AutoClassifier",
    "AutoRegressor",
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
    "GradientBoostingRanker",
    "GradientBoostingRegressor",
    "GradientBoostingSurvivalAnalysis",
    "HistGradientBoostingClassifier",
    "HistGradientBoostingRegressor",
    "IsolationForest",
    "QuantileForestRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "RandomSurvivalForest",
    "RandomTreesEmbedding",
    "SurvivalTree",
    "export_graphviz",
    "export_text",
    "load",
    "plot_tree",
]


# These load on first use, so that importing is quick and needs no extra.
_LAZY = {
    "from_model": ".bridges",
    "load": "._loading",
    "register_skl2onnx": ".bridges",
    "report": "._report",
    "to_matrix": ".bridges",
    "to_onnx": ".onnx",
    "to_shap": ".bridges",
    "to_sklearn": ".bridges",
    "to_treelite": ".bridges",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(_LAZY[name], __name__), name)
    if name in ("bridges", "dask", "ensemble", "imported", "plot"):
        return import_module(f".{name}", __name__)
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
