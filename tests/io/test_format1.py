"""Files of the first format must open, whole, for good."""

import json
import pickle
from typing import get_args

import numpy as np
import pytest
from format1.make import HERE, IMPORTED, MODELS, ONLY_FILES, QUESTIONS, TRAIN, target
from zoo import fit, with_members

import boskage as b
from boskage._loading import ESTIMATORS
from boskage._table.derived import Derivation

CURVED = "boosting_two", "boosting_three", "boosting_counts"


@pytest.mark.parametrize(
    "file",
    [f"{name}.boskage" for name in MODELS | ONLY_FILES | IMPORTED]
    + [f"{name}.pickle" for name in MODELS],
)
def test_a_sample_answers_as_it_did(file):
    path = HERE / file
    model = b.load(path) if path.suffix == ".boskage" else pickle.loads(path.read_bytes())
    assert type(model) is type((MODELS | ONLY_FILES | IMPORTED)[path.stem][0])
    for question, expected in json.loads(path.with_suffix(".json").read_text()).items():
        if question == "shap_values" and path.stem in CURVED:
            continue  # they started from a mean that was weighted by hessians
        found = np.asarray(QUESTIONS[question](model))
        # Sums of leaves are exact. Exponentials and integrals depend on the platform.
        exact = question == "predict" and model._ensemble_.link != "exp"
        if exact or found.dtype != float:
            assert found.tolist() == expected
        else:
            np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize(
    "name", [name for name in MODELS if hasattr(MODELS[name][0], "warm_start")]
)
def test_a_sample_takes_a_warm_start(name):
    model = b.load(HERE / f"{name}.boskage")
    earlier = model._ensemble_.trees
    fit(with_members(model, 6).set_params(warm_start=True), TRAIN, target(MODELS[name][1]))
    assert len(model) > 3
    for old, new in zip(earlier, model._ensemble_.trees, strict=False):
        assert new.nodes is old.nodes and new.values is old.values


@pytest.mark.parametrize("name", CURVED)
def test_stored_boosting_is_explained_from_the_mean_score(name):
    model = b.load(HERE / f"{name}.boskage")
    raw = np.log(model.predict(TRAIN)) if "counts" in name else model.decision_function(TRAIN)
    np.testing.assert_allclose(model.shap_values(TRAIN).sum(axis=1) + model.expected_value_, raw)
    assert model.max_depth == 3
    if "counts" in name:  # the only one whose trees each had all the rows
        assert model.expected_value_ == pytest.approx(raw.mean())


def test_the_samples_have_every_kind_of_derived_column():
    models = [b.load(path) for path in HERE.glob("auto_*.boskage")]
    kinds = {type(each) for model in models for each in model._derived_.derivations}
    assert kinds == set(get_args(Derivation))


def test_every_estimator_has_a_sample():
    assert {type(model) for model, _ in (MODELS | IMPORTED).values()} == set(ESTIMATORS.values())
