"""Every kind of boosted model saves, loads, explains itself and exports."""

import io
import pickle

import numpy as np
import pytest
from scipy.special import expit, softmax

import boskage
from boskage import GradientBoostingClassifier as Classifier
from boskage import GradientBoostingRegressor as Regressor

rng = np.random.default_rng(0)
X = rng.random((400, 3))
Y = np.exp(2 * X[:, 0] + rng.normal(0, 0.3, 400))
LABELS, WEIGHTS = np.digitize(Y, [2, 5]), rng.integers(4, size=400)


def squared(y, raw):
    return raw - y, np.ones(len(y))


def score(model, X, y):
    return model.score(X, y)


OWN = {"loss": squared, "scoring": score, "n_iter_no_change": 3, "callbacks": [[].append]}

# The model, its y and offset, and the link from its raw scores.
CASES = {
    "gamma": (Regressor(loss="gamma"), Y, None, np.exp),
    "probabilities": (Regressor(loss="cross_entropy"), Y / Y.max(), None, expit),
    "quantiles": (Regressor(loss="quantile", alpha=[0.4, 0.5, 0.6]), Y, None, np.sort),
    "one quantile": (Regressor(loss="quantile", alpha=[0.4]), Y, None, lambda raw: raw[:, None]),
    "outputs": (Regressor(loss="tweedie"), np.c_[Y, 1 / Y], None, np.exp),
    "own": (Regressor(**OWN), Y, None, np.asarray),
    "offset": (Regressor(loss="poisson"), Y, X[:, 1], np.exp),
    "offset column": (Regressor(loss="poisson", offset_column=1), np.c_[Y, 1 / Y], None, np.exp),
    "two classes": (Classifier(), Y > 3, X[:, 1], lambda raw: expit(np.c_[-raw, raw])),
    "three classes": (Classifier(), LABELS, X, lambda raw: softmax(raw, axis=1)),
}


@pytest.fixture(params=CASES, scope="module")
def case(request):
    model, y, offset, link = CASES[request.param]
    model.set_params(n_estimators=8, random_state=0).fit(X, y, offset=offset)
    method = "predict_proba" if isinstance(model, Classifier) else "predict"
    return model, method, offset, link, getattr(model, method)(X, offset=offset)


def reloaded(model):
    model.save(file := io.BytesIO())
    return boskage.load(io.BytesIO(file.getvalue()))


def test_files_and_pickles(case):
    model, method, offset, _, expected = case
    for twin in reloaded(model), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(getattr(twin, method)(X, offset=offset), expected)
        np.testing.assert_array_equal(twin.shap_values(X[:9]), model.shap_values(X[:9]))
        assert twin.describe().splitlines()[1:] == model.describe().splitlines()[1:]
        if offset is not None:
            with pytest.raises(ValueError, match="pass offset"):
                twin.predict(X)


def test_shap_values_add_up(case):
    model, _, offset, link, expected = case
    raw = model.shap_values(X).sum(axis=1) + model.expected_value_
    np.testing.assert_allclose(link(raw if offset is None else raw + offset), expected)


def test_onnx(case):
    runtime = pytest.importorskip("onnxruntime")
    model, method, offset, _, expected = case
    session = runtime.InferenceSession(boskage.to_onnx(model).SerializeToString())
    inputs = {"X": X} if offset is None else {"X": X, "offset": offset}
    np.testing.assert_allclose(session.run([method], inputs)[0], expected, rtol=1e-12)


def test_each_of_several_quantiles_can_be_shown():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    from boskage import plot

    pyplot.switch_backend("agg")
    model = Regressor(loss="quantile", alpha=[0.1, 0.9], n_estimators=3).fit(X, Y)
    assert "2 quantiles" in model.describe()
    bars = plot.shap(model, X[:1], output=1).patches
    widths = sorted(bar.get_width() for bar in bars)
    assert widths == pytest.approx(sorted(model.shap_values(X[:1])[0, :, 1]))
    pyplot.close("all")


def test_functions_are_not_saved_and_must_be_given_again():
    model = Regressor(n_estimators=3, **OWN).fit(X, Y)
    twin = reloaded(model)
    assert model.loss is squared and twin.callbacks is None
    with pytest.raises(ValueError, match="loss function was not saved"):
        twin.fit(X, Y)
    assert twin.set_params(loss=squared, scoring=score).fit(X, Y).n_estimators_ == 3


@pytest.mark.parametrize("y", [Y > 5, LABELS])
@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("options", [{}, {"subsample": 0.5}, {"ccp_alpha": 0.01}])
def test_the_expected_value_is_the_mean_score_of_the_training_rows(y, weights, options):
    model = Classifier(n_estimators=20, random_state=0, **options).fit(X, y, weights)
    raw = model.decision_function(X)
    np.testing.assert_allclose(model.expected_value_, np.average(raw, axis=0, weights=weights))
    np.testing.assert_allclose(model.shap_values(X).sum(axis=1) + model.expected_value_, raw)


def test_a_leaf_budget_lifts_the_default_depth():
    for options, n_leaves in ({}, 8), ({"max_leaf_nodes": 31}, 31):
        model = Regressor(n_estimators=1, **options).fit(X, X.sum(axis=1))
        assert model.estimators_[0, 0].get_n_leaves() == n_leaves
    assert model.set_params(max_depth=3).fit(X, X.sum(axis=1)).estimators_[0, 0].get_depth() == 3
