import copy
import io
import pickle

import joblib
import pytest
from sklearn.linear_model import Ridge
from zoo import MODELS, SIGNAL, X, answers, assert_same, fitted

import boskage as b


class PublicOnly(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("boskage._"), name
        return super().find_class(module, name)


@pytest.mark.parametrize("name", MODELS)
def test_a_pickle_is_identical_and_names_nothing_private(name):
    model = fitted(name)
    answers(model), getattr(model, "estimators_", None)
    assert_same(PublicOnly(io.BytesIO(pickle.dumps(model))).load(), model)
    assert_same(copy.deepcopy(model), model)
    assert_same(pickle.loads(pickle.dumps(MODELS[name][0])), MODELS[name][0])


@pytest.mark.parametrize("name", MODELS)
def test_joblib_with_read_only_maps(name, tmp_path):
    joblib.dump(fitted(name), tmp_path / "model")
    assert_same(answers(joblib.load(tmp_path / "model", mmap_mode="r")), answers(fitted(name)))


def test_a_later_format_is_refused():
    state = fitted("tree").__getstate__() | {"_boskage_format": 2}
    with pytest.raises(ValueError, match="pickle has format 2, from a later release"):
        b.DecisionTreeClassifier().__setstate__(state)


def test_a_parameter_that_a_pickle_lacks_has_its_default():
    state, model = fitted("forest").__getstate__(), object.__new__(b.RandomForestClassifier)
    del state["max_features"]
    model.__setstate__(state)
    assert model.get_params() == fitted("forest").get_params()


def test_a_shallow_copy_shares_the_trees():
    twin = copy.copy(fitted("forest")).set_params(n_jobs=3)
    assert twin._ensemble_ is fitted("forest")._ensemble_ and fitted("forest").n_jobs is None


def worst_error(truth, predicted, sample_weight=None):
    return abs(truth - predicted).max()


def test_foreign_members_and_functions():
    table = X[["size"]]
    model = b.BaggingRegressor(Ridge(), 3, oob_score=worst_error).fit(table, SIGNAL)
    twin = pickle.loads(pickle.dumps(model))
    assert twin.oob_score is worst_error
    assert_same(twin.oob_curve(table, SIGNAL), model.oob_curve(table, SIGNAL))


class Logged(b.RandomForestRegressor):
    def __init__(self, depth=2):
        super().__init__(3, max_depth=depth)
        self.depth, self.me, self.log = depth, self, lambda: None

    def __getstate__(self):
        return super().__getstate__() | {"log": None}


class Verbatim(Logged):
    def __getstate__(self):
        return vars(self) | {"log": None}


@pytest.mark.parametrize("kind", [Logged, Verbatim])
def test_subclasses(kind):
    model = kind().fit(X, SIGNAL)
    twin = pickle.loads(pickle.dumps(model))
    assert type(twin) is kind and twin.me is twin and twin.log is None
    assert_same(answers(twin), answers(model))
