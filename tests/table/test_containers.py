"""The same data gives the same model, however it is held."""

import datetime as dt
import itertools
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from boskage import DecisionTreeRegressor, RandomForestRegressor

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
