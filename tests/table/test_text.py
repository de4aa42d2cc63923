"""Text that holds numbers or dates."""

import datetime as dt
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from boskage import DecisionTreeRegressor, RandomForestClassifier, load
from boskage._table import Schema


def column(values):
    return pd.DataFrame({"x": pd.Series(list(values), dtype=object)})


def fit(values, **parameters):
    return DecisionTreeRegressor(**parameters).fit(column(values), range(len(values)))


def read(values):
    schema, table = Schema.learn(column(values))
    np.testing.assert_array_equal(schema.read(column(values), "").dense(), table.dense())
    alone = [schema.read(column([value]), "").dense()[0, 0] for value in list(values)[:5]]
    np.testing.assert_array_equal(alone, table.dense()[:5, 0])
    return table.dense()[:, 0]


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1.5", " ", "?", "NA", "-", "n/a", "", None], [1.5, *[np.nan] * 7]),
        ([" 2.5 ", "1e3", "-.5", "+7", "\u22123", "inf"], [2.5, 1000, -0.5, 7, -3, np.inf]),
        (["12%", "7.5 %", "0"], [12, 7.5, 0]),
        (["$1,250.50", "-$3", "$-4", "($5.00)", "$(6)", "7"], [1250.5, -3, -4, -5, -6, 7]),
        (["$1,250", "$900"], [1250, 900]),
        (["1.250,5 €", "3,25€", "1.000"], [1250.5, 3.25, 1000]),
        (["1,250", "2,5"], [1.25, 2.5]),
        (["1,250", "0,125"], [1.25, 0.125]),
        (["1,250", "1,000,000", "12,34,567"], [1250, 1e6, 1234567]),
        (["1.250", "1.000.000"], [1250, 1e6]),
        (["1.250", "2.375", "?"], [1.25, 2.375, np.nan]),
        (["1 250,5", "2\u00a0000", "3\u202f000", "4'000"], [1250.5, 2000, 3000, 4000]),
        ([b"1.5", b"?"], [1.5, np.nan]),
        ([1, 2.5, "3", "?"], [1, 2.5, 3, np.nan]),
        ([f"{i:,}" for i in range(0, 9000, 250)], range(0, 9000, 250)),
        ([*map(str, range(10, 500)), "07"], [*range(10, 500), 7]),
        ([*map(str, range(18, 90)), "?"], [*range(18, 90), np.nan]),
        ([*map(str, range(1950, 2020)), "?"], [*range(1950, 2020), np.nan]),
    ],
)
def test_numbers(texts, numbers):
    np.testing.assert_array_equal(read(texts), numbers)


TIMES = pd.date_range("2019-12-20", periods=60, freq="223h")


@pytest.mark.parametrize(
    "date",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m/%d/%y"),
        *("%d/%m/%y", "%d.%m.%y", "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%d%b%Y"),
        *("%b. %dth, %Y", "%Y%m%d", "%G-W%V-%u"),
    ],
)
@pytest.mark.parametrize(
    "clock", ["", " %H:%M", "T%H:%M:%S.%f", "T%H%M%SZ", ", %I:%M:%S %p", " %H:%M:%S +05:30"]
)
def test_dates(date, clock):
    times = TIMES if clock else TIMES.normalize()
    seconds = (times - pd.Timestamp(0)).total_seconds() - 19800 * ("+" in clock)
    np.testing.assert_array_equal(read([*times.strftime(date + clock), "?"]), [*seconds, np.nan])


@pytest.mark.parametrize(
    ("texts", "seconds"),
    [
        (["1970-01", "1970-02"], [0, 31 * 86400]),
        (["Jan-70", "Feb-70"], [0, 31 * 86400]),
        (["May 1970", "Sept 1970"], [120 * 86400, 243 * 86400]),
        (["1/13/1970", "1/2/1970 1:00"], [12 * 86400, 90000]),
        (["12:00 AM", "9:30", "2PM", "12:00:01 pm"], [0, 34200, 50400, 43201]),
        (["1970-01-01T01:00+01", "1970-01-01T00:00-0100"], [0, 3600]),
        (["1970-01-01 00:00:00.000000001", "1970-01-01"], [1e-9, 0]),
        (["1970-01-02", dt.date(1970, 1, 3), "9999-12-31"], [86400, 172800, 253402214400]),
    ],
)
def test_other_times(texts, seconds):
    np.testing.assert_array_equal(read(texts), seconds)


@pytest.mark.parametrize(
    "values",
    [
        [f"{i:05}" for i in range(0, 20000, 100)],
        [f"{i:02}" for i in range(1, 32)],
        [f"N{i}UA" for i in range(200)],
        [f"10.0.0.{i}" for i in range(200)],
        [f"1.{i}.{j}" for i in range(9) for j in range(9)],
        [f"{year}-{(year + 1) % 100:02}" for year in range(2000, 2024)],
        [f"{i}-{i + 11}-{i + 22}" for i in range(10, 70)],
        [*map(str, range(100, 400)), "V57", "V45", "E849"],
        [*map(str, range(150)), *(f"PC {i}" for i in range(50))],
        ["2", "3", "4", "5more"],
        ["1", "2", "3", "?"],
        ["?", "none"],
        ["3.1", "3.10", "3.9"],
        ["Jan", "Feb", "March"],
        ["1-3", "4-8", "10-12"],
        ["16:10", "16:9", "4:3"],
    ],
)
def test_codes_are_labels(values):
    assert fit(values).categories_[0] == tuple(sorted(values))


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["1,250", "2,500"], "'1,250' could be 1250 or 1.25"),
        (["1.250", "950"], "'1.250' could be 1.25 or 1250"),
        (["1.5", "2,5"], "decimal point in '1.5' and a decimal comma in '2,5'"),
        (["$5", "€6"], r"mixes \$ and €"),
        (["5%", "0.06"], "could be fractions"),
        ([str(94000 + i) for i in range(200)], "postcodes"),
        ([*(f"{i}.5" for i in range(50)), "about 7"], "such as 'about 7'"),
        (["01/02/2024", "03/04/2024"], "%d/%m/%Y and %m/%d/%Y"),
        (TIMES.strftime("%y/%m/%d"), "%y/%m/%d and %d/%m/%y"),
        (["13/01/65", "14/01/75"], "century"),
        (["13/01/2024", "01/14/2024"], "no one format"),
        (["13/01/2024", "2024-01-14"], "no one format"),
        ([*TIMES.strftime("%Y-%m-%d"), "soon"], "'soon'"),
        ([*TIMES.strftime("%Y-%m-%d"), "2023-02-30"], "'2023-02-30'"),
        (["Jan-24", "Feb-24"], "day or in a year"),
        (["2024-01-01 10.30"], "10.30"),
        ([*(f"2024-01-01 {hour}:00" for hour in range(24)), "Total"], "'Total'"),
        ([*(f"{hour}:00" for hour in range(24)), "late"], "'late'"),
        (["2024-01-01 10:00 EST"], "10:00 EST"),
        (["2024-01-01 10:00", "2024-01-01 10:00Z"], "with and without a zone"),
    ],
)
def test_ambiguous_text_is_refused_unless_it_is_declared(values, cause):
    with pytest.raises(ValueError, match=f"(?s)'x'.*{cause}.*categorical_features"):
        fit(values)
    assert len(fit(values, categorical_features=["x"]).categories_[0]) == len(values)
    declared = DecisionTreeRegressor().fit(column(values).astype("category"), range(len(values)))
    assert len(declared.categories_[0]) == len(values)


def test_padded_codes_stay_labels_where_a_reader_made_numbers_of_the_rest():
    assert len(fit([*range(10000, 10050), "01234", "02345"]).categories_[0]) == 52


def test_one_error_lists_every_ambiguous_column():
    X = pd.DataFrame({"a": ["1,250", "2,500"], "b": ["u", "v"], "c": ["1/2/2024", "2/1/2024"]})
    with pytest.raises(ValueError, match=r"'a'.*to_numeric.*\n.*'c'.*to_datetime"):
        DecisionTreeRegressor().fit(X, [0, 1])


def test_the_format_is_stored_and_shown(tmp_path):
    for texts, shown, later, wrong in [
        (["1,2 €", "1,25 €", "9 €"], "€1.234,5", ["1,250", 1.25], ["1.25", "$1,25", "many"]),
        (
            ["13/01/2024", "01/02/2024", "20/03/2024"],
            "%d/%m/%Y",
            ["1/2/2024", "2024-02-01", dt.date(2024, 2, 1), np.datetime64("2024-02-01")],
            ["02/13/2024", 5, "2024-02-01T00:00Z"],
        ),
    ]:
        fit(texts).save(tmp_path / "model")
        model = load(tmp_path / "model")
        assert f"read from text as {shown}" in model.describe()
        assert model.predict(column(later)).tolist() == [1] * len(later)
        assert [model.predict({"x": value})[0] for value in later] == [1] * len(later)
        for value in wrong:
            with pytest.raises(ValueError, match="column 'x'"):
                model.predict(column([value]))


def test_plain_text_is_accepted_where_the_fit_had_none():
    assert fit([1.5, 2.5, None]).predict(column([" 1.5", "2.5", "?"])).tolist() == [0, 1, 2]
    assert fit([False, True]).predict(column(["false", " TRUE"])).tolist() == [0, 1]
    assert fit(TIMES).predict(column(TIMES.astype(str))).tolist() == list(range(60))
    with pytest.raises(ValueError, match=r"'x'.*'1,250'"):
        fit([1.5, 2.5]).predict(column(["1,250"]))


def test_a_target_may_be_text_too():
    model = DecisionTreeRegressor().fit([[0], [1]], pd.Series(["$1,250.50", "$3"]))
    assert model.predict([[0], [1]]).tolist() == [1250.5, 3]


@pytest.mark.parametrize("read_csv", [pd.read_csv, pl.read_csv])
def test_a_raw_file_gives_the_model_of_its_clean_values(read_csv):
    rng = np.random.default_rng(0)
    clean = pd.DataFrame({"day": TIMES.normalize(), "paid": rng.integers(10**6, size=60) / 100})
    clean.loc[::7, "paid"] = np.nan
    paid = clean.paid.map("${:,.2f}".format).replace("$nan", " ")
    text = clean.assign(paid=paid).to_csv(index=False, date_format="%m/%d/%Y")
    raw, y = read_csv(io.StringIO(text)), rng.integers(2, size=60)
    first, second = (RandomForestClassifier(5, random_state=0).fit(X, y) for X in (raw, clean))
    np.testing.assert_array_equal(first.predict_proba(raw), second.predict_proba(clean))
    np.testing.assert_array_equal(first.predict_proba(clean), second.predict_proba(clean))
