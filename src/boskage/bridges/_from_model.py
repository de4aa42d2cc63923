"""Import a fitted model of another library."""

from typing import Any

from .._table.sources import open_table
from . import _from_lightgbm, _from_sklearn, _from_xgboost
from ._importing import Unmatched

_READERS = {"lightgbm": _from_lightgbm, "xgboost": _from_xgboost, "sklearn": _from_sklearn}


def from_model(model: Any, X: Any = None) -> Any:
    """Import a fitted scikit-learn, LightGBM or XGBoost model, with the same predictions.

    The result predicts, explains, plots, saves and exports as boskage's own models do, and no
    longer needs the other library.

    Parameters
    ----------
    model : estimator or Booster
        A tree, a forest, or gradient boosting of either kind from scikit-learn; or a Booster or
        a scikit-learn estimator of LightGBM or XGBoost.
    X : data frame, default=None
        Any rows of the training frame, with its columns in their order and types. It is needed
        only if the model does not record its categories, and an error then asks for it.

    Returns
    -------
    model : estimator
        A single tree becomes boskage's tree of the same name. An ensemble becomes an
        `ImportedClassifier` or `ImportedRegressor`, which cannot be fitted again.

    Raises
    ------
    TypeError, ValueError
        Naming the class, option or column whose predictions cannot be matched.
    """
    name = type(model).__name__
    packages = [kind.__module__.partition(".")[0] for kind in type(model).__mro__]
    library = next((package for package in _READERS if package in packages), None)
    if "boskage" in packages:
        raise TypeError(f"This {name} is already one of boskage's models.")
    if library is None or not _READERS[library].can_read(model):
        hint = " Import its last step, and keep the others." * hasattr(model, "steps")
        raise TypeError(
            "from_model takes a tree, a forest or gradient boosting of scikit-learn, LightGBM or "
            f"XGBoost, not a {name}.{hint}"
        )
    try:
        _check_methods(model, packages)
        return _READERS[library].read(model, None if X is None else open_table(X))
    except Unmatched as error:
        raise ValueError(f"This {name} cannot be imported: {error}") from None


def _check_methods(model: Any, packages: list[str]) -> None:
    for kind, package in zip(type(model).__mro__, packages, strict=True):
        own = {"predict", "predict_proba", "decision_function"} & set(vars(kind))
        if own and package not in _READERS:
            raise Unmatched(f"{kind.__name__} has its own {min(own)}.")
