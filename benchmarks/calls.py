"""Each library's way to call a method, as a function from a model and data to an action."""

import pickle
import tempfile
from functools import cache, partial
from pathlib import Path

from sklearn import tree
from sklearn.inspection import permutation_importance

import boskage


@cache
def folder():
    return tempfile.TemporaryDirectory()


def on_rows(name, **options):
    return lambda model, split: partial(getattr(model, name), split.X_test, **options)


def on_model(function, **options):
    return lambda model, split: partial(function, model, **options)


def namesake(name, model, split):
    """The call that scikit-learn's interface gives this name, or None if the model lacks it."""
    if not hasattr(model, name):
        return None
    if name.endswith("_"):
        return partial(getattr, model, name)
    data = {
        "score": (split.X_test, split.y_test),
        "cost_complexity_pruning_path": (split.X, split.y),
        "fit": (split.X, split.y),
    }.get(name.removeprefix("staged_"), (split.X_test,))
    call = partial(getattr(model, name), *data)
    return (lambda: list(call())) if name.startswith("staged_") else call


def write(model):
    """Save our model, or pickle a peer, for which the boosters use their own formats."""
    path = Path(folder().name, type(model).__module__)
    if hasattr(model, "save"):
        model.save(path)
    else:
        with path.open("wb") as file:
            pickle.dump(model, file, pickle.HIGHEST_PROTOCOL)
    return path


def unpickle(path):
    with path.open("rb") as file:
        return pickle.load(file)


def reading(read):
    def prepare(model, split):
        path, row = write(model), split.X_test[:1]
        return lambda: read(path).predict(row)  # or work that is put off would go uncounted

    return prepare


def tree_explainer(model, split):
    import shap

    return partial(shap.TreeExplainer(model).shap_values, split.X_test)


def xgboost_shap(model, split):
    from xgboost import DMatrix

    return lambda: model.get_booster().predict(DMatrix(split.X_test), pred_contribs=True)


def skl2onnx(model, split):
    from skl2onnx import to_onnx

    return partial(to_onnx, model, split.X[:1])


# "others" is any library that is not named. Without an entry, a library calls the namesake.
CALLS = {
    "apply": {"LightGBM": on_rows("predict", pred_leaf=True)},
    "decision_function": {
        "LightGBM": on_rows("predict", raw_score=True),
        "XGBoost hist": on_rows("predict", output_margin=True),
    },
    "shap_values": {
        "scikit-learn": tree_explainer,
        "LightGBM": on_rows("predict", pred_contrib=True),
        "XGBoost hist": xgboost_shap,
    },
    "oob_importances": {
        "boskage": lambda model, split: partial(model.oob_importances, split.X, split.y),
        "scikit-learn": lambda model, split: partial(
            permutation_importance, model, split.X, split.y, n_repeats=1
        ),
    },
    "quantiles": {"others": on_rows("predict", quantiles=[0.05, 0.5, 0.95])},
    "predict_interval": {"quantile-forest": on_rows("predict", quantiles=[0.05, 0.95])},
    "export_text": {"boskage": on_model(boskage.export_text), "others": on_model(tree.export_text)},
    "export_graphviz": {
        "boskage": on_model(boskage.export_graphviz),
        "others": on_model(tree.export_graphviz),
    },
    "to_onnx": {"boskage": on_model(boskage.to_onnx), "scikit-learn": skl2onnx},
    "save": {"others": on_model(write)},
    "load": {"boskage": reading(boskage.load), "others": reading(unpickle)},
}


def action(method, library, model, split):
    """What to time, or None if the library has no such method."""
    ways = CALLS.get(method, {})
    return ways.get(library, ways.get("others", partial(namesake, method)))(model, split)
