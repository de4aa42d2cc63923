from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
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
    dots = ax.collections[0].get_offsets()
    assert names(ax) == X.columns[np.argsort(-abs(values).mean(axis=0))[:4]].tolist()
    for row, column in enumerate(X.columns.get_indexer(names(ax))):
        assert sorted(dots[dots[:, 1].round() == row, 0]) == sorted(values[:, column])
    assert ax.get_xlabel() == "SHAP value for class b"


def test_shap_colours_and_one_row():
    frame = pd.DataFrame({"n": [1, 2, None] * 2, "word": list("aaabbb")})
    model = boskage.DecisionTreeRegressor().fit(frame, [0, 10, 20, 1, 11, 21])
    dots = plot.shap(model, frame).collections[0]
    colour_at = dict(zip(dots.get_offsets()[:, 0].round(1), dots.get_facecolors(), strict=True))
    assert {to_hex(colour_at[value]) for value in (-0.5, 0.5, 10)} == {"#999999"}
    assert colour_at[-10].sum() < colour_at[0].sum()
    ax = plot.shap(model, frame[2:3])
    assert names(ax) == ["n is missing", "word = a"] and bars(ax) == pytest.approx([10, -0.5])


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
