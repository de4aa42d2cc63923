"""Levels and names that are spelled in several ways, and the warnings about doubtful input."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from boskage import BaggingRegressor, DecisionTreeClassifier, DecisionTreeRegressor
from boskage._table import Field, Schema
from boskage._table.values import to_labels

INSTANTS = pd.date_range("2024-01-01", periods=2, tz="Asia/Tokyo")


def column(values):
    return pd.DataFrame({"x": values})


def codes(levels, values):
    return Field("category", tuple(levels)).encode(to_labels(list(values))).tolist()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["north", "south"], [" north", "south\u00a0"]),
        (["north", "south"], ["North", " SOUTH"]),
        (["north", "south"], [b"north", b"south"]),
        (["caf\u00e9", "a b"], ["cafe\u0301", "\uff41\u00a0b"]),
        (["John's", "a-b"], ["John\u2019s", "a\u2013b"]),
        ([11, 12], ["11", "12.0"]),
        ([11.0, 12.5], ["11", "12.5"]),
        (["11", "12"], ["11.0", "12.0"]),
        ([0.1, 1 / 3], np.float32([0.1, 1 / 3])),
        ([0.1, 2.0], [Decimal("0.1"), Decimal("2.00")]),
        ([False, True], ["FALSE", "true"]),
        (INSTANTS, INSTANTS.tz_convert("America/Lima")),
        (INSTANTS.astype("category"), INSTANTS.tz_convert("UTC").astype(object)),
    ],
)
def test_levels_match_however_they_are_typed(first, second):
    for fitted, given in (first, second), (second, first):
        model = DecisionTreeRegressor(categorical_features=["x"]).fit(column(fitted), [0, 1])
        assert model.predict(column(given)).tolist() == [0, 1]
        assert [model.predict(column(given)[i : i + 1])[0] for i in range(2)] == [0, 1]


@pytest.mark.parametrize(
    ("levels", "value"),
    [
        (["007"], "7"),
        (["7"], "007"),
        (["250.10"], "250.1"),
        (["250.0"], "250.00"),
        (["ab", "AB"], "Ab"),
        (["10²"], "102"),
        ([0.1], 0.1 + 1e-12),
        ([2**24 + 1], float(2**24)),
        ([11], "12"),
        (["11"], 12),
        ([11], "?"),
    ],
)
def test_other_values_are_unseen(levels, value):
    assert np.isnan(codes(levels, [value])).all()


def test_a_float32_finds_the_large_number_that_it_rounds():
    model = DecisionTreeRegressor(categorical_features=["x"]).fit(column([5, 10**10 + 1]), [0, 1])
    assert model.predict(column(np.float32([5, 10**10 + 1]))).tolist() == [0, 1]


def test_the_closest_spelling_wins():
    """Stored models may have levels that a fit would now merge."""
    assert codes([" a", "a", "B", "b"], ["a", " a", "B ", "b "]) == [1, 0, 2, 3]


@pytest.mark.parametrize("dtype", [object, "category"])
def test_space_and_unicode_form_make_no_new_level(dtype):
    X = column([" b", "b", "a", "e\u0301", "\u00e9", " c"]).astype(dtype)
    schema, table = Schema.learn(X)
    assert schema.fields[0].levels == ("a", "b", " c", "\u00e9")
    assert table.dense()[:, 0].tolist() == [1, 1, 0, 3, 3, 2]
    assert schema.extend(column(["a ", "d", " d"]), None, "").fields[0].levels[4:] == ("d",)


def test_case_and_a_full_stop_do_but_are_pointed_out():
    X = column(["no", "No", "yes", "yes."])
    with pytest.warns(UserWarning, match=r"'x'.*'No' and 'no', 'yes' and 'yes\.'") as caught:
        model = DecisionTreeRegressor().fit(X, range(4))
    assert caught[0].filename == __file__ and model.predict(X).tolist() == [0, 1, 2, 3]
    with pytest.warns(UserWarning, match=r"y has classes.*'>50K' and '>50K\.'"):
        DecisionTreeClassifier().fit([[0], [1]], [">50K", ">50K."])


@pytest.mark.parametrize("estimator", [None, Ridge(1e-9)])
def test_names_match_despite_case_and_space(estimator):
    X = pd.DataFrame({"Floor area": [0, 1.0, 0], "b": [0, 0, 1.0]})
    model = BaggingRegressor(estimator, bootstrap=False).fit(X, [0, 1, 2])
    assert model.predict({"b": 1, "Floor area": 0}) == pytest.approx([2])
    with pytest.warns(UserWarning, match="' floorArea' for 'Floor area'"):
        assert model.predict(pd.DataFrame({"b": [0], " floorArea": [1]})) == pytest.approx([1])
    with pytest.raises(ValueError, match=r"missing columns.*'b'"):
        model.predict({"Floor area": 1, "B": 0, " b": 1})


def test_mostly_unseen_levels_are_pointed_out():
    model = DecisionTreeRegressor().fit(column(["yes", "no"]), [1, 0])
    with pytest.warns(UserWarning, match=r"'x'.*51 of 100 rows.*'Y'.*'no', 'yes'"):
        model.predict(column(["Y"] * 51 + ["no"] * 49))
    for silent in ["Y"] * 99, ["Y", "no"] * 100, [None] * 200 + ["Y"]:
        model.predict(column(silent))
    model.fit(column(list("abcdefgh")), range(8)).predict(column(list("aiij") * 50))
    for renamed in "aIJKL", "I":
        with pytest.warns(UserWarning, match="not seen"):
            model.predict(column(list(renamed) * 100))
    ids = column([f"id{i}" for i in range(300)])
    DecisionTreeRegressor().fit(ids[:100], range(100)).predict(ids[100:])


def test_an_array_after_a_frame_is_pointed_out():
    with pytest.warns(UserWarning, match="feature names"):
        DecisionTreeRegressor().fit(column([0, 1]), [0, 1]).predict([[1]])
    assert DecisionTreeRegressor().fit(pd.DataFrame([0, 1]), [0, 1]).predict([[1]]) == 1


@pytest.mark.parametrize("model", [DecisionTreeRegressor(), BaggingRegressor(Ridge(), 2)])
def test_a_reordered_index_is_pointed_out(model):
    X = column(range(1, 9))
    with pytest.warns(UserWarning, match="index of y"):
        model.fit(X[::-1], X.x)
    with pytest.warns(UserWarning, match="index of sample_weight"):
        model.fit(X, X.x, X.x[::-1])
    model.fit(X[::-1], X.x[::-1]).fit(X[4:], X.x[4:].reset_index(drop=True))


def test_a_class_for_nearly_every_row_is_pointed_out():
    X = np.arange(100)[:, None]
    with pytest.warns(UserWarning, match="90 classes.*regressor"):
        DecisionTreeClassifier().fit(X, np.arange(100) % 90)
    DecisionTreeClassifier().fit(X, np.arange(100) % 50)
