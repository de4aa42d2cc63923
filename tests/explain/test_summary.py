import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.metrics import balanced_accuracy_score

import boskage

X, Y = load_wine(return_X_y=True, as_frame=True)
NAMES = [name for name in boskage.__all__ if re.search("Classifier|Regressor", name)]


def facts(model):
    rows = (re.split(r"\s{2,}", line.strip(), maxsplit=1) for line in model.describe().splitlines())
    return dict(reversed([row for row in rows if len(row) == 2]))


@pytest.mark.parametrize("name", NAMES)
def test_every_model(name):
    model = getattr(boskage, name)(*["fast"] * name.startswith("Auto"), random_state=0, n_jobs=1)
    with pytest.raises(NotFittedError):
        model.describe()
    text = model.fit(X, Y).describe()
    assert repr(text) == text and text.startswith(name)
    assert facts(model)["Predicts"] == (
        "3 classes: 0, 1, 2" if is_classifier(model) else "a number"
    )
    if hasattr(model, "feature_importances_"):
        top = text.split("impurity\n")[1].split()[0]
        assert top == X.columns[model.feature_importances_.argmax()]


def test_how_each_column_was_read():
    days = pd.date_range("2021-03-04", periods=12)
    frame = pd.DataFrame(
        {
            "n": range(12),
            "word": list("abcdefghijkl"),
            "size": pd.Categorical(list("SML") * 4, list("SML"), ordered=True),
            "day": days,
            "zoned": days.tz_localize("Europe/Paris"),
            "wait": days - days[0],
            "clock": days.time,
            "blank": None,
        }
    )
    found = facts(boskage.DecisionTreeRegressor(max_depth=2).fit(frame, range(12)))
    assert [re.split(r"\s{2,}", found[name]) for name in frame] == [
        ["number", "0%", "0 to 11"],
        ["category, 12 levels", "0%", "a 8%, b 8%, c 8%"],
        ["ordered, 3 levels: S < M < L", "0%", "S 33%, M 33%, L 33%"],
        ["date or time", "0%", "2021-03-04 to 2021-03-15"],
        ["time with a zone, compared in UTC", "0%", "2021-03-03 23:00 UTC to 2021-03-14 23:00 UTC"],
        ["duration", "0%", "0s to 11d"],
        ["time of day", "0%", "00:00:00 to 00:00:00"],
        ["ignored, as all its values were missing", "100%"],
    ]
    assert found["Size"] == "1 tree, 4 leaves, depth 2" and found["Training rows"] == "12"


def test_a_long_table_is_sampled_and_the_summary_is_stored(tmp_path):
    rows = np.arange(20_000)
    frame = pd.DataFrame(
        {
            "periodic": np.where(rows % 20 < 5, np.nan, 1.0),
            "sorted": np.where(rows < 14_000, "b", "a"),
            "one_gap": np.where(rows == 77, np.nan, np.inf),
            "id": 2**62 + rows % 2,
        }
    )
    model = boskage.DecisionTreeRegressor(max_depth=1).fit(frame, rows)
    found = facts(model)
    assert "25%" in found["periodic"] and found["sorted"].endswith("b 70%, a 30%")
    assert "<1%" in found["one_gap"] and found["id"].endswith(f"{2**62} to {2**62 + 1}")
    assert "a sample of 1,000 of the 20,000 rows" in model.describe()
    model.save(tmp_path / "model")
    assert boskage.load(tmp_path / "model").describe() == model.describe()


def test_a_notebook_shows_the_summary_of_a_fitted_model():
    model = boskage.DecisionTreeClassifier(max_depth=1)
    assert "Predicts" not in model._repr_mimebundle_()["text/html"]
    bundle = model.fit(X.add_prefix("<u>"), Y)._repr_mimebundle_()
    summary = bundle["text/html"].partition('<div class="boskage')[2]
    assert "1 tree, 2 leaves" in summary and "&lt;u&gt;proline" in summary and "<u>" not in summary
    assert model._repr_html_().endswith(summary)  # which some notebooks ask for instead
    assert bundle["text/plain"] == "DecisionTreeClassifier(max_depth=1)"
    with config_context(display="text"):
        assert "text/html" not in model._repr_mimebundle_()


def test_sizes_and_scores():
    forest = boskage.RandomForestClassifier(20, oob_score=True, random_state=0).fit(X, Y)
    assert float(facts(forest)["Out-of-bag accuracy"]) == pytest.approx(forest.oob_score_, abs=1e-4)
    leaves = sum(tree.get_n_leaves() for tree in forest.estimators_)
    assert facts(forest)["Size"].startswith(f"20 trees, {leaves} leaves")
    forest.set_params(oob_score=balanced_accuracy_score).fit(X, Y)
    assert "Out-of-bag balanced_accuracy_score" in facts(forest)

    tree = boskage.DecisionTreeClassifierCV().fit(X, Y)
    best = tree.cv_results_["mean_test_score"].max()
    assert float(facts(tree)["Cross-validated accuracy"]) == pytest.approx(best, abs=1e-4)
    assert "Cross-validated accuracy" not in facts(tree.prune(n_leaves=2))


def test_foreign_members():
    bag = boskage.BaggingRegressor("sklearn.linear_model.Ridge", 3).fit(X, Y)
    assert facts(bag)["Size"] == "3 members: Ridge"
    assert "as they are: alcohol" in bag.describe() and "Top features" not in bag.describe()


def test_a_wide_table_fits_on_a_screen():
    wide = sparse.random_array((50, 5000), density=0.01, rng=0)
    model = boskage.DecisionTreeRegressor().fit(wide, np.arange(50))
    assert facts(model)["5,000 columns"] == "number" and model.describe().count("\n") < 24


def test_boosting():
    model = boskage.GradientBoostingClassifier(n_estimators=4).fit(X, Y, X_val=X[:9], y_val=Y[:9])
    found = facts(model)
    assert found["Size"].startswith("12 trees")
    assert float(found["Training loss"]) == pytest.approx(model.train_score_[-1], rel=1e-3)
    assert float(found["Validation loss"]) == pytest.approx(model.validation_score_[-1], rel=1e-3)
