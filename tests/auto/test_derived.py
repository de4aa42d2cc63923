"""Derived columns, against pandas and against sums by hand."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from boskage._auto.deriver import Deriver
from boskage._auto.features import Cross, LevelStatistic, Own, TimePart
from boskage._auto.folds import Fold
from boskage._auto.level_means import LevelMeans
from boskage._boosting.rows import Rows
from boskage._table import Schema, Target


def deriver_of(X, y=None, groups=None, in_order=False):
    schema, table = Schema.learn(X)
    ones = np.ones(table.n_rows)
    y = ones if y is None else y
    rows = Rows(schema, table, Target(y[:, None], None), ones, X=X)
    return Deriver(rows, LevelMeans(y[None], ones[None], groups, in_order))


def derive(X, features, y=None, new=None):
    deriver = deriver_of(X, y)
    table = deriver.schema.read(X if new is None else new, "test")
    return deriver.learn(features).appended_to(table).rows()[:, -len(features) :]


def calendar_of(times):
    march = pd.to_datetime({"year": times.year - (times.month < 3), "month": 3, "day": 1})
    season = (times.tz_localize(None).normalize() - pd.DatetimeIndex(march)).days
    return np.column_stack([times.hour + times.minute / 60, times.day_of_week, season])


PARTS = [TimePart(0, part) for part in range(3)]
INSTANTS = pd.date_range("1999-12-30", "2031-01-01", freq="2917min", tz="UTC").append(
    pd.date_range("2021-03-14 06:00", periods=120, freq="min", tz="UTC")  # New York's clocks change
)
CONTAINERS = {
    "pandas": lambda X: X,
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "objects": lambda X: X.astype(object),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("zone", [None, "America/New_York", "Australia/Lord_Howe"])
def test_calendar_parts_are_those_of_the_zone_at_fit(zone, container):
    times = INSTANTS.tz_convert(zone)
    X = CONTAINERS[container](pd.DataFrame({"t": times}))
    elsewhere = pd.DataFrame({"t": times.tz_convert("Asia/Tokyo")}) if zone else None
    np.testing.assert_allclose(derive(X, PARTS, new=elsewhere), calendar_of(times), atol=1e-9)


@pytest.mark.parametrize("form", [lambda X: X, pa.Table.from_pandas, lambda X: X.astype(str)])
def test_a_fixed_offset_is_a_zone(form):
    times = INSTANTS[::10].tz_convert(dt.timezone(dt.timedelta(hours=-3.5)))
    np.testing.assert_allclose(derive(form(pd.DataFrame({"t": times})), PARTS), calendar_of(times))


def test_nanoseconds_and_missing_times():
    times = pd.DatetimeIndex(["2024-02-29 12:00:00.000000001", None, "1950-03-01"])
    expected = [[12, 3, 365], [np.nan] * 3, [0, 2, 0]]
    np.testing.assert_allclose(derive(pd.DataFrame({"t": times}), PARTS), expected, atol=1e-9)


def test_crosses():
    a, b = np.array([1.0, 2, 3, 0]), np.array([30.0, 0, 10, 20])
    found = derive(np.column_stack([a, b]), [Cross(k, 0, 1) for k in range(4)])
    expected = [a + b / 10, a - b / 10, a * b, [1 / 30, np.inf, 0.3, 0]]
    np.testing.assert_allclose(found.T, expected, atol=1e-12)


def labelled(n=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.choice([*"pqrs", None], n), "b": rng.choice(list("uvwxyz"), n)})
    return X, rng.normal(size=n)


STATISTICS = [LevelStatistic(0, second, kind) for second in (0, 1) for kind in (0, 1)]


def test_new_rows_get_the_counts_and_shrunken_means_of_all_training_rows():
    X, y = labelled()
    expected = []
    for key in ["a"], ["a", "b"]:
        by_level = X.assign(y=y - y.mean()).groupby(key, dropna=False)["y"]
        counts = by_level.transform("size")
        expected += [counts, by_level.transform("sum") / (counts + 5)]
    np.testing.assert_allclose(derive(X, STATISTICS, y).T, expected, rtol=1e-6)
    unseen = pd.DataFrame({"a": ["p"], "b": ["new"]})
    assert derive(X, STATISTICS, y, unseen)[0, 2:].tolist() == [0, 0]


@pytest.mark.parametrize("rule", ["rows", "groups", "time", "groups in time"])
def test_no_target_reaches_its_own_features(rule):
    X, y = labelled()
    groups = np.arange(300) % 50 if "groups" in rule else None
    fold = Fold(np.arange(200), np.arange(200, 300))

    def tables(y):
        deriver = deriver_of(X, y, groups, "time" in rule)
        return [part.rows() for part in deriver.tables([Own(0), *STATISTICS], fold, 0)[1:]]

    train, test = tables(y)
    changed = tables(np.r_[y[:200], y[200:] + 9])
    assert all(map(np.array_equal, (train, test), changed, [True, True], strict=True))
    # The overall mean is everyone's, so it is kept by moving a row of another level the other way.
    row = X.index[(X.a == "p") & (X.index > 120)][0]
    moved = y.copy()
    moved[[row, X.index[X.a == "q"][0]]] += 50, -50
    differs = ~np.isclose(train, tables(moved)[0], atol=1e-5, equal_nan=True).all(axis=1)
    position = np.arange(200)
    hidden = {"rows": position == row, "groups": position % 50 == row % 50, "time": position <= row}
    hidden["groups in time"] = hidden["groups"] | hidden["time"]
    same_level = (X.a == "p")[:200].to_numpy()
    assert not differs[same_level & hidden[rule]].any()
    assert differs[same_level].any()
