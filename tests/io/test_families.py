"""Each family's record decides what is stored, whatever the attributes are called."""

import copy
import io
import pickle
from dataclasses import replace

import pytest
from zoo import MODELS, assert_same, fitted, read_parts, write_parts

import boskage as b


def saved(model):
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


@pytest.mark.parametrize("name", MODELS)
def test_the_record_lists_every_fitted_attribute(name):
    model = fitted(name)
    listed = {entry.attribute for entry in model._family.entries}
    assert set(model._fitted_attributes()) - {"estimators_"} <= listed


def test_renaming_an_attribute_leaves_files_and_pickles_as_they_were(monkeypatch):
    model = copy.copy(fitted("forest"))
    file, pickled, state = saved(model), pickle.dumps(model), model.__getstate__()
    entries = tuple(
        entry._replace(attribute="_root_seed_") if entry.key == "_entropy_" else entry
        for entry in model._family.entries
    )
    monkeypatch.setattr(type(model), "_family", replace(model._family, entries=entries))
    model._root_seed_ = vars(model).pop("_entropy_")
    assert saved(model) == file
    assert model.__getstate__().keys() == state.keys()
    assert_same(b.load(io.BytesIO(file)), model)
    assert_same(pickle.loads(pickled), model)


def test_private_state_outside_the_record_is_not_saved_in_silence():
    model = copy.copy(fitted("tree"))
    model._cache_ = 1
    with pytest.raises(TypeError, match="record has no '_cache_'"):
        saved(model)


def test_a_note_of_the_users_is_kept():
    model = copy.copy(fitted("tree"))
    model.trained_on_ = "March"
    assert b.load(io.BytesIO(saved(model))).trained_on_ == "March"


@pytest.mark.parametrize("name", ["pruned tree", "quantiles", "bag", "adaboost", "boosting"])
def test_a_file_that_lacks_a_required_key_is_refused(name, tmp_path):
    model, path = fitted(name), tmp_path / "model"
    for key in (entry.key for entry in model._family.entries if entry.is_required):
        document = read_parts(io.BytesIO(saved(model)))
        del document["model"]["fitted"][key]
        write_parts(path, document)
        with pytest.raises(ValueError, match="is damaged"):
            b.load(path)
