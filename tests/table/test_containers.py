"""The same data gives the same model, however it is held."""

import datetime as dt
import io
import itertools
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from boskage import DecisionTreeRegressor, RandomForestRegressor, load

rng = np.random.default_rng(0)
X = rng.integers(100, size=(300, 4)) * (rng.random((300, 4)) < 0.7)
y = rng.normal(size=300)


def forest():
    return RandomForestRegressor(3, oob_score=True, random_state=0)


def read_only(array):
    array = array.astype(float)
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"x" + array.astype(float).tobytes(), offset=1).reshape(array.shape)


def wide_indices(array):
    matrix = sparse.csr_array(array)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def split_entries(array):
    """Unsorted indices, and each value stored as two that add up to it."""
    values = np.hstack([array[:, ::-1] - 1.0, np.ones(array.shape)]).ravel()
    return sparse.csr_matrix((values, [3, 2, 1, 0, 0, 1, 2, 3] * 300, np.arange(301) * 8))


FORMS = [
    *(
        lambda a, t=t: a.astype(t)
        for t in ("u1", "i1", "u2", "i4", "u8", "f2", "f4", "g", ">f8", ">i4", "O")
    ),
    np.asfortranarray,
    lambda a: a[::-1, ::-1].astype("f4")[::-1, ::-1],
    lambda a: a.astype(float).repeat(2, axis=1)[:, ::2],
    lambda a: a.tolist(),
    lambda a: np.rec.fromarrays(a.T),
    np.ma.masked_array,
    read_only,
    unaligned,
    pd.DataFrame,
    lambda a: pd.DataFrame(a).astype({0: "Int8", 1: "Float32", 2: "int64[pyarrow]", 3: object}),
    lambda a: pd.DataFrame(a).astype(pd.SparseDtype(int, 0)),
    pl.DataFrame,
    lambda a: pl.DataFrame(a).to_arrow(),
    sparse.csr_matrix,
    sparse.csc_array,
    sparse.coo_array,
    sparse.lil_array,
    wide_indices,
    split_entries,
]


@pytest.mark.parametrize("form", FORMS)
def test_numbers_in_any_container(form):
    expected, held = forest().fit(X.astype(float), y), form(X)
    model = forest().fit(held, y)
    np.testing.assert_array_equal(model.predict(held), expected.predict(X))
    np.testing.assert_array_equal(expected.predict(held), expected.predict(X))
    assert model.oob_score_ == expected.oob_score_


def test_the_callers_data_is_untouched(tmp_path):
    matrix = split_entries(X)
    forest().fit(matrix, y).predict(matrix)
    np.testing.assert_array_equal(matrix.indices, split_entries(X).indices)
    np.save(tmp_path / "X.npy", X.astype("f4"))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert forest().fit(mapped, y).oob_score_ == forest().fit(X, y).oob_score_


def test_masked_values_are_missing():
    masked, holed = np.ma.masked_equal(X, 0), np.where(X, X, np.nan)
    np.testing.assert_array_equal(
        forest().fit(masked, y).predict(holed), forest().fit(holed, y).predict(masked)
    )


START = dt.datetime(2021, 3, 4, 5, 6, 7)
COLUMNS = {
    "float": lambda i: i / 4,
    "int": int,
    "huge": lambda i: 2**60 + i,
    "bool": lambda i: i % 2 == 1,
    "decimal": lambda i: Decimal(i) / 10,
    "text": lambda i: f"level {i}",
    "date": lambda i: START.date() + dt.timedelta(i),
    "datetime": lambda i: START + dt.timedelta(microseconds=i),
    "zoned": lambda i: START.replace(tzinfo=dt.UTC) + dt.timedelta(hours=i),
    "duration": lambda i: dt.timedelta(seconds=i),
    "time": lambda i: dt.time(i),
}
HOLDERS = [
    lambda values: pd.DataFrame({"x": pd.Series(values, dtype=object)}),
    lambda values: pd.DataFrame({"x": pd.array(values)}),
    lambda values: pa.table({"x": values}).to_pandas(types_mapper=pd.ArrowDtype),
    lambda values: pl.DataFrame({"x": values}),
    lambda values: pa.table({"x": pa.chunked_array([values[:4], values[4:]])}),
    lambda values: [[value] for value in values],
]


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("with_missing", [False, True])
def test_every_type_across_libraries(kind, with_missing):
    codes = np.arange(12) % (2 if kind == "bool" else 6)
    values = [COLUMNS[kind](int(code)) for code in codes] + [None] * with_missing
    target = [*(codes * 7 % 6), 9][: len(values)]
    for fitted, given in itertools.product(HOLDERS, repeat=2):
        model = DecisionTreeRegressor().fit(fitted(values), target)
        assert model.predict(given(values)).tolist() == target
        assert bool(model.categories_[0]) == (kind == "text")


def test_instants_match_in_any_unit_or_zone():
    times = pd.Series(pd.date_range("2021-03-13", periods=48, freq="h", tz="America/New_York"))
    model = DecisionTreeRegressor().fit(times.to_frame("t"), range(48))
    for other in (times.dt.as_unit("s"), times.dt.as_unit("ns").dt.tz_convert("Asia/Tokyo")):
        for frame in (other.to_frame("t"), pl.from_pandas(other.to_frame("t"))):
            assert model.predict(frame).tolist() == list(range(48))
    with pytest.raises(ValueError, match=r"'t'.*with a zone at fit.*without a zone"):
        model.predict(times.dt.tz_localize(None).to_frame("t"))


def test_nanoseconds_are_told_apart():
    times = (np.datetime64("2024-01-01", "ns") + np.arange(50).astype("m8[ns]"))[:, None]
    assert DecisionTreeRegressor().fit(times, range(50)).score(times, range(50)) == 1


def test_tables_past_the_limits_are_refused_at_once():
    for shape, message in [
        ((2**31, 1), "2,147,483,648 samples"),
        ((1, 2**28), "268,435,456 features"),
    ]:
        with pytest.raises(ValueError, match=message):
            DecisionTreeRegressor().fit(np.broadcast_to(1.0, shape), [0])


@pytest.mark.parametrize("convert", [lambda X: X, pl.from_pandas, pa.Table.from_pandas])
def test_one_row_is_read_as_it_is_among_others(convert):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "word": rng.choice(["a", "b", "c", None], 60),
            "code": pd.Categorical(rng.choice([10, 20, 30], 60)),
            "single": np.where(rng.random(60) < 0.2, np.nan, rng.random(60)).astype("f4"),
            "count": pd.array(rng.choice([1, 2, 3, None], 60), "Int64"),
            "large": 2**60 + rng.integers(9, size=60),
            "flag": rng.random(60) < 0.5,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(9, size=60), "ns"),
        }
    )
    model = RandomForestRegressor(20, max_features=1).fit(X, rng.random(60))
    X.loc[:5, "word"] = "unseen"
    X = X.iloc[:, ::-1]
    alone = [model.predict(convert(X[i : i + 1]))[0] for i in range(60)]
    np.testing.assert_array_equal(alone, model.predict(X))


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["z", "c", "b", "a"])])
def test_polars_labels_in_chunks_and_beside_others(dtype):
    words = ["b", None, "a", "c", "a", "b"]
    target = [{"a": 1, "b": 2, "c": 3, None: 4}[word] for word in words]
    model = DecisionTreeRegressor().fit(pd.DataFrame({"^x$": words}), target)
    other = pl.Series(list("uvwuvw"), dtype=pl.Categorical)
    frame = pl.DataFrame({"other": other, "^x$": pl.Series(words, dtype=dtype)})
    frame = pl.concat([frame, frame], rechunk=False)
    assert model.predict(frame[3:]).tolist() == (target * 2)[3:]
    assert model.predict(pl.concat([frame[1:2]] * 2)).tolist() == [4, 4]


@pytest.mark.parametrize("other", [[1, 2, 3], ["a", "b", "c"]])
def test_one_row_beside_categories_keeps_its_types(other):
    X = pd.DataFrame(
        {
            "other": pd.Categorical(other),
            "code": pd.Categorical([10, None, 30]),
            "large": 2**60 + np.arange(3),
            "small": np.arange(3, dtype="i1"),
        }
    )
    model = RandomForestRegressor(20, max_features=1, bootstrap=False).fit(X, [0, 1, 2])
    assert [model.predict(X[i : i + 1])[0] for i in range(3)] == [0, 1, 2]


def tree(X, y, **parameters):
    return DecisionTreeRegressor(**parameters).fit(X, y)


def arrow_backed(values):
    return pa.table({"x": values}).to_pandas(types_mapper=pd.ArrowDtype)


REPEATED_HOUR = [
    dt.datetime(2023, 10, 29, 2, 30, fold=fold, tzinfo=ZoneInfo("Europe/Paris")) for fold in (0, 1)
]
PAIRS = {
    "record batch": pa.record_batch({"x": ["a", "b"]}),
    "arrow categories": arrow_backed(pa.array(["a", "b"]).dictionary_encode()),
    "arrow text": arrow_backed(["a", "b"]),
    "null in a dictionary": pa.table({"x": pa.DictionaryArray.from_arrays([0, 1], ["a", None])}),
    "string views": pa.table({"x": pa.array(["a", "b"], pa.string_view())}),
    "binary views": pa.table({"x": pa.array([b"a", b"\xff"], pa.binary_view())}),
    "time64": pa.table({"x": pa.array([1001, 2001], pa.time64("ns"))}),
    "time64 in pandas": arrow_backed(pa.array([1001, 2001], pa.time64("ns"))),
    "NaN name": pd.DataFrame([[1, "u"], [2, "u"]], columns=[np.nan, 1.0]),
    "decimals": pd.DataFrame({"x": [Decimal(2**60), Decimal(2**60 + 1)]}),
    "arrow decimals": pa.table({"x": [Decimal(10**30), Decimal(10**30 + 1)]}),
    "integers beside floats": [[2**53, 0.5], [2**53 + 1, 0.5]],
    "integers beyond 64 bits": [[-(2**100)], [1 - 2**100]],
    "integers as text": [[f"-{2**60}"], [f"-{2**60 + 1}"]],
    "sparse integers": sparse.csr_array(np.array([[0, 2**60, 1], [0, 2**60 + 1, 1]])),
    "repeated hour": [[time] for time in REPEATED_HOUR],
    "repeated hour in pandas": [[pd.Timestamp(time)] for time in REPEATED_HOUR],
    "UInt128": pl.DataFrame({"x": pl.Series([2**127, 2**127 + 1], dtype=pl.UInt128)}),
}


@pytest.mark.parametrize("name", PAIRS)
def test_two_distinct_values_are_parted(name, tmp_path):
    X = PAIRS[name]
    for categorical in [None] if sparse.issparse(X) else [None, [0]]:
        tree(X, [0, 1], categorical_features=categorical).save(tmp_path / "model")
        model = load(tmp_path / "model")
        assert model.predict(X).tolist() == [0, 1]
        assert [model.predict(X[i : i + 1])[0] for i in range(2)] == [0, 1]


def test_large_integers_are_the_same_sparse_and_dense():
    dense = np.column_stack([X[:, :2], 2**60 + X[:, 2], X[:, 3]])
    model = tree(sparse.csr_array(dense), y)
    np.testing.assert_array_equal(model.predict(dense), tree(X, y).predict(X))
    np.testing.assert_array_equal(model.predict(dense), model.predict(sparse.csc_array(dense)))


def test_a_fraction_does_not_round_the_integers_beside_it():
    assert tree([[2**60], [2**60 + 1]], [0, 1]).predict([[2**60 + 1], [0.5]]).tolist() == [1, 0]


def test_a_record_batch_matches_by_name():
    model = tree(pa.record_batch({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1]}), [0, 1, 0, 1])
    assert model.predict(pa.record_batch({"b": [0], "a": [1]})) == 1


def test_chunks_have_dictionaries_of_their_own():
    small = pa.dictionary(pa.int8(), pa.string())
    words = [[*(f"{letter}{i}" for i in range(100)), None, "both"] for letter in "ab"]
    chunks = pa.chunked_array([pa.array(part).cast(small) for part in (words[0], [], words[1])])
    plain = pd.DataFrame({"x": words[0] + words[1]})
    expected = tree(plain, np.arange(204) % 7)
    for table in pa.table({"x": chunks}), arrow_backed(chunks):
        assert tree(table, np.arange(204) % 7).categories_ == expected.categories_
        np.testing.assert_array_equal(expected.predict(table), expected.predict(plain))


def test_a_polars_categorical_has_no_order():
    X = pl.DataFrame({"x": pl.Series(list("abc"), dtype=pl.Categorical)})
    assert tree(X, [0, 1, 0], max_depth=1).predict(X).tolist() == [0, 1, 0]


def test_an_integer_in_categorical_features_is_a_position():
    X = pd.DataFrame({1: [5, 6], 0: [7, 8]})
    assert tree(X, [0, 1], categorical_features=[0]).categories_ == [(5, 6), ()]
    with pytest.raises(ValueError, match="categorical_features has 9"):
        tree(X.rename(columns={1: 9}), [0, 1], categorical_features=[9])


@pytest.mark.parametrize("dtype", [float, int])
def test_masked_targets_and_weights_are_missing(dtype):
    masked = np.ma.masked_equal(np.array([1, 999, 3], dtype), 999)
    for data in (masked,), ([1, 2, 3], masked):
        with pytest.raises(ValueError, match=r"missing.*row 1"):
            DecisionTreeRegressor().fit(X[:3], *data)


def test_dicts_are_rows_or_columns():
    text = "size,town,day\n1.5,Ayr,2024-01-01\n,Ely,2024-01-02\n3,,2024-01-03\n1.5,Ely,2024-01-04"
    frame = pd.read_csv(io.StringIO(text), parse_dates=["day"])
    model = RandomForestRegressor(20, max_features=1, bootstrap=False).fit(frame, range(4))
    records = pl.read_csv(io.StringIO(text)).to_dicts()
    sparing = [{k: v for k, v in reversed(row.items()) if v is not None} for row in records]
    for table in records, sparing, frame.to_dict("list"), dict(frame), frame.to_dict("records"):
        assert model.predict(table).tolist() == [0, 1, 2, 3]
    assert [model.predict(row | {"tags": [1, 2]})[0] for row in records] == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="without column names"):
        tree([[0], [1]], [0, 1]).predict({"x": 1})
