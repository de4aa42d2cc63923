"""Pipelines with our models in them, converted by skl2onnx and run in ONNX Runtime."""

import numpy as np
import pytest
from bridging import NEW, NUMERIC, X, Y, run_onnx
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import boskage

skl2onnx = pytest.importorskip("skl2onnx")
boskage.register_skl2onnx()

TRAIN, ROWS = X[NUMERIC].to_numpy(), NEW[NUMERIC].to_numpy()


def plain(frame):
    return frame.assign(town=frame.town.astype(object).fillna(""), shop=frame.shop.astype(float))


def by_column(model, frame):
    """The outputs of a graph with an input for each column."""
    types = skl2onnx.common.data_types
    kinds = {"town": types.StringTensorType}
    inputs = [(name, kinds.get(name, types.DoubleTensorType)([None, 1])) for name in frame]
    graph = skl2onnx.convert_sklearn(model, initial_types=inputs)
    return run_onnx(graph, {name: frame[[name]].to_numpy() for name in frame})


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("model", "target"),
    [
        (boskage.RandomForestClassifier(3), "words"),
        (boskage.HistGradientBoostingClassifier(max_iter=3), "two"),
        (boskage.GradientBoostingRegressor(n_estimators=3, loss="poisson"), "positive"),
        (boskage.ExtraTreesRegressor(2), "numbers"),
    ],
)
def test_a_pipeline(model, target, dtype):
    pipeline = make_pipeline(StandardScaler(), model.set_params(random_state=0))
    pipeline.fit(TRAIN.astype(dtype), Y[target])
    rows = ROWS.astype(dtype) + dtype(0.013)  # off the thresholds, as scaling rounds differently
    options = {"zipmap": False} if hasattr(model, "classes_") else None
    found = run_onnx(skl2onnx.to_onnx(pipeline, rows[:1], options=options), {"X": rows})
    if options:
        assert_array_equal(found[0], pipeline.predict(rows))
        assert_allclose(found[1], pipeline.predict_proba(rows), atol=1e-6)
    else:
        assert found[0].dtype == dtype
        assert_allclose(found[0].squeeze(), pipeline.predict(rows), atol=1e-6)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (boskage.RandomForestClassifier(3), "two"),
        (boskage.RandomForestClassifier(3), "words"),
        (boskage.GradientBoostingClassifier(n_estimators=3), "two"),
        (boskage.GradientBoostingClassifier(n_estimators=3), "words"),
        (boskage.AdaBoostClassifier(n_estimators=3), "two"),
        (boskage.AdaBoostClassifier(n_estimators=3), "words"),
    ],
)
@pytest.mark.parametrize("method", ["sigmoid", "isotonic", "temperature"])
def test_calibration(model, target, method):
    calibrated = CalibratedClassifierCV(model.set_params(random_state=0), cv=2, method=method)
    assert_converts(calibrated.fit(TRAIN, Y[target]))


def assert_converts(calibrated):
    rows = ROWS.astype(np.float32) + np.float32(0.013)
    graph = skl2onnx.to_onnx(calibrated, rows[:1], options={"zipmap": False})
    labels, shares = run_onnx(graph, {"X": rows})
    assert_allclose(shares, calibrated.predict_proba(rows), atol=1e-6)
    assert_array_equal(labels, calibrated.predict(rows))


def test_calibration_around_and_within_pipelines():
    forest, y = boskage.RandomForestClassifier(3, random_state=0), Y["words"]
    inner = make_pipeline(StandardScaler(), "passthrough", forest)
    for calibrated in (
        CalibratedClassifierCV(inner, cv=2),
        CalibratedClassifierCV(FrozenEstimator(inner.fit(TRAIN, y)), cv=2),
        make_pipeline(StandardScaler(), CalibratedClassifierCV(forest, cv=2, ensemble=False)),
    ):
        assert_converts(calibrated.fit(TRAIN, y))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("target", ["two", "three"])
def test_calibration_with_a_fold_that_lacks_a_class(target):
    y, model = np.where(np.arange(len(X)) < 9, -1, Y[target]), boskage.DecisionTreeClassifier()
    assert_converts(
        CalibratedClassifierCV(model.set_params(max_depth=3), cv=KFold(2)).fit(TRAIN, y)
    )


def test_derived_columns():
    model = boskage.AutoRegressor("fast", cv=2, random_state=0).fit(X, Y["number"])
    assert "mean target by town" in model._derived_.labels(list(X))
    assert_allclose(by_column(model, plain(NEW))[0][:, 0], model.predict(NEW), atol=1e-12)


def test_calibration_of_a_frame_with_text():
    calibrated = CalibratedClassifierCV(boskage.RandomForestClassifier(3, random_state=0), cv=2)
    _, shares = by_column(calibrated.fit(X, Y["two"]), plain(NEW))
    assert_allclose([row[1] for row in shares], calibrated.predict_proba(NEW)[:, 1], atol=1e-6)


def test_calibration_of_other_models_is_left_to_skl2onnx():
    rows = np.nan_to_num(TRAIN).astype(np.float32)
    calibrated = CalibratedClassifierCV(LinearSVC(), cv=2).fit(rows, Y["two"])
    graph = skl2onnx.to_onnx(calibrated, rows[:1], options={"zipmap": False})
    assert_allclose(run_onnx(graph, {"X": rows})[1], calibrated.predict_proba(rows), atol=1e-5)


@pytest.mark.parametrize("target", ["two", "words"])
@pytest.mark.parametrize("kind", [boskage.GradientBoostingClassifier, boskage.AdaBoostClassifier])
def test_raw_scores(kind, target):
    model = kind(n_estimators=3).fit(TRAIN, Y[target])
    graph = skl2onnx.to_onnx(model, ROWS[:1], options={"zipmap": False, "raw_scores": True})
    scores = run_onnx(graph, {"X": ROWS})[1]
    assert_allclose(scores[:, 1] if target == "two" else scores, model.decision_function(ROWS))


def test_text_goes_straight_to_the_model_by_name():
    pipeline = make_pipeline(boskage.RandomForestClassifier(3, random_state=0)).fit(X, Y["words"])
    labels, shares = by_column(pipeline, plain(NEW).iloc[:, ::-1])
    assert_array_equal(labels, pipeline.predict(NEW))
    assert_allclose([row["elm"] for row in shares], pipeline.predict_proba(NEW)[:, 1], atol=1e-6)


def test_after_a_column_transformer_with_a_category_of_numbers():
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(("passthrough", ["shop", *NUMERIC]), (encoder, ["town"]))
    model = boskage.GradientBoostingRegressor(n_estimators=3, categorical_features=[0])
    pipeline = make_pipeline(columns, model).fit(plain(X), Y["number"])
    assert_allclose(by_column(pipeline, plain(NEW))[0][:, 0], pipeline.predict(plain(NEW)))


def test_refusals():
    for model, y, error, message in [
        (boskage.QuantileForestRegressor(2), "number", TypeError, "more than combine"),
        (boskage.DecisionTreeClassifier(), "labels", ValueError, "its outputs are"),
    ]:
        with pytest.raises(error, match=message):
            skl2onnx.to_onnx(model.fit(TRAIN, Y[y]), ROWS[:1])
    with pytest.raises(ValueError, match="it has 2 columns"):
        skl2onnx.to_onnx(boskage.DecisionTreeRegressor().fit(TRAIN, Y["number"]), ROWS[:1, :1])
