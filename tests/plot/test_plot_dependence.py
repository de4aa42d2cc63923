"""The plots of partial dependence show the model's own figures, beside the right labels."""

import numpy as np
import pytest
from matplotlib import dates
from mixed import mixed_frame
from numpy.testing import assert_allclose

from boskage import GradientBoostingClassifier, RandomForestRegressor, plot

X, Y = mixed_frame(np.random.default_rng(0), 200)
FOREST = RandomForestRegressor(3, random_state=0).fit(X, Y)


def mean_with(**values):
    return FOREST.predict(X.assign(**values)).mean()


def test_a_curve_sets_the_missing_value_apart():
    ax = plot.partial_dependence(FOREST, X, "age")
    dot, curve = ax.lines
    assert_allclose(curve.get_xydata(), [(age, mean_with(age=age)) for age in range(9)])
    assert_allclose(dot.get_ydata(), mean_with(age=np.nan))
    assert ax.get_xticks().max() < dot.get_xdata()[0] < ax.get_xlim()[1]
    assert [text.get_text() for text in ax.texts] == ["missing"]


def test_single_rows_lie_under_the_mean_of_all():
    *singles, mean = plot.partial_dependence(FOREST, X, "day", kind="both", subsample=4).lines
    result = FOREST.partial_dependence(X, "day", kind="both")
    assert_allclose(mean.get_xdata(), dates.date2num(result.grid_values[0]))
    assert_allclose(mean.get_ydata(), result.average[0])
    assert len(singles) == 4
    for line in singles:
        assert np.isclose(result.individual[0], line.get_ydata()).all(axis=1).any()


def test_the_commonest_levels_are_drawn_from_the_highest():
    ax = plot.partial_dependence(FOREST, X, "shop")
    shops = [int(label.get_text().split()[0]) for label in ax.get_yticklabels()]
    counts, drawn = X.shop.value_counts(), ax.lines[0].get_xdata()
    assert sorted(counts[shops]) == sorted(counts[:20])
    assert ax.get_yticklabels()[0].get_text() == f"{shops[0]} ({counts[shops[0]]})"
    assert_allclose(drawn, [mean_with(shop=shop) for shop in shops])
    assert (np.diff(drawn) <= 0).all()


def test_a_few_levels_get_a_curve_each():
    ax = plot.partial_dependence(FOREST, X, ["colour", "size"], custom_values={"size": [1, -1]})
    for line, text in zip(ax.lines, ax.get_legend().get_texts(), strict=True):
        colour = None if text.get_text() == "(missing)" else text.get_text()
        wanted = [(size, mean_with(size=size, colour=colour)) for size in (-1, 1)]
        assert_allclose(line.get_xydata(), wanted)


@pytest.mark.parametrize("features", [["day", "age"], ["age", "shop"], ["colour", "shop"]])
def test_a_heat_map_has_each_value_at_its_labels(features):
    def last_value(axis, name):
        if name in ("age", "day"):
            return {"age": np.nan, "day": np.datetime64("2021-03-01")}[name]
        label = axis.get_ticklabels()[-1].get_text()
        return None if label == "(missing)" else int(label) if name == "shop" else label

    days = {"day": np.array(["2021-03-01", "2021-01-09"], "M8[D]")}
    ax = plot.partial_dependence(FOREST, X, features, custom_values=days)
    values = map(last_value, (ax.xaxis, ax.yaxis), features, strict=True)
    wanted = mean_with(**dict(zip(features, values, strict=True)))
    assert_allclose(ax.collections[0].get_array()[-1, -1], wanted)


@pytest.mark.parametrize(("method", "total"), [("auto", 1), ("decision_function", 0)])
def test_either_of_two_classes_can_be_drawn(method, total):
    model = GradientBoostingClassifier(n_estimators=3).fit(X, np.where(Y > 1, "yes", "no"))
    yes, no = (
        plot.partial_dependence(model, X, "size", output=output, response_method=method)
        for output in (None, "no")
    )
    wanted = model.partial_dependence(X, "size", response_method=method).average[0]
    assert_allclose(yes.lines[0].get_ydata(), wanted)
    assert_allclose(no.lines[0].get_ydata(), total - wanted)
    assert no.get_ylabel().endswith("for class no")


def test_single_rows_need_a_single_feature():
    with pytest.raises(ValueError, match="kind must be 'average' for two features"):
        plot.partial_dependence(FOREST, X, ["age", "size"], kind="both")


def test_a_column_of_infinities_cannot_be_drawn():
    with pytest.raises(ValueError, match="'size' has no finite value"):
        plot.partial_dependence(FOREST, X.assign(size=np.inf), "size")
