from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex, to_rgb
from sklearn.datasets import load_wine

import boskage
from boskage import plot

X, Y = load_wine(return_X_y=True, as_frame=True)
Y = np.array(["a", "b", "c"])[Y]
FOREST = boskage.RandomForestClassifier(20, random_state=0).fit(X, Y)


def names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def bars(ax):
    return [bar.get_width() for bar in ax.patches]


def test_impurity_importances():
    ax = plot.importances(FOREST, top=5)
    expected = pd.Series(FOREST.feature_importances_, X.columns).nlargest(5)
    assert names(ax) == expected.index.tolist() and bars(ax) == expected.tolist()
    bag = boskage.BaggingClassifier(random_state=0).fit(X, Y)
    assert sum(bars(plot.importances(bag, top=None))) == pytest.approx(1)


def test_out_of_bag_importances():
    ax, result = plot.importances(FOREST, X, Y), FOREST.oob_importances(X, Y)
    columns = X.columns.get_indexer(names(ax))
    assert bars(ax) == result.importances_mean[columns].tolist() == sorted(bars(ax), reverse=True)
    lengths = [np.ptp(segment[:, 0]) for segment in ax.collections[0].get_segments()]
    np.testing.assert_allclose(lengths, 2 * result.importances_se[columns])


def test_shap_has_a_dot_for_each_row_and_feature():
    ax, values = plot.shap(FOREST, X, output="b", top=4), FOREST.shap_values(X)[:, :, 1]
    assert names(ax) == X.columns[np.argsort(-abs(values).mean(axis=0))[:4]].tolist()
    for row, column in enumerate(X.columns.get_indexer(names(ax))):
        xs, ys = ax.collections[row].get_offsets().T
        assert sorted(xs) == sorted(values[:, column]) and (ys.round() == row).all()
    assert ax.get_xlabel() == "SHAP value for class b (probability)"


SMALL = pd.DataFrame({"n": [1, 2, None] * 2, "word": list("aaabbb")})
ADDITIVE = boskage.DecisionTreeRegressor().fit(SMALL, [0, 10, 20, 1, 11, 21])


def colour_at(dots):
    places = dots.get_offsets()[:, 0].round(1)
    return dict(zip(places, map(to_hex, dots.get_facecolors()), strict=True))


def test_shap_colours_values_and_names_levels():
    ax = plot.shap(ADDITIVE, SMALL)
    ax.figure.canvas.draw()
    numbers, levels = map(colour_at, ax.collections)
    assert numbers[10] == "#999999" and sum(to_rgb(numbers[-10])) < sum(to_rgb(numbers[0]))
    labels = {text.get_text(): text for text in ax.texts}
    assert (labels["a"].get_color(), labels["b"].get_color()) == (levels[-0.5], levels[0.5])
    assert labels["a"].get_window_extent().x1 < labels["b"].get_window_extent().x0


def test_a_waterfall_leads_from_the_mean_to_the_prediction():
    for ax in plot.waterfall(ADDITIVE, {"n": None, "word": "a"}), plot.shap(ADDITIVE, SMALL[2:3]):
        assert names(ax) == ["n is missing", "word = a"] and bars(ax) == pytest.approx([10, -0.5])
        assert [bar.get_x() for bar in ax.patches] == pytest.approx([10, 10.5])
        assert [text.get_text() for text in ax.texts][-2:] == ["base value: 10.5", "this row: 20.0"]


@pytest.mark.parametrize(("y", "output"), [(Y, "b"), (Y == "a", True), (Y == "a", False)])
def test_a_waterfall_of_boosting_ends_at_the_probability(y, output):
    model = boskage.GradientBoostingClassifier(n_estimators=5).fit(X, y)
    ax, k = (
        plot.waterfall(model, X.iloc[7], output=output, top=2),
        list(model.classes_).index(output),
    )
    assert names(ax)[2] == "11 other features"
    assert f"(probability {model.predict_proba(X)[7, k]:.3g})" in ax.texts[-1].get_text()
    score = model.decision_function(X)[7]
    expected = score[k] if score.ndim else score * (2 * k - 1)
    assert ax.patches[0].get_x() + bars(ax)[0] == pytest.approx(expected)


def test_dependence_sets_missing_values_apart_and_gives_levels_rows():
    ax = plot.shap_dependence(ADDITIVE, SMALL, "n", color="word")
    xs, ys = ax.collections[0].get_offsets().T
    assert sorted(zip(xs[xs <= 2], ys[xs <= 2].round(), strict=True))[::2] == [(1, -10), (2, 0)]
    assert ys[xs > 2].round().tolist() == [10, 10] and ax.texts[0].get_text() == "missing"
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b"]
    ax = plot.shap_dependence(ADDITIVE, SMALL, 1, color="n")
    xs, ys = ax.collections[0].get_offsets().T
    assert names(ax) == ["b (3)", "a (3)"] and np.allclose(xs, 0.5 - ys.round())
    with pytest.raises(ValueError, match="feature has 'm', which is not a column"):
        plot.shap_dependence(ADDITIVE, SMALL, "m")


@pytest.mark.parametrize("draw", [plot.importances, plot.shap])
def test_long_names_stay_text_and_apart(draw):
    frame = X.add_prefix(r"a long name with $\broken{ maths$ " * 3)
    model = boskage.RandomForestClassifier(5, random_state=0).fit(frame, Y == "a")
    ax = draw(model, frame) if draw is plot.shap else draw(model)
    ax.figure.canvas.draw()
    extents = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert len(set(names(ax))) == 13 and min(extent.x0 for extent in extents) >= 0
    assert not any(a.overlaps(b) for a, b in pairwise(extents))


def test_errors():
    foreign = boskage.BaggingClassifier("sklearn.naive_bayes.GaussianNB", 2).fit(X, Y)
    for call, error, message in [
        (lambda: plot.importances(foreign), TypeError, "needs trees"),
        (lambda: plot.importances(FOREST[0], X, Y), TypeError, "no out-of-bag rows"),
        (lambda: plot.importances(FOREST, X), ValueError, "both the X and y"),
        (lambda: plot.importances(FOREST, top=0), ValueError, "top"),
        (lambda: plot.shap(FOREST, X), ValueError, "class to explain, one of 'a', 'b', 'c'"),
        (lambda: plot.shap(foreign, X, output="a"), TypeError, "SHAP needs"),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize("name", ["GradientBoostingClassifier", "AdaBoostClassifier"])
def test_boosting_explains_either_of_two_classes(name):
    model = getattr(boskage, name)(n_estimators=5).fit(X, Y == "a")
    assert sum(bars(plot.shap(model, X[:1]))) > 0 > sum(bars(plot.shap(model, X[:1], output=False)))
