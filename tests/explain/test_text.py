"""What is printed is read back, by a parser that shares no code with it, and routes the rows."""

import datetime as dt
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn.tree
from samples import public
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError

from boskage import (
    BaggingRegressor,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeRegressor,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    export_text,
    load,
)
from boskage._table import Field
from boskage.explain.thresholds import decode_threshold
from boskage.explain.wording import show_value


def awkward_frame(rng, n):
    def ticks(high, unit):
        return rng.integers(-high, high, n).astype(f"m8[{unit}]")

    start, grades = np.datetime64("2021-03-04"), ["low", "mid", "high", "top"]
    X = pd.DataFrame(
        {
            "plain": rng.normal(size=n),
            "narrow": rng.normal(size=n).astype(np.float32).round(1),
            "adjacent": 0.8 + np.spacing(0.8) * rng.integers(-4, 4, n),
            "scales": rng.normal(size=n) * 10.0 ** rng.integers(-300, 300, n),
            "endless": rng.choice([-np.inf, 0, 1, np.inf], n),
            "offset": 1e8 + rng.integers(3, size=n),
            "id": pd.array(2**62 + rng.integers(20, size=n)),
            "hash": pd.array(rng.integers(2**64, size=n, dtype=np.uint64)),
            "flag": pd.array(rng.random(n) < 0.5),
            "word": rng.choice(list("abcdefg"), n),
            "grade": pd.Categorical(rng.choice(grades, n), grades, ordered=True),
            "day": start + ticks(20, "D"),
            "micros": start + ticks(20, "us"),
            "nanos": start + ticks(20, "ns"),
            "years": start + ticks(10**17, "ns"),
            "zoned": pd.DatetimeIndex(start + ticks(50, "h"), tz="UTC").tz_convert("Asia/Kolkata"),
            "wait": ticks(10**9, "ms"),
            "blink": abs(ticks(20, "ns")),
            "clock": pd.DatetimeIndex(start + ticks(10**11, "us")).time,
        }
    )
    return X.mask(rng.random(X.shape) < rng.choice([0, 0.2], X.shape[1]))


def parse_limit(text, column):
    if column.dtype == object:
        return dt.time.fromisoformat(text)
    if column.dtype == "category":
        return text
    parse = {"M": pd.Timestamp, "m": lambda text: pd.Timedelta(text.replace("d", "D"))}
    return parse.get(column.dtype.kind, float if column.dtype.kind == "f" else Decimal)(text)


def meets(X, words):
    """Which rows meet a printed condition."""
    pattern = r"\(?(?:(.+) < )?(\w+) (<=|>|in|not in|is) (.+?)( or missing)?( nor missing)?\)?"
    low, name, verb, rest, or_missing, nor_missing = re.fullmatch(pattern, words).groups()
    column = X[name]
    missing = column.isna().to_numpy()
    if rest in ("True", "False"):
        return column.isin([rest == "True"]).to_numpy(bool) | (missing & bool(or_missing))
    if verb == "is":
        return missing == (rest == "missing")
    if verb in ("in", "not in"):
        passes = column.isin(rest[1:-1].split(", ")).to_numpy() == (verb == "in")
        return (passes & ~(missing & bool(nor_missing))) | (missing & bool(or_missing))
    present = column[~missing]
    if column.dtype.kind in "biuf":
        present = present.astype(float if column.dtype.kind == "f" else object)
    passes = (present <= parse_limit(rest, column)) == (verb == "<=")
    if low:
        passes &= present > parse_limit(low, column)
    result = missing & bool(or_missing)
    result[~missing] = passes
    return result


def assert_words_route_as_the_model(model, X):
    leaves, in_order = model.apply(X), []
    for rule in model.rules():
        clauses = re.fullmatch("if (.+) then .+", str(rule))[1].split(" and ")
        assert len({condition.feature for condition in rule.conditions}) == len(clauses)
        rows = np.all([meets(X, words) for words in clauses], axis=0)
        assert (rows == (leaves == rule.leaf)).all(), rule
        in_order.append(rule.leaf)
    path, endings = [np.ones(len(X), bool)], iter(in_order)
    for line in export_text(model, max_depth=None).splitlines():
        indent, words = line.split("|--- ")
        depth = len(indent) // 4
        if words.startswith(("value:", "class:")):
            assert (path[depth] == (leaves == next(endings))).all(), line
        else:
            path[depth + 1 :] = [path[depth] & meets(X, words)]
    assert next(endings, None) is None


@pytest.mark.parametrize("name", awkward_frame(np.random.default_rng(0), 2).columns)
@pytest.mark.parametrize("kind", [DecisionTreeRegressor, ExtraTreeRegressor])
def test_each_kind_of_column_is_printed_as_it_is_routed(name, kind):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = awkward_frame(rng, 30)[[name]]
        assert_words_route_as_the_model(kind(random_state=seed).fit(X, rng.random(30)), X)


@pytest.mark.parametrize("seed", range(3))
def test_mixed_columns_are_printed_as_they_are_routed(seed):
    rng = np.random.default_rng(seed)
    X = awkward_frame(rng, 100)
    model = DecisionTreeClassifier(max_features=2, random_state=seed)
    assert_words_route_as_the_model(model.fit(X, rng.integers(3, size=100)), X)
    assert "<= inf" not in export_text(model, max_depth=None)
    for i in range(10):
        for step in model.explain(X[i : i + 1]).steps:
            assert meets(X, str(step.condition))[i]


def outline(x, y, **parameters):
    model = DecisionTreeRegressor(**parameters).fit(pd.DataFrame({"x": x}), y)
    return [str(rule.conditions[0]) for rule in model.rules()]


def test_wording():
    assert outline([1, 2, None], [0, 0, 1]) == ["x is not missing", "x is missing"]
    assert outline(["a", "b", None], [0, 0, 1]) == ["x is missing", "x is not missing"]
    assert outline([1, 2, 3, None], [0, 5, 7, 5]) == [
        "x <= 1.5",
        "1.5 < x <= 2.5 or missing",
        "x > 2.5",
    ]
    assert outline(list("aabbc"), [0, 0, 0, 0, 1]) == ["x in {a, b}", "x in {c}"]
    assert outline(list("aaabc"), [0, 0, 0, 1, 1]) == ["x in {a}", "x in {b, c}"]
    assert outline([*"aaabc", None], [0, 0, 0, 1, 1, 0]) == ["x in {a} or missing", "x in {b, c}"]
    assert outline(list("aabbccdde"), [0] * 8 + [1]) == ["x not in {e}", "x in {e}"]
    assert outline(list("aaaaabcde"), [0] * 5 + [1] * 4) == ["x in {a}", "x not in {a}"]
    assert outline([None, *"aaaaabcde"], [0] * 6 + [1] * 4)[1] == "x not in {a} nor missing"
    assert outline(pd.Categorical([True, True, False]), [0, 0, 1])[1] == "x in {False}"
    grades = pd.Categorical(["low", "top", "top"], ["low", "mid", "top"], ordered=True)
    assert outline(grades, [0, 1, 1])[0] == "x <= mid"
    assert outline([2**60, 2**60 + 1, 2**60 + 1], [0, 1, 1])[0] == f"x <= {2**60}"


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, pd.DataFrame])
def test_only_a_column_that_had_a_missing_value_mentions_one(container):
    values = np.random.default_rng(0).random((3000, 2))
    y, values[1234, 1] = values.sum(axis=1), np.nan
    forest = RandomForestRegressor(1, max_depth=4, max_features=None, warm_start=True)

    def mentioned():
        conditions = (c for rule in forest[0].rules() for c in rule.conditions)
        return {c.column for c in conditions if "missing" in str(c)}

    forest.set_params(random_state=0).fit(container(values), y)
    assert mentioned() == {1}
    forest.set_params(n_estimators=2).fit(container(values[:50]), y[:50])
    assert mentioned() == {1}


def test_reprs_stay_short_and_print_shows_all():
    X = np.random.default_rng(0).random((500, 3))
    model = DecisionTreeRegressor().fit(X, X[:, 0])
    rules, text = model.rules(), export_text(model, max_depth=None)
    assert repr(rules).endswith("print() shows all of the 500 rules")
    assert len(repr(rules)) < 9000 and len(repr(text)) < 9000
    assert len(str(rules).splitlines()) == str(text).count("value:") == 500


def test_clean_data_prints_plainly():
    assert outline([7.81, 7.82], [0, 1]) == ["x <= 7.815", "x > 7.815"]
    assert outline(np.float32([0.1, 0.2]), [0, 1]) == ["x <= 0.15", "x > 0.15"]
    assert outline(pd.date_range("2021-03-04", periods=2), [0, 1])[0] == "x <= 2021-03-04"


def test_levels_and_names_cannot_be_mistaken_for_notation():
    levels = ["a, b", "", " c", "d\ne", "}"]
    assert outline([*"vwxyz"] * 2 + levels, [0] * 10 + [1] * 5)[1] == (
        r"x in {'', 'a, b', ' c', 'd\ne', '}'}"
    )
    model = DecisionTreeRegressor().fit(pd.DataFrame({"two\nlines": [0, 1]}), [0, 1])
    assert len(export_text(model).splitlines()) == 4


DAY = 86_400
MARCH_4 = 1_614_816_000


@pytest.mark.parametrize(
    ("kind", "threshold", "margin", "expected"),
    [
        ("number", 7.8149999999999995, 0.005, "7.815"),
        ("number", 7.8149999999999995, 0, "7.8149999999999995"),
        ("number", 0.123456789, 1e-6, "0.123457"),
        ("number", 100_000_000.5, 0.5, "100000000.5"),
        ("number", 24_559.5, 3000, "24559.5"),
        ("datetime", MARCH_4 + DAY / 2, DAY / 2, "2021-03-04"),
        ("datetime", MARCH_4 + DAY / 2, 3600, "2021-03-04 12:00"),
        ("datetime", MARCH_4 + 0.5, 0, "2021-03-04 00:00:00.500"),
        ("datetime", -DAY / 2, DAY / 2, "1969-12-31"),
        ("instant", MARCH_4, 0, "2021-03-04 00:00 UTC"),
        ("duration", DAY + 3661.5, 0, "1d 1h 1min 1s 500ms"),
        ("duration", -90, 0, "-1min 30s"),
        ("duration", 0, 0, "0s"),
        ("time", 45_030, 30, "12:30:00"),
    ],
)
def test_thresholds_are_as_short_as_their_margin_allows(kind, threshold, margin, expected):
    assert show_value(decode_threshold(Field(kind), threshold, margin), kind) == expected


def test_the_published_hitters_tree():
    X, y = public("hitters")
    model = DecisionTreeRegressor(max_leaf_nodes=3).fit(X[["Years", "Hits"]], np.log(y))
    found = [[(c.feature, c.low, c.high) for c in rule.conditions] for rule in model.rules()]
    assert found == [
        [("Years", None, 4.5)],
        [("Years", 4.5, None), ("Hits", None, 117.5)],
        [("Years", 4.5, None), ("Hits", 117.5, None)],
    ]
    assert re.findall(r"value: (\S+)", export_text(model)) == ["5.107", "5.998", "6.74"]


IRIS = load_iris(as_frame=True)
SPECIES = IRIS.target_names[IRIS.target]
TREE = DecisionTreeClassifier(max_depth=3).fit(IRIS.data, SPECIES)


def test_rules_are_records():
    frame, leaves = pd.DataFrame(TREE.rules()).set_index("leaf"), TREE.apply(IRIS.data)
    assert frame.prediction[leaves].tolist() == TREE.predict(IRIS.data).tolist()
    assert frame.n_samples.to_dict() == pd.Series(leaves).value_counts().to_dict()
    shares = pd.DataFrame(frame.probabilities[leaves].tolist()).fillna(0)[TREE.classes_]
    np.testing.assert_allclose(shares, TREE.predict_proba(IRIS.data))
    assert repr(TREE.rules()).splitlines() == frame.text.tolist()
    assert frame.text.iloc[0] == "if petal length (cm) <= 2.45 then setosa (100%) from 50 rows"


def test_scikit_learns_options():
    options = {"feature_names": list("abcd"), "class_names": list("xyz"), "spacing": 2}
    text = export_text(TREE, max_depth=0, decimals=1, show_weights=True, **options)
    assert repr(text) == text
    assert text.splitlines() == [
        "|-- c <= 2.5",
        "|  |-- class: x (100%) from 50 rows, weights: [50.0, 0.0, 0.0]",
        "|-- c > 2.5",
        "|  |-- truncated branch of 4 leaves, class: y (50%) from 100 rows, "
        "weights: [0.0, 50.0, 50.0]",
    ]


def test_classes_may_be_times():
    labels = np.array(["2020-01-01", "2021-01-01"], "M8[ns]")
    rule = DecisionTreeClassifier().fit([[0], [1]], labels).rules()[1]
    assert rule.prediction.dtype == labels.dtype and rule.probabilities == {labels[1]: 1}


def test_a_tree_without_splits():
    model = DecisionTreeRegressor().fit([[0], [1]], [3, 3])
    assert export_text(model) == "|--- value: 3 from 2 rows\n"
    assert str(model.rules()) == "always 3 from 2 rows"
    assert model.explain([5]).steps == ()


def test_several_outputs_and_values_that_are_large_but_alike():
    model = DecisionTreeRegressor().fit([[0], [1]], [[1e8, 1 / 3], [1e8 + 0.25, 2]])
    assert re.findall(r"\[.*\]", export_text(model)) == ["[100000000, 0.3333]", "[100000000.25, 2]"]
    model = DecisionTreeClassifier().fit([[0], [1]], [["a", "x"], ["b", "x"]])
    assert model.rules()[1].prediction == ("b", "x")
    assert model.explain([0]).probabilities == ({"a": 1}, {"x": 1})


def test_a_tree_deeper_than_the_stack():
    X = np.arange(1500)[:, None]
    model = DecisionTreeClassifier().fit(X, X[:, 0] % 2)
    assert model.get_depth() > 1400 and len(model.rules()) == 1500
    assert export_text(model, max_depth=None, spacing=1).count("class:") == 1500
    assert len(model.explain(X[model.apply(X).argmax()]).steps) == model.get_depth()


def test_members_of_ensembles_keep_their_names():
    forest = RandomForestClassifier(2, random_state=0).fit(IRIS.data, SPECIES)
    assert "(cm)" in export_text(forest[0]) and "setosa" in export_text(forest[0])
    bag = BaggingRegressor(max_features=1, random_state=0).fit(IRIS.data, IRIS.target)
    for member, [column] in zip(bag.estimators_, bag.estimators_features_, strict=True):
        assert member.rules()[0].conditions[0].feature == IRIS.data.columns[column]


@pytest.mark.parametrize("kind", [BaggingRegressor, GradientBoostingRegressor])
def test_members_are_printed_as_they_route_all_training_rows(kind):
    rng = np.random.default_rng(0)
    X = awkward_frame(rng, 60)
    for member in np.ravel(kind(n_estimators=2, random_state=0).fit(X, rng.random(60)).estimators_):
        assert_words_route_as_the_model(member, X)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_row_may_be_held_in_any_way():
    X = awkward_frame(np.random.default_rng(1), 60).drop(columns="narrow")  # a list widens it
    model = DecisionTreeRegressor(max_features=1, random_state=0).fit(X, np.arange(60))
    for i in range(0, 60, 6):
        row, expected = X.iloc[i], model.explain(X[i : i + 1])
        assert expected.leaf == model.apply(X)[i] and expected.prediction == i
        record = next(X[i:].itertuples())
        arrow = pa.Table.from_pandas(X[i : i + 1], preserve_index=False)
        for held in (row, row[::-1], row.to_dict(), row.tolist(), row.to_numpy(), record, arrow):
            assert str(model.explain(held)) == str(expected)
    values = IRIS.data.to_numpy()[100]
    polars = pl.from_pandas(IRIS.data)
    for held in (
        values,
        sparse.csr_array([values]),
        sparse.coo_array(values),
        polars[100],
        polars.row(100),
        IRIS.data.to_records(index=False)[100],
    ):
        assert TREE.explain(held) == TREE.explain(IRIS.data[100:101])


def test_an_explanation_says_where_missing_values_and_new_levels_go():
    X = pd.DataFrame({"kind": list("aaaab"), "age": [1, 2, 2, 2, 2]})
    explanation = (
        DecisionTreeRegressor().fit(X, [0, 4, 4, 4, 23]).explain({"kind": "z", "age": None})
    )
    assert [step.value for step in explanation.steps] == ["z", None]
    assert repr(explanation).splitlines() == [
        "condition               this row                prediction  training rows",
        "(all rows)                                      7           5",
        "kind in {a} or missing  z (new, so as missing)  3           4",
        "age > 1.5 or missing    missing                 4           3",
        "Predicts 4 at leaf 4, after 2 splits.",
    ]


def test_a_step_holds_for_a_new_row_beside_the_threshold():
    model = DecisionTreeRegressor().fit([[7.81], [7.82]], [0, 1])
    [step] = model.explain([7.815]).steps
    assert step.condition.low < 7.815


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: export_text(DecisionTreeRegressor()), NotFittedError, "not fitted"),
        (lambda: DecisionTreeRegressor().rules(), NotFittedError, "not fitted"),
        (lambda: export_text(BaggingRegressor().fit([[0]], [0])), TypeError, "its estimators_"),
        (lambda: export_text(sklearn.tree.DecisionTreeRegressor()), TypeError, "not a sklearn"),
        (lambda: export_text(TREE, feature_names=["a"]), ValueError, "feature_names must have 4"),
        (lambda: export_text(TREE, class_names="abc"), TypeError, "class_names must be a list"),
        (lambda: export_text(TREE, max_depth=-1), ValueError, "max_depth"),
        (lambda: export_text(TREE, spacing=0), ValueError, "spacing"),
        (lambda: TREE.explain(IRIS.data), ValueError, "one row, but has 150"),
        (lambda: TREE.explain([1, 2]), ValueError, "2 features"),
        (lambda: TREE.explain({"sepal width (cm)": 1}), ValueError, "missing columns.*length"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, ExtraTreeRegressor])
@pytest.mark.parametrize("others", [{}, {"text": "a"}])
def test_booleans_read_as_such(kind, others, tmp_path):
    kind().fit(pd.DataFrame({"open": [False, True], **others}), [0, 1]).save(tmp_path / "tree")
    tree = load(tmp_path / "tree")
    assert [str(rule.conditions[0]) for rule in tree.rules()] == ["open is False", "open is True"]
    assert re.search("open +boolean +0% +False 50%, True 50%", tree.describe())


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
@pytest.mark.parametrize("dtype", [object, "boolean"])
def test_booleans_may_be_missing(gap, dtype):
    X = pd.DataFrame({"open": pd.Series([False, True, gap], dtype=dtype)})
    for y, expected in [
        ([0, 1, 1], {"open is False", "open is True or missing"}),
        ([0, 1, 9], {"open is False", "open is True", "open is missing"}),
    ]:
        rules = DecisionTreeRegressor().fit(X, y).rules()
        assert {str(rule.conditions[0]) for rule in rules} == expected


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_booleans_become_numbers_if_a_warm_start_brings_others(container):
    forest = RandomForestRegressor(bootstrap=False, warm_start=True)
    for size, (top, words) in enumerate([(True, "is True"), (True, "is True"), (4, "> 2")], 1):
        forest.set_params(n_estimators=size).fit(container([[False], [top]]), [0, 1])
        assert words in export_text(forest[-1])
