"""Categories, missing values, and finding the columns again."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import public
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from boskage import (
    BaggingRegressor,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    load,
    to_onnx,
)


def stump(x, y, **parameters):
    return DecisionTreeRegressor(max_depth=1, **parameters).fit(pd.DataFrame({"x": x}), y)


def predict(model, x):
    return model.predict(pd.DataFrame({"x": x})).tolist()


def test_numbers_can_be_categories():
    assert predict(stump(pd.Categorical([10, 20, 30]), [0, 1, 0]), [10, 20.0, 30]) == [0, 1, 0]
    for named in (["x"], [0], [True]):
        assert predict(stump([10, 20, 30], [0, 1, 0], categorical_features=named), [20, 30]) == [
            1,
            0,
        ]
    with pytest.raises(ValueError, match=r"'x'.*numbers at fit, but now holds text"):
        predict(stump(pd.Categorical([10, 20]), [0, 1]), ["ten"])


def test_ordered_categories_split_by_their_order():
    order = ["low", "mid", "high"]
    for frame in (
        pd.DataFrame({"x": pd.Categorical(order, order, ordered=True)}),
        pl.DataFrame({"x": pl.Series(order, dtype=pl.Enum(order))}),
        pa.table({"x": pa.DictionaryArray.from_arrays([0, 1, 2], order, ordered=True)}),
    ):
        model = DecisionTreeRegressor(max_depth=1).fit(frame, [0, 10, 2])
        assert predict(model, order) == [0, 6, 6]


def test_levels_match_by_value():
    model = DecisionTreeRegressor().fit(pd.DataFrame({"x": pd.Categorical(list("abc"))}), [1, 2, 3])
    chunks = [pa.array(["c"]).dictionary_encode(), pa.array(["a", "b"]).dictionary_encode()]
    for frame in (
        pd.DataFrame({"x": pd.Categorical(list("cab"), categories=list("zbca"))}),
        pl.DataFrame({"x": pl.Series(list("cab"), dtype=pl.Categorical)}),
        pa.table({"x": pa.chunked_array(chunks)}),
    ):
        assert model.predict(frame).tolist() == [3, 1, 2]


def test_unseen_levels_go_where_missing_values_go():
    assert predict(stump(["a", "a", "a", "b", None], [0, 0, 0, 1, 1]), ["new", None]) == [1, 1]
    assert predict(stump(["a", "a", "b"], [0, 0, 1]), ["new", None]) == [0, 0]
    assert predict(stump(["a", "b", "b"], [0, 1, 1]), ["new", None]) == [1, 1]


def test_thousands_of_levels():
    rng = np.random.default_rng(0)
    codes, means = rng.integers(70000, size=150000), rng.integers(3, size=70000)
    X = pd.DataFrame({"x": pd.Categorical(codes)})
    model = DecisionTreeRegressor().fit(X, means[codes])
    assert model.get_n_leaves() == 3 and model.score(X, means[codes]) == 1
    small = DecisionTreeRegressor().fit(X[:500], codes[:500])
    assert small.score(X[:500], codes[:500]) == 1


@pytest.mark.parametrize("x", [[0, 0, 0, np.nan, np.nan], [0, 1, np.inf, None, pd.NA]])
def test_a_split_on_missingness_alone(x):
    assert predict(stump(x, [0, 0, 0, 1, 1]), x) == [0, 0, 0, 1, 1]


def test_missing_values_follow_the_heavier_child_if_none_were_seen():
    for weights, expected in [([1, 1, 1], 0), ([1, 1, 5], 1)]:
        model = DecisionTreeClassifier().fit([[0], [1], [2]], [0, 0, 1], weights)
        assert model.predict([[np.nan]]) == expected


FRAME = pd.DataFrame(
    {
        "number": [1.0, 2, 3, 4],
        "text": list("abab"),
        "date": pd.date_range("2020-01-01", periods=4),
        "nothing": None,
    }
)
MODEL = DecisionTreeRegressor().fit(FRAME, [0, 1, 2, 3])


@pytest.mark.parametrize("column", FRAME.columns)
@pytest.mark.parametrize("dtype", [object, float, "string", "category", "M8[s]", "Int8", "boolean"])
def test_a_column_of_missing_values_may_have_any_type(column, dtype):
    row = FRAME[:1].assign(**{column: pd.Series([None], dtype=dtype)})
    expected = MODEL.predict(FRAME.assign(**{column: FRAME[column].shift()}))[0]
    assert MODEL.predict(row) == MODEL.predict(pl.from_pandas(row)) == expected


def test_columns_match_by_name():
    shuffled = FRAME[FRAME.columns[::-1]].assign(extra=[[]] * 4, nothing="now text")
    assert MODEL.predict(shuffled).tolist() == [0, 1, 2, 3]
    numbered = pd.DataFrame({5: [0, 1], 3: [1, 0]})
    assert DecisionTreeRegressor().fit(numbered, [0, 1]).predict(numbered[[3, 5]]).tolist() == [
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.drop(columns="text"), "missing columns.*'text'"),
        (FRAME[[*FRAME, "date"]], "2 columns named 'date'"),
        (pa.table([[1], [2]], names=["a", "a"]), "2 columns named 'a'"),
        (FRAME.assign(number=[1, 2, "many", 4]), "'number'.*now holds text, such as 'many'"),
        (FRAME.iloc[0], r"not a series.*frame\[i : i \+ 1\]"),
        (pl.Series([1.0]), "not a series"),
        ({"number": [1], "text": ["a", "b"]}, "one length"),
        ([{"number": 1}, [2]], "all must be"),
        ({"number": 1}, "missing columns.*'text'"),
        (FRAME.assign(date=5), "'date'.*now holds numbers"),
        (FRAME.assign(text=0), "'text'.*now holds numbers"),
    ],
)
def test_wrong_columns_are_named(frame, message):
    with pytest.raises(ValueError, match=message):
        MODEL.predict(frame)


@pytest.mark.parametrize(
    ("name", "parameters", "least"),
    [
        ("flights", {"n_estimators": 40}, 0.74),
        ("adult", {"n_estimators": 40}, 0.90),
        ("adult", {"min_samples_leaf": 5}, 0.915),
        ("ames", {}, 0.86),
    ],
)
def test_raw_frames_score_well_even_with_a_column_of_ids(name, parameters, least):
    X, y = public(name)
    if name == "flights":
        X = X.sample(60000, random_state=0)
        y = y[X.index]
    scores = []
    for table in (X, X.assign(id=[f"row {i}" for i in range(len(X))])):
        train, test, y_train, y_test = train_test_split(table, y, random_state=0)
        if name == "ames":
            scores.append(
                RandomForestRegressor(random_state=0).fit(train, y_train).score(test, y_test)
            )
        else:
            forest = RandomForestClassifier(random_state=0, **parameters).fit(train, y_train)
            scores.append(roc_auc_score(y_test, forest.predict_proba(test)[:, 1]))
    assert scores[0] >= least
    assert scores[1] > scores[0] - 0.01


@pytest.mark.parametrize(
    "pair",
    [
        [dt.date(2020, 1, 1), dt.date(2020, 1, 2)],
        pd.to_datetime(["2020-01-01", "2020-01-02"]).tz_localize("Asia/Tokyo"),
        pd.to_timedelta([1, 2], "D"),
    ],
)
def test_levels_that_are_times_match_between_categorical_and_plain_columns(pair):
    plain, y = pd.DataFrame({"a": pd.Series(pair).repeat(5)}), np.arange(10) >= 5
    for first, second in (plain, plain.astype("category")), (plain.astype("category"), plain):
        model = DecisionTreeClassifier(categorical_features=["a"]).fit(first, y)
        assert model.score(second, y) == 1


NANOSECONDS = [
    pd.to_datetime([10**18, 10**18 + 1, 10**18 + 2, None]),
    pd.to_datetime([10**18, 10**18 + 1, 10**18 + 2, None], utc=True).tz_convert("Asia/Tokyo"),
    pd.to_timedelta([0, 1, 2, None]),
]


@pytest.mark.parametrize("times", NANOSECONDS)
def test_levels_a_nanosecond_apart_are_distinct(times, tmp_path):
    forms = [times, times.astype("category"), times.astype(object)]
    for form in forms:
        frame = pd.DataFrame({"x": form})
        DecisionTreeRegressor(categorical_features=["x"]).fit(frame, range(4)).save(tmp_path / "m")
        model = load(tmp_path / "m")
        assert all(predict(model, other) == [0, 1, 2, 3] for other in forms)
        assert predict(model, times[:1].as_unit("s")) == [0]
        assert predict(model, times[:1] + pd.Timedelta(7)) == [3]  # unseen, so as missing
        with pytest.raises(ValueError, match="neither all text nor all float64"):
            to_onnx(model)


@pytest.mark.parametrize("times", NANOSECONDS)
def test_classes_that_are_times_match_in_any_unit(times):
    y = times[:1].append(times[:1] + pd.Timedelta(1, "D")).as_unit("ns")
    forest = RandomForestClassifier(1, bootstrap=False, class_weight={y[1]: 3}, warm_start=True)
    forest.fit([[0], [0]], y).set_params(n_estimators=2).fit([[0], [0]], y.as_unit("s"))
    assert forest.predict_proba([[0]]).tolist() == [[0.25, 0.75]]


@pytest.mark.parametrize(
    "x", [np.r_[-(2**63), 1:40], np.array([np.nan, *range(2**62, 2**62 + 39)], object)]
)
def test_one_odd_integer_does_not_blur_the_others(x):
    y = np.arange(40) >= 20
    assert DecisionTreeClassifier().fit(x[:, None], y).score(x[:, None], y) == 1


def test_an_empty_column_among_floats_may_come_back_as_text():
    X = pd.DataFrame({"a": [1.0, 2.0], "b": np.nan})
    assert DecisionTreeClassifier().fit(X, [0, 1]).score(X.assign(b="text"), [0, 1]) == 1


def test_noise_with_many_levels_loses_under_uneven_weights_too():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(8000, 4)))
    y = X[0] + X[1] + rng.normal(size=8000) > 3.5
    X["noise"] = pd.Categorical(rng.integers(2000, size=8000))
    tree = DecisionTreeClassifier(max_depth=2, class_weight="balanced").fit(X, y)
    assert tree.feature_importances_[-1] == 0


WARM = [
    RandomForestRegressor(random_state=0),
    BaggingRegressor(random_state=0),
    GradientBoostingRegressor(learning_rate=0.5),
]


def warm_started(model, first, later, y):
    model = clone(model).set_params(n_estimators=1, warm_start=True).fit(first, y[: len(first)])
    return model.set_params(n_estimators=30).fit(later, y)


@pytest.mark.parametrize("model", WARM)
@pytest.mark.parametrize("other", [1.0, "text"])
@pytest.mark.parametrize(
    "values", [[0.5, 1.5, 2.5], list("abc"), pd.date_range("2020-01-01", periods=3)]
)
def test_a_warm_start_uses_a_column_that_was_empty(model, other, values):
    X, y = pd.DataFrame({"other": other, "x": np.tile(values, 20)}), np.tile([0, 1, 2], 20)
    model = warm_started(model, X.assign(x=np.nan), X[["x", "other"]], y)
    assert model.score(X, y) > 0.99 and "ignored" not in model.describe()
    assert model.predict(X[2:3].astype(object)) == model.predict(X)[2]


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_sparse_warm_start_fills_an_empty_column_too():
    X, y = pd.DataFrame({"other": 1, "x": np.arange(60.0)}), np.arange(60)
    model = warm_started(WARM[0], X.assign(x=np.nan), sparse.csr_array(X), y)
    assert model.score(X, y) > 0.99


@pytest.mark.parametrize("model", WARM)
def test_a_warm_start_learns_new_levels_and_earlier_trees_ignore_them(model):
    X, y = pd.DataFrame({"x": np.repeat(list("cdab"), 20)}), np.repeat([0, 1, 2, 3], 20)
    model = warm_started(model, X[:40], X, y)
    assert model.categories_ == [tuple("cdab")] and model.score(X, y) > 0.99
    earliest = np.ravel(np.array(model.estimators_, object))[0]
    assert len(set(predict(earliest, ["a", "b", None]))) == 1
    with pytest.raises(ValueError, match=r"'x'.*text at fit, but now holds numbers"):
        model.set_params(n_estimators=31).fit(X.assign(x=1), y)


def test_a_warm_start_cannot_turn_numbers_into_levels():
    forest = RandomForestRegressor(1, warm_start=True).fit(FRAME, range(4))
    with pytest.raises(ValueError, match=r"'number'.*categorical_features"):
        forest.set_params(n_estimators=2, categorical_features=["number"]).fit(FRAME, range(4))
