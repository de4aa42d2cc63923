import base64
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import zoo
from sklearn import metrics
from sklearn.exceptions import NotFittedError

import boskage
from boskage._report import features, pictures
from boskage._report.scores import binned_means

plt.switch_backend("agg")

RNG = np.random.default_rng(0)
X = pd.DataFrame({"n": RNG.normal(size=3000), "word": RNG.choice(list("abc"), 3000)})
NUMBERS = X["n"] + (X["word"] == "a") + RNG.normal(size=3000)
LABELS = np.where(NUMBERS > 0, "yes", "no")
TRAIN, TEST = slice(1500), slice(1500, None)
WEIGHTS = RNG.integers(3, size=1500)
BROWSER = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)


@pytest.fixture
def quick(monkeypatch):
    """Rendering takes most of a report's time, and tests of its scores do not need it."""
    monkeypatch.setattr(features, "sections", lambda *_: [])
    monkeypatch.setattr(pictures, "figure", lambda *_: "")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.images = set(), "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            kind, data = dict(attributes)["src"].split(",")
            assert kind == "data:image/svg+xml;base64"
            self.images.append(" ".join(ElementTree.fromstring(base64.b64decode(data)).itertext()))

    def handle_data(self, data):
        self.text += f"{data}|"


def test_held_out_scores_of_classes(quick):
    model = boskage.GradientBoostingClassifier(n_estimators=5).fit(X[TRAIN], LABELS[TRAIN])
    found = boskage.report(model, X[TEST], LABELS[TEST], WEIGHTS, output="no")
    y, chances, weights = LABELS[TEST], model.predict_proba(X[TEST]), {"sample_weight": WEIGHTS}
    assert found.scored_on == "held-out" and "equal a training row" not in found.html
    assert found.scores == pytest.approx(
        {
            "accuracy": model.score(X[TEST], y, WEIGHTS),
            "log loss": metrics.log_loss(y, chances, **weights),
            "ROC AUC": metrics.roc_auc_score(y, chances[:, 1], **weights),
            "average precision": metrics.average_precision_score(
                y == "no", chances[:, 0], **weights
            ),
        }
    )
    (a, b), (c, d) = metrics.confusion_matrix(y, model.predict(X[TEST]), **weights).astype(int)
    assert f"no|{a}|{b}|yes|{c}|{d}|" in Page(found.html).text


def test_a_forest_is_scored_out_of_bag_on_its_training_rows(quick):
    forest = boskage.RandomForestRegressor(4, random_state=0).fit(X, NUMBERS)
    found = boskage.report(forest, X, NUMBERS)
    expected = forest.set_params(oob_score=True).fit(X, NUMBERS).oob_score_
    assert found.scored_on == "out-of-bag" and found.scores["R²"] == pytest.approx(expected)
    assert f"each of {np.isfinite(forest.oob_prediction_).sum():,} rows" in found.html


@pytest.mark.parametrize(
    ("model", "order"),
    [
        (boskage.GradientBoostingRegressor(n_estimators=2), 1),
        (boskage.DecisionTreeRegressor(max_depth=2), -1),
        (boskage.ExtraTreesRegressor(2, max_depth=2), 1),
        (boskage.RandomForestRegressor(2, max_depth=2), -1),
    ],
)
def test_training_rows_get_no_other_scores(model, order, quick):
    found = boskage.report(model.fit(X, NUMBERS), X[::order], NUMBERS[::order])
    assert (found.scores, found.scored_on) == ({}, None)
    assert "These are the training rows" in found.html


@pytest.mark.parametrize("name", ["auto", "number auto"])
def test_an_automatic_model_is_scored_out_of_fold_on_its_training_rows(name, quick):
    model, y = zoo.fitted(name), zoo.Y[zoo.MODELS[name][1]]
    found = boskage.report(model, zoo.X, y)
    assert found.scored_on == "out-of-fold" and "Derived columns" in found.html
    if name == "auto":
        loss = metrics.log_loss(y, model.oof_decision_function_)
        assert found.scores["log loss"] == pytest.approx(loss)
    else:
        assert found.scores["R\u00b2"] == pytest.approx(metrics.r2_score(y, model.oof_prediction_))
    assert boskage.report(model, zoo.X[::-1], y[::-1]).scored_on is None


def test_a_mixture_is_pointed_out_but_rows_that_merely_repeat_are_not(quick):
    model = boskage.DecisionTreeRegressor(max_depth=2).fit(X[TRAIN], NUMBERS[TRAIN])
    assert "Roughly 50% of these rows equal" in boskage.report(model, X, NUMBERS).html
    words = X[["word"]]
    model.fit(words[TRAIN], NUMBERS[TRAIN])
    found = boskage.report(model, words[TEST], NUMBERS[TEST])
    assert found.scored_on == "held-out" and "equal a training row" not in found.html
    assert boskage.report(model, words[TRAIN], NUMBERS[TRAIN]).scored_on is None


@pytest.mark.parametrize(
    ("name", "metric"),
    [("labels forest", metrics.accuracy_score), ("extra number trees", metrics.r2_score)],
)
def test_one_of_several_outputs_is_scored(name, metric, quick):
    model, y = zoo.fitted(name), np.asarray(zoo.Y[zoo.MODELS[name][1]])[:60]
    found = boskage.report(model, zoo.X_NEW, y, output=len(model.expected_value_) - 1)
    expected = metric(y[:, -1], model.predict(zoo.X_NEW)[:, -1])
    assert next(iter(found.scores.values())) == pytest.approx(expected)


def test_calibration_bins():
    predicted, hits = np.repeat([0.1, 0.7], 4), np.array([0, 0, 0, 1, 0, 1, 1, 1])
    xs, ys, errors = binned_means(predicted, hits, np.array([1, 1, 1, 1, 3, 1, 1, 1]))
    np.testing.assert_allclose([xs, ys], [[0.1, 0.7], [0.25, 0.5]])
    assert errors[0] == pytest.approx(np.sqrt(0.25 * 0.75 / 4))


@pytest.mark.parametrize(
    ("name", "n_scores"),
    [("number adaboost", 3), ("ranker", 0), ("boosting", 3)],
)
def test_other_kinds_of_model(name, n_scores, monkeypatch):
    monkeypatch.setattr(features, "_EFFECTS", 1)
    model, y = zoo.fitted(name), zoo.Y[zoo.MODELS[name][1]][:60]
    found = boskage.report(model, zoo.X_NEW, y)
    assert len(found.scores) == n_scores and Page(found.html).images
    if n_scores:
        assert next(iter(found.scores.values())) == pytest.approx(model.score(zoo.X_NEW, y))


MARKUP = "<script>document.title='ran'</script>", '"><img src=x>', "$\\a$ &amp; 名"


@pytest.fixture(scope="module")
def awkward():
    frame = X.set_axis(MARKUP[:2], axis=1).replace("a", MARKUP[2])
    y = np.where(NUMBERS > 0, "</table><b>", "no")
    model = boskage.DecisionTreeClassifier(max_depth=3).fit(frame[TRAIN], y[TRAIN])
    with plt.style.context("dark_background"):
        return boskage.report(model, frame[TEST], y[TEST], title="</title><i>")


def test_users_text_stays_text(awkward):
    page = Page(awkward.html)
    assert not page.tags & {"script", "b", "i", "link"} and len(page.images) == 6
    assert all(words in page.text for words in (*MARKUP, "</table><b>", "</title><i>"))
    assert MARKUP[1] in page.images[2] and MARKUP[2] in page.images[2]
    assert Page(awkward._repr_html_()).tags == {"iframe"} and len(repr(awkward)) < 300
    assert not plt.get_fignums()


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium")
def test_a_browser_shows_the_page(awkward, tmp_path):
    awkward.save(tmp_path / "report.html")
    # The report runs no script, so a page around it measures what the browser made of it.
    (tmp_path / "outer.html").write_text(
        """<iframe src="report.html" width=900 onload="const page = this.contentDocument;
        document.body.textContent = JSON.stringify([page.title, page.scripts.length,
        [...page.images].filter(image => image.naturalWidth > 300).length,
        page.documentElement.scrollWidth <= 900])"></iframe>"""
    )
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    options += ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"]
    command = [BROWSER, *options, "--dump-dom", (tmp_path / "outer.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True).stdout
    assert re.search(r"\[.*\]", Page(dom).text)[0] == '["</title><i>",0,6,true]'


def test_errors():
    model = zoo.fitted("tree")
    for call, error, message in [
        (lambda: boskage.report(boskage.DecisionTreeRegressor(), X), NotFittedError, "not fitted"),
        (lambda: boskage.report("model", X), TypeError, "report needs a fitted boskage model"),
        (lambda: boskage.report(model, X), ValueError, "missing columns"),
        (lambda: boskage.report(model, zoo.X, output="yak"), ValueError, "class to explain"),
        (lambda: boskage.report(model, zoo.X, None, [1]), ValueError, "need y"),
        (lambda: boskage.report(model, zoo.X, title=1), ValueError, "title"),
    ]:
        with pytest.raises(error, match=message):
            call()
