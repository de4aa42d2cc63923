from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import FancyBboxPatch, Rectangle

from boskage import DecisionTreeClassifier, DecisionTreeRegressor, RandomForestRegressor, plot
from boskage.explain.layout import tidy_places
from boskage.plot._canvas import wrap

RNG = np.random.default_rng(0)
LONG = r"WWW a name that goes on, with $\broken{ maths$ and <b>, "
X = pd.DataFrame(
    {
        LONG * 2: RNG.normal(size=400),
        "W" * 90: RNG.choice([f"{LONG}{k}" for k in range(30)], 400),
        "when": pd.to_datetime(RNG.integers(10**18, size=400), utc=True),
    }
)


def boxes(ax):
    return [patch for patch in ax.patches if isinstance(patch, FancyBboxPatch)]


def within(inner, outer):
    return outer.contains(*inner.min) and outer.contains(*inner.max)


@pytest.mark.parametrize(
    ("size", "classify", "layout"),
    [
        (None, False, "auto"),
        (None, True, "top-down"),
        ((6.4, 4.8), True, "left-right"),
        ((20, 9), False, "top-down"),
    ],
)
def test_nothing_overlaps_or_is_clipped_with_long_names(size, classify, layout):
    parts = (
        X.iloc[:, 0].rank(pct=True),
        X.iloc[:, 1].str[-1].astype(int) / 10,
        X["when"].rank(pct=True),
    )
    y = (5 * sum(parts)).astype(int)
    kind = DecisionTreeClassifier if classify else DecisionTreeRegressor
    model = kind(min_samples_leaf=12).fit(X, [f"{LONG}{k}" for k in y] if classify else y)
    given = size and plt.subplots(figsize=(3, 3), dpi=200)[1]
    ax = plot.tree(model, layout=layout, ax=given)
    if size:
        assert ax is given
        ax.figure.set_size_inches(size)
    ax.figure.canvas.draw()
    frames = [box.get_window_extent() for box in boxes(ax)]
    texts = [text.get_window_extent() for text in ax.texts]
    assert len(frames) == (model.tree_.depths <= 4).sum() > 20
    assert all(within(part, ax.bbox) for part in frames + texts)
    assert not any(a.overlaps(b) for a, b in combinations(frames, 2))
    assert not any(a.padded(-1).overlaps(b.padded(-1)) for a, b in combinations(texts, 2))
    assert all(within(text, box) for text in texts for box in frames if text.overlaps(box))


def test_boxes_hold_conditions_and_class_shares():
    frame = pd.DataFrame({"shelf": list("aaab")})
    ax = plot.tree(DecisionTreeClassifier().fit(frame, ["$x$", "$x$", "y", "y"]))
    assert [text.get_text() for text in ax.texts] == [
        *("all rows", "$x$ (50%) from 4 rows"),
        *("shelf in {a}", "$x$ (67%) from 3 rows"),
        *("shelf in {b}", "y (100%) from 1 row"),
        *("$x$", "y"),
    ]
    assert not any(text.get_parse_math() for text in ax.texts)
    widths = np.array([bar.get_width() for bar in ax.patches if isinstance(bar, Rectangle)][:5])
    np.testing.assert_allclose(widths / widths[4], [1 / 2, 1 / 2, 2 / 3, 1 / 3, 1])


def test_a_small_tree_runs_down_and_a_wide_one_across():
    rows = np.arange(64)[:, None]
    model = DecisionTreeRegressor().fit(rows, rows[:, 0])
    root, *others = boxes(plot.tree(model, max_depth=2))
    assert all(box.get_y() > root.get_y() + root.get_height() for box in others)
    root, *others = boxes(plot.tree(model, max_depth=4))
    assert all(box.get_x() > root.get_x() + root.get_width() for box in others)


def test_the_path_of_a_row_is_marked_down_to_its_leaf():
    frame = pd.DataFrame({"n": np.arange(32)})
    model = DecisionTreeRegressor().fit(frame, frame["n"])
    ax = plot.tree(model, row={"n": 9}, max_depth=0)
    marked = [box for box in boxes(ax) if box.get_linewidth() > 1]
    assert len(marked) == 6 and len(boxes(ax)) == 11
    words = [text.get_text() for text in ax.texts]
    steps = [words[k - 2] for k, line in enumerate(words) if line == "this row: 9"]
    assert steps == ["n ≤ 15.5", "n > 7.5", "n ≤ 11.5", "n ≤ 9.5", "n > 8.5"]


def test_a_box_names_only_levels_that_reach_it():
    frame = pd.DataFrame({"x": list("aaabbcdefghij")})
    model = DecisionTreeRegressor().fit(frame, [0, 0, 0, 1, 1, *[9] * 8])
    words = {text.get_text() for text in plot.tree(model).texts if "{" in text.get_text()}
    assert words == {"x in {a, b}", "x not in {a, b}", "x in {a}", "x in {b}"}


def test_lines_break_between_words():
    assert wrap("a Married-civ-spouse b", 19, 3) == "a\nMarried-civ-spouse\nb"
    assert wrap("One_Story_1946_and_Newer", 16, 3) == "One_Story_1946_\nand_Newer"
    assert wrap("abcdefghijkl", 8, 3) == "abcd…jkl"
    assert wrap("one two three four five", 10, 2) == "one two\nthree…five"


def test_bars_show_the_mean_and_standard_deviation():
    y = np.array([0.0, 2, 10, 16])
    ax = plot.tree(DecisionTreeRegressor().fit([[0], [0], [1], [1]], y))
    bars = [bar for bar in ax.patches if isinstance(bar, Rectangle)]
    bands = np.array([bar.get_width() for bar in bars[1:9:3]])
    np.testing.assert_allclose(bands / bands[1], [y.std(), 1, 3])
    assert "scale from 0 to 16" in [text.get_text() for text in ax.texts]


def test_cuts_options_and_outputs():
    rows = np.arange(600)[:, None]
    model = DecisionTreeRegressor().fit(rows, np.hstack([rows, -rows]))
    words = [text.get_text() for text in plot.tree(model, max_depth=0, output=1).texts]
    assert words[1:3] == ["-299.5 from 600 rows", "… 600 leaves below"]
    ax = plot.tree(model, max_depth=1, feature_names=["n"], precision=0)
    assert any(text.get_text().startswith("n ≤ 300") for text in ax.texts)
    assert len(boxes(plot.tree(DecisionTreeRegressor().fit([[0]], [1])))) == 1
    with pytest.raises(ValueError, match="max_depth=None there are more than"):
        plot.tree(model, max_depth=None)
    with pytest.raises(ValueError, match="output must be an int from 0 to 1"):
        plot.tree(model, output=2)
    with pytest.raises(TypeError, match="ax must be one"):
        plot.tree(model, ax=plt.subplots(2)[1])
    with pytest.raises(TypeError, match="single tree"):
        plot.tree(RandomForestRegressor(1).fit(rows, rows[:, 0]))


@pytest.mark.parametrize("seed", range(10))
def test_the_layout_is_tidy(seed):
    rng = np.random.default_rng(seed)
    tree = DecisionTreeRegressor().fit(rng.random((30, 2)), rng.random(30)).tree_
    children = {node: (left, left + 1) for node, left in zip(*tree.splits, strict=True)}
    sizes = rng.uniform(1, 3, tree.node_count)
    places = tidy_places(range(tree.node_count), children, sizes)
    level = [0]
    while level:
        centres = np.array([places[node] for node in level])
        assert (np.diff(centres) > (sizes[level][1:] + sizes[level][:-1]) / 2 - 1e-9).all()
        level = [child for node in level for child in children.get(node, ())]
    for node, (first, second) in children.items():
        assert places[node] == pytest.approx((places[first] + places[second]) / 2)
