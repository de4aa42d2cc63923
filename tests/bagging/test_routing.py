"""Bagging passes metadata to the members that request it."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from boskage import BaggingClassifier, BaggingRegressor

ROWS = np.arange(40)
X, y = ROWS[:, None].astype(float), ROWS % 2


@pytest.fixture(autouse=True)
def routing():
    with config_context(enable_metadata_routing=True):
        yield


class Recorder(RegressorMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None, note=None):
        self.rows_, self.weights_, self.note_ = X[:, 0], sample_weight, note
        return self

    def predict(self, X, shift=0):
        return np.zeros(len(X)) + shift


class Told(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.zeros(len(X), int)

    def predict_proba(self, X, chance=0.0):
        return np.tile([1 - chance, chance], (len(X), 1))

    def decision_function(self, X, score=0.0):
        return np.full(len(X), score)


def test_each_member_gets_the_values_of_its_own_rows():
    bag = BaggingRegressor(Recorder().set_fit_request(note="label"), 3)
    for member in make_pipeline(bag).fit(X, y, label=ROWS * 2)[0]:
        np.testing.assert_array_equal(member.note_, member.rows_ * 2)
    assert {member.note_ for member in bag.fit(X, y, label="all")} == {"all"}


def test_predictions_get_their_metadata():
    bag = BaggingRegressor(Recorder().set_predict_request(shift=True), 2)
    np.testing.assert_array_equal(make_pipeline(bag).fit(X, y).predict(X, shift=ROWS), ROWS)
    member = Told().set_predict_proba_request(chance=True).set_decision_function_request(score=True)
    bag = BaggingClassifier(member, 2, random_state=0).fit(X, y)
    assert bag.predict(X[:1], chance=0.75) == 1
    assert bag.predict_proba(X[:1], chance=0.75).tolist() == [[0.25, 0.75]]
    assert bag.predict_log_proba(X[:1], chance=0.75)[0, 1] == np.log(0.75)
    assert bag.decision_function(X[:1], score=3) == 3


@pytest.mark.parametrize(
    ("of_bag", "of_member", "weight"), [(True, None, 2), (None, True, 2), (False, None, 1)]
)
def test_the_bag_or_its_member_may_request_weights(of_bag, of_member, weight):
    member = Recorder().set_fit_request(sample_weight=of_member)
    bag = BaggingRegressor(member, 1, bootstrap=False).set_fit_request(sample_weight=of_bag)
    bag.set_score_request(sample_weight=True)
    params = {"sample_weight": np.full(40, 2.0)}
    fitted = cross_validate(bag, X, y, cv=2, params=params, return_estimator=True)["estimator"][0]
    assert set(fitted[0].weights_) == {weight}


def test_a_member_that_declines_weights_gets_repeated_rows():
    (member,) = BaggingRegressor(Recorder().set_fit_request(sample_weight=False), 1).fit(X, y)
    assert member.weights_ is None and len(member.rows_) == 40


def test_weights_reach_the_steps_of_a_pipeline():
    scaler = StandardScaler().set_fit_request(sample_weight=False)
    steps = make_pipeline(scaler, Recorder().set_fit_request(sample_weight=True))
    (member,) = BaggingRegressor(steps, 1, bootstrap=False).fit(X, y, ROWS + 1)
    np.testing.assert_array_equal(member[-1].weights_, ROWS + 1)


def test_groups_reach_a_search():
    search = GridSearchCV(Ridge(), {"alpha": [1]}, cv=GroupKFold(2))
    (member,) = BaggingRegressor(search, 1, random_state=0).fit(X, y, groups=ROWS // 4)
    assert member.n_splits_ == 2


def test_metadata_is_never_dropped_in_silence():
    with pytest.raises(ValueError, match="not explicitly set as requested"):
        BaggingRegressor(Recorder()).fit(X, y, note=1)
    for member in Recorder(), None:
        with pytest.raises(TypeError, match="nothing"):
            BaggingRegressor(member).fit(X, y, nothing=1)
    with config_context(enable_metadata_routing=False), pytest.raises(ValueError, match="enable_"):
        BaggingRegressor(Recorder()).fit(X, y, note=1)
