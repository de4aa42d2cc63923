import numpy as np
import pandas as pd
import pytest
from matplotlib import dates
from scipy import sparse

from boskage import DecisionTreeClassifier, DecisionTreeRegressor, plot

RNG = np.random.default_rng(0)
DAYS = RNG.integers(100, size=80).astype("m8[D]")
X = pd.DataFrame(
    {
        "number": RNG.normal(size=80),
        "word": RNG.choice(["a", "b", r"$\c{$", "d", "e"], 80),
        "grade": pd.Categorical(RNG.choice(list("SL"), 80), list("SML"), ordered=True),
        "day": np.datetime64("2021-03-04") + DAYS,
        "zoned": pd.to_datetime(RNG.integers(10**17, 10**18, size=80), utc=True),
        "wait": DAYS,
        "id": 2**62 + RNG.integers(50, size=80),
        "gaps": RNG.choice([0, 1, 2, np.nan, np.inf], 80),
        "flag": RNG.random(80) < 0.5,
    }
)


@pytest.mark.parametrize("other", X.columns[1:])
def test_each_row_lies_in_one_rectangle_which_has_its_prediction(other):
    frame, y = X[["number", other]], np.random.default_rng(1).random(80)
    model = DecisionTreeRegressor(max_depth=5).fit(frame, y)
    ax = plot.partition(model, frame, y)
    ax.figure.canvas.draw()
    cells, dots = ax.collections
    inside = np.array([path.contains_points(dots.get_offsets()) for path in cells.get_paths()])
    drawn = np.isfinite(X["gaps"]) | (other != "gaps")
    assert (inside.sum(axis=0) == 1).all()
    np.testing.assert_array_equal(cells.get_array()[inside.argmax(0)], model.predict(frame)[drawn])
    assert (f"{(~drawn).sum()} rows" in ax.get_title("right")) == (other == "gaps")


def test_axes_are_in_the_users_terms():
    frame = X[["day", "word"]]
    labels = np.where(X["word"] == "a", "_a", r"$\b{$")
    ax = plot.partition(DecisionTreeClassifier().fit(frame, labels), frame, labels)
    ax.figure.canvas.draw()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("day", "word")
    assert [tick.get_text() for tick in ax.get_yticklabels()] == sorted(set(X["word"]))
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [r"$\b{$", "_a"]
    across = ax.collections[2].get_offsets()[:, 0]
    np.testing.assert_allclose(across, dates.date2num(X["day"][labels == "_a"]))


def test_rectangles_with_room_are_labelled_with_their_prediction():
    rows = np.array([[0, 0], [49, 1], [50, 0], [50.01, 1], [50.02, 0], [100, 1]])
    model = DecisionTreeRegressor().fit(rows, [10, 10, 10, 25, 70, 70])
    ax = plot.partition(model, rows)
    ax.figure.canvas.draw()
    shown = {text.get_text(): text.get_position() for text in ax.texts if text.fits()}
    assert {"10", "70"} <= set(shown) and len(shown) < len(ax.texts)
    assert model.predict(list(shown.values())).tolist() == list(map(float, shown))


def test_a_wider_table_if_the_tree_uses_two_of_its_columns():
    rows = sparse.csr_array(np.eye(4))
    ax = plot.partition(DecisionTreeRegressor().fit(rows, [0, 5, 0, 9]), rows)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("feature_1", "feature_3")
    with pytest.raises(ValueError, match="two features, but this one splits on 3"):
        plot.partition(DecisionTreeRegressor().fit(rows, [0, 1, 2, 3]), rows)
    with pytest.raises(ValueError, match="this one has one"):
        plot.partition(DecisionTreeRegressor().fit([[0]], [0]), [[0]])
    with pytest.raises(ValueError, match="no row with a finite value"):
        plot.partition(DecisionTreeRegressor().fit([[0, 0]], [0]), [[0, np.nan]])
