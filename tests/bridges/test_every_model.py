"""Each kind of model crosses each bridge with equal results, or is refused."""

import functools
import warnings

import numpy as np
import pytest
from bridging import run_onnx
from numpy.testing import assert_allclose
from sklearn.base import clone
from zoo import MODELS, X, Y, fit

import boskage

ROWS = X[["size"]].assign(position=np.arange(len(X)) % 7).to_numpy(float)
KINDS = {type(model).__name__: name for name, (model, _) in reversed(MODELS.items())}
NOT_PLAIN = "QuantileForest", "Isolation", "Embedding"


@functools.cache
def numeric(kind):
    model, target = MODELS[KINDS[kind]]
    return fit(clone(model).set_params(random_state=0), ROWS, Y[target])


def is_among(kind, *words):
    return any(word in kind for word in words)


@pytest.mark.parametrize("kind", KINDS)
def test_to_sklearn(kind):
    model = numeric(kind)
    if is_among(kind, *NOT_PLAIN, "Boost", "Survival", "Auto"):
        with pytest.raises(TypeError, match=kind):
            boskage.to_sklearn(model)
    else:
        assert (boskage.to_sklearn(model).predict(ROWS) == model.predict(ROWS)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_to_shap(kind):
    with warnings.catch_warnings(action="ignore"):
        pytest.importorskip("shap")
    model = numeric(kind)
    if is_among(kind, "AdaBoostRegressor", "Embedding"):
        with pytest.raises(TypeError, match=kind):
            boskage.to_shap(model, ROWS)
    else:
        explanation = boskage.to_shap(model, ROWS[:5])
        assert_allclose(explanation.values, model.shap_values(ROWS[:5]))
        assert_allclose(explanation.data, ROWS[:5])


@pytest.mark.parametrize("kind", KINDS)
def test_skl2onnx(kind):
    skl2onnx, model = pytest.importorskip("skl2onnx"), numeric(kind)
    boskage.register_skl2onnx()
    if is_among(kind, *NOT_PLAIN) or kind == "ExtraTreeClassifier":  # which has two outputs
        with pytest.raises((TypeError, ValueError), match=kind):
            skl2onnx.to_onnx(model, ROWS[:1])
        return
    is_classifier = hasattr(model, "classes_")
    graph = skl2onnx.to_onnx(model, ROWS[:1], options={"zipmap": False} if is_classifier else None)
    expected = model.predict_proba(ROWS) if is_classifier else model.predict(ROWS)
    assert_allclose(run_onnx(graph, {"X": ROWS})[-1].squeeze(), expected, atol=1e-12)
