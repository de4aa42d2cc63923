import datetime as dt

import numpy as np
import onnx
import pandas as pd
import pytest
from samples import public
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from zoo import MODELS, X_NEW, X, fitted

import boskage as b
from boskage.onnx import _trees as onnx_trees

onnxruntime = pytest.importorskip("onnxruntime")


def as_input(column, kind):
    if kind == "tensor(int64)":
        return column.dt.as_unit("us").array.asi8
    return column.to_numpy(object, na_value="") if "string" in kind else column.to_numpy(float)


def run(model, table):
    graph = b.to_onnx(model)
    onnx.checker.check_model(graph, full_check=True)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    if isinstance(table, pd.DataFrame):
        table = {each.name: as_input(table[each.name], each.type) for each in session.get_inputs()}
    names = [output.name for output in session.get_outputs()]
    feed = table if isinstance(table, dict) else {"X": table}
    return dict(zip(names, session.run(None, feed), strict=True))


def assert_agrees(model, table):
    found, expected = run(model, table), {"predict": model.predict(table)}
    if hasattr(model, "predict_proba"):
        expected["predict_proba"] = shares = model.predict_proba(table)
        if model.n_outputs_ > 1:
            labels = expected["predict"].T
            expected = {f"predict_{k}": column for k, column in enumerate(labels)}
            expected |= {f"predict_proba_{k}": part for k, part in enumerate(shares)}
    is_scored = hasattr(model, "score_samples")
    for name in ("score_samples", "decision_function") * is_scored:
        np.testing.assert_allclose(found.pop(name), getattr(model, name)(table), atol=1e-14)
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        assert found[name].shape == values.shape
        if values.dtype == float and model._ensemble_.link not in ("identity", "median"):
            np.testing.assert_allclose(found[name], values, rtol=1e-12, atol=1e-15)
        else:
            np.testing.assert_array_equal(found[name], values)


@pytest.mark.parametrize(
    "name", [name for name in MODELS if name not in ("quantiles", "embedding")]
)
def test_every_model_on_missing_values_and_unseen_levels(name):
    assert_agrees(fitted(name), pd.concat([X, X_NEW]))
    assert_agrees(fitted(name), X_NEW[:1])


def test_an_isolation_forest_tells_new_levels_from_missing_values():
    table = pd.DataFrame({"word": ["a", "b", None] * 9, "code": [1, np.nan, 2] * 9, "x": range(27)})
    model = b.IsolationForest(n_estimators=5, categorical_features=["code"]).fit(table)
    new = {"word": ["c", None, "a", "a"], "code": [1, np.nan, 3, 1], "x": [1, 1, 1, np.nan]}
    assert_agrees(model, pd.DataFrame(new))


@pytest.mark.parametrize("data", ["adult", "ames", "diamonds"])
def test_public_data(data):
    table, y = public(data)
    kind = b.RandomForestClassifier if data == "adult" else b.RandomForestRegressor
    assert_agrees(kind(5, min_samples_leaf=2).fit(table[::5], y[::5]), table[::3])


def test_thresholds_and_values_are_float64():
    x = np.append(1 + np.arange(20) * 2.0**-52, [-np.inf, np.inf, np.nan, 1e300, -1e300])[:, None]
    y = 1e9 + np.arange(len(x))
    assert (run(b.DecisionTreeRegressor().fit(x, y), x)["predict"] == y).all()


def test_missing_values_apart_from_all_others():
    model = b.DecisionTreeRegressor().fit([[1], [np.inf], [np.nan]], [0, 0, 1])
    assert run(model, np.array([[np.inf], [np.nan], [9]]))["predict"].tolist() == [0, 1, 0]


def test_one_leaf_trees_among_others_and_one_class():
    x = np.arange(9.0)[:, None]
    forest = b.RandomForestClassifier(20, random_state=0).fit(x, x[:, 0] == 0)
    assert {tree.get_n_leaves() for tree in forest} == {1, 2}
    assert_agrees(forest, x)
    assert_agrees(b.DecisionTreeClassifier().fit(x, ["only"] * 9), x)
    assert_agrees(b.RandomForestRegressor(2).fit(x, np.zeros(9)), x)


def test_every_kind_of_column():
    rng = np.random.default_rng(0)
    ticks = pd.Series(rng.integers(-(10**15), 10**15, 400).astype("M8[us]")).mask(
        lambda times: times.dt.day < 5
    )
    table = pd.DataFrame(
        {
            "at": ticks.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
            "for": ticks.sample(frac=1, random_state=0, ignore_index=True) - ticks[0],
            "grade": pd.Categorical(rng.choice(list("cab"), 400), list("cab"), ordered=True),
            "flag": pd.Categorical(rng.random(400) < 0.5),
            "code": pd.Categorical(rng.integers(-9, 70, 400) / 2),
            "constant_9": rng.choice([f"{n} \N{EVERGREEN TREE}" for n in range(99)], 400),
            "nothing": np.nan,
        }
    )
    assert_agrees(b.ExtraTreesRegressor(9).fit(table[:300], rng.random(300)), table)


def test_columns_without_names_and_times_of_day():
    rows = np.array([["a", dt.time(1)], ["a", dt.time(1, 0, 0, 1)], ["b", dt.time(1)]])
    feed = {"x0": rows[:, 0], "x1": 3600 * 10**6 + np.array([0, 1, 0])}
    assert run(b.DecisionTreeRegressor().fit(rows, [1, 2, 3]), feed)["predict"].tolist() == [
        1,
        2,
        3,
    ]


def test_deep_trees_load_or_are_refused(monkeypatch):
    x = np.arange(2000.0)[:, None]
    model = b.DecisionTreeClassifier().fit(x, x[:, 0] % 2)
    assert_agrees(model, x)
    monkeypatch.setattr(onnx_trees, "_MAX_TESTS", 1999)
    with pytest.raises(ValueError, match=r"Tree 0 cannot.*max_depth"):
        b.to_onnx(model)


def test_a_graph_beyond_the_limit_of_its_format(monkeypatch):
    monkeypatch.setattr(onnx_trees, "_MAX_BYTES", 10_000)
    with pytest.raises(ValueError, match="limit is 2 GB"):
        b.to_onnx(fitted("forest"))


@pytest.mark.parametrize(
    ("columns", "y", "cause"),
    [
        ({"id": [2**60, 2**60 + 1]}, [0, 1], "'id'.*integers beyond"),
        ({"at": pd.to_datetime([10**18, 10**18 + 1])}, [0, 1], "'at'.*nanoseconds"),
        ({"band": pd.cut([1, 2], 2)}, [0, 1], "'band'.*levels"),
        ({"odd": ["a", 1]}, [0, 1], "'odd'.*levels"),
        ({"predict": ["a", "b"]}, [0, 1], "'predict'.*name"),
        ({1: ["a", "b"], "1": [1, 2]}, [0, 1], "Column 1 .*name"),
        ({"x": [1, 2]}, [b"a", b"b"], "class .*b'a'"),
    ],
)
def test_columns_and_labels_are_refused_by_name(columns, y, cause):
    model = b.DecisionTreeClassifier().fit(pd.DataFrame(columns), y)
    with pytest.raises(ValueError, match=cause):
        b.to_onnx(model)


class Doubled(b.DecisionTreeRegressor):
    def predict(self, X):
        return 2 * super().predict(X)


def test_models_are_refused_by_name():
    for model in Ridge(), b.BaggingRegressor(Ridge()), b.QuantileForestRegressor(2), Doubled():
        with pytest.raises(TypeError, match=f"This {type(model).__name__} cannot"):
            b.to_onnx(model.fit([[1], [2]], [1, 2]))
    with pytest.raises(NotFittedError):
        b.to_onnx(b.DecisionTreeRegressor())


@pytest.mark.parametrize("n_levels", [3, 30, 400])
def test_trees_of_categories_alone_have_no_tests_of_equality(n_levels):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(n_levels, size=(2000, 3))).add_prefix("x").map("v{}".format)
    table = table.mask(rng.random(table.shape) < 0.05)
    forest = b.RandomForestRegressor(3, random_state=0).fit(table[:1000], rng.random(1000))
    assert_agrees(forest, table)
    assert b"BRANCH_EQ" not in b.to_onnx(forest).SerializeToString()


def test_a_split_of_very_many_levels():
    table = pd.DataFrame({"x": [f"v{i:05}" for i in range(24_000)] * 2})
    model = b.DecisionTreeRegressor().fit(table, np.arange(48_000) % 2)
    assert model.get_n_leaves() == 2
    assert_agrees(model, pd.concat([table, pd.DataFrame({"x": ["new", None]})]))
