"""`plot_tree`, which draws as scikit-learn's does."""

from itertools import combinations

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from sklearn.datasets import load_wine

from boskage.tree import DecisionTreeClassifier, DecisionTreeRegressor, plot_tree


def test_rows_that_meet_the_condition_go_left():
    frame = pd.DataFrame({r"$\broken{$": list("aaab")})
    model = DecisionTreeClassifier().fit(frame, ["x", "x", "x", "y"])
    root, yes, true, no, false = drawn = plot_tree(model, impurity=False, label="root", fontsize=7)
    plt.gcf().canvas.draw()
    question, *facts = root.get_text().split("\n")
    assert facts == ["samples = 4", "value = [3, 1]", "class = x (75%)"]
    outcomes = {"a": "3\n[3, 0]\nx (100%)", "b": "1\n[0, 1]\ny (100%)"}
    assert question == rf"$\broken{{$ in {{{question[-2]}}}"
    assert [yes.get_text(), no.get_text()] == [outcomes.pop(question[-2]), *outcomes.values()]
    assert [true.get_text(), false.get_text()] == ["True  ", "  False"]
    assert yes.xyann[0] < root.xyann[0] < no.xyann[0] and yes.xy == no.xy == root.xyann
    assert {(each.axes, each.get_fontsize()) for each in drawn} == {(plt.gca(), 7)}


@pytest.mark.parametrize("size", [(6.4, 4.8), (20, 4), (5, 12)])
def test_boxes_fit_the_axes_without_overlapping(size):
    model = DecisionTreeClassifier().fit(*load_wine(return_X_y=True, as_frame=True))
    ax = plt.subplots(figsize=size)[1]
    drawn = plot_tree(model, filled=True, rounded=True, ax=ax)
    ax.figure.canvas.draw()
    frames = [box.get_window_extent() for each in drawn if (box := each.get_bbox_patch())]
    assert len(frames) == model.tree_.node_count
    assert all(ax.bbox.contains(*box.min) and ax.bbox.contains(*box.max) for box in frames)
    assert not any(a.overlaps(b) for a, b in combinations(frames, 2))


def test_max_depth_and_a_single_leaf():
    X = [[0], [1], [2], [3]]
    drawn = plot_tree(DecisionTreeRegressor().fit(X, range(4)), max_depth=0)
    assert [each.get_text() for each in drawn[1::2]] == ["(...)"] * 2
    (leaf,) = plot_tree(DecisionTreeRegressor().fit(X, [5] * 4), filled=True)
    assert leaf.get_text().endswith("value = 5") and list(plt.gca().texts) == [leaf]


@pytest.mark.parametrize("bad", [{"fontsize": 0}, {"label": "some"}, {"max_depth": -1}, {"ax": 1}])
def test_bad_arguments(bad):
    with pytest.raises((TypeError, ValueError), match=next(iter(bad))):
        plot_tree(DecisionTreeRegressor().fit([[0]], [0]), **bad)
