"""Files that are cut, changed or made up. BOSKAGE_FUZZ multiplies the number of trials."""

import contextlib
import copy
import io
import os
import pickle
import sys
import tracemalloc
import warnings
import zipfile

import numpy as np
import pytest
from zoo import MODELS, X_NEW, X, Y, assert_same, fit, fitted, read_parts, with_members, write_parts

import boskage as b

EFFORT = int(os.environ.get("BOSKAGE_FUZZ", 1))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.boskage"


def parts_of(name, path):
    fitted(name).save(path)
    return read_parts(path)


def assert_refused(path, cause=""):
    with pytest.raises(ValueError, match=f"model.boskage' is damaged.*{cause}"):
        b.load(path)


def test_other_files(path):
    arrays = io.BytesIO()
    np.savez(arrays, a=[1])
    for content in b"", b"a,b\n1,2\n", pickle.dumps(fitted("tree")), arrays.getvalue():
        path.write_bytes(content)
        assert_refused(path)


def test_a_later_format(path):
    write_parts(path, {"format": 2, "anything": {"$new": 1}})
    with pytest.raises(ValueError, match="has format 2, from a later release"):
        b.load(path)


def test_a_file_that_is_cut_short(path):
    fitted("forest").save(path)
    whole = path.read_bytes()
    for end in range(len(whole) - 1, 0, -max(199 // EFFORT, 1)):
        path.write_bytes(whole[:end])
        assert_refused(path)


def test_a_flipped_bit_is_refused_unless_it_means_nothing(path):
    fitted("forest").save(path)
    whole, rng, n_refused = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(300 * EFFORT):
        changed = bytearray(whole)
        changed[rng.integers(len(whole))] ^= 1 << rng.integers(8)
        path.write_bytes(changed)
        try:
            loaded = b.load(path)
        except ValueError:
            n_refused += 1
        else:
            assert_same(loaded, fitted("forest"))  # the bit was in a member's date, say
    assert n_refused > 250 * EFFORT


def npy(descr, shape, data=b""):
    file = io.BytesIO()
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue() + data


def first(value):
    return lambda array: np.array([value, *array[1:].tolist()]).astype(np.uint64)


TREES = "fitted _ensemble_ trees 0 "
PLAN = "fitted _batches_ 0 plan "
MT = {"bit_generator": "MT19937", "state": {"key": np.ones(624, "u4"), "pos": -(10**9)}}
EDITS = [
    ("forest", "class", "os.system", "no estimator 'os.system'"),
    ("forest", "class", "RandomForestRegressor", "has no 'class_weight'"),
    ("forest", "parameters predict", 1, "has no 'predict'"),
    ("forest", "parameters n_jobs", {"$class": "Popen"}, "no estimator 'Popen'"),
    ("forest", "parameters n_jobs", {"$eval": "1"}, "eval is not"),
    ("forest", "parameters oob_score", {"$metric": "get_scorer"}, "get_scorer"),
    ("forest", "parameters random_state", {"$Generator": MT}, "random_state"),
    ("bag", "parameters estimator", "this.s", "'this.s' to be imported"),
    ("forest", "fitted __class__", 1, "has no '__class__'"),
    ("forest", "fitted estimators_", [], "has no 'estimators_'"),
    ("forest", "fitted", {}, "not fitted"),
    ("forest", "fitted classes_", np.array([print]), "not an array of"),
    ("forest", "fitted classes_", npy("<M8[0s]", (1,), bytes(8)), "not an array of"),
    ("forest", "fitted classes_", npy("<f8", (10**11,)), "size that it states"),
    ("forest", "fitted classes_", npy("<f8", (10**11, 0)), "size that it states"),
    ("forest", "fitted classes_", npy("<U1", (5,), b"\xff" * 20), "not Unicode"),
    ("forest", "fitted classes_", {"$array": "0"}, "used twice"),
    ("forest", "fitted classes_", lambda classes: classes[1:], "classes_"),
    ("number forest", "fitted n_outputs_", 10**12, "n_outputs_"),
    ("forest", "fitted _schema_ fields 0 kind", "code", "kind"),
    ("forest", "fitted _ensemble_ offset", np.zeros(4), "offset"),
    ("forest", "fitted _ensemble_ columns", np.array([0, 0, 0, 1]), "column"),
    ("forest", "fitted _ensemble_ columns", np.array([0, 0, 0, -1]), "column"),
    ("forest", "fitted _ensemble_ link", "softmax", "link"),
    ("forest", TREES + "n_features", 6, "n_features"),
    ("forest", TREES + "n_classes", first(6), "n_classes"),
    ("forest", TREES + "n_nodes", first(2**32 - 1), "is_split"),
    ("forest", TREES + "jump", first(0), "jump"),
    ("forest", TREES + "jump", first(3), "jump"),
    ("forest", TREES + "jump", first(2**31), "jump"),
    ("forest", TREES + "feature", first(5), "feature"),
    ("forest", TREES + "set_size", first(0), "set_size"),
    ("forest", TREES + "set_start", first(9999), "set_size"),
    ("forest", TREES + "share_column", first(5), "share_column"),
    ("forest", TREES + "share_is_last", np.zeros_like, "share_is_last"),
    ("forest", TREES + "first_share", first(9999), "first_share"),
    ("number forest", TREES + "values", lambda values: values[1:], "values"),
    ("forest", "fitted _batches_ 0 seeds", np.ones(5, "u8"), "seeds"),
    ("forest", PLAN + "n_rows", 149, "sampled row"),
    ("forest", PLAN + "groups", np.zeros(149, "u4"), "sampled row"),
    ("forest", PLAN + "starts", lambda starts: starts + 1, "stratum"),
    ("forest", PLAN + "draws", lambda draws: draws * 2**40, "draws"),
    ("forest", PLAN + "odds", np.ones(1), "sampling"),
    ("quantiles", "fitted _leaf_rows_", lambda rows: rows + 1, "leaf's row"),
    ("quantiles", "fitted _leaf_starts_ sizes", lambda sizes: sizes[::-1], "leaf's rows"),
    ("quantiles", "fitted _ranks_", lambda ranks: ranks[:, 1:], "target"),
    ("survival forest", "fitted _hazards_ times", lambda times: times + 99, "event's time"),
    ("survival forest", "fitted _hazards_ hazards", lambda hazards: hazards + 1, "hazard"),
    ("survival tree", "fitted _hazards_ sizes", lambda sizes: sizes[1:], "leaf's events"),
    ("survival boosting", "fitted _log_baseline_", lambda logs: logs[1:], "baseline"),
    ("boosting", "fitted n_estimators_", 4, "n_estimators_"),
    ("boosting", "fitted n_trees_per_iteration_", 6, "n_trees_per_iteration_"),
    ("boosting", "fitted _ensemble_ columns", lambda columns: columns + 1, "column"),
    ("adaboost", "fitted _trees_", lambda blocks: blocks * 2, "member"),
    ("number adaboost", "fitted _ensemble_ offset", np.zeros(1), "offset"),
    ("bag", "fitted estimators_features_ 0", np.array([0]), "estimators_features_"),
]


@pytest.mark.parametrize(("name", "place", "value", "cause"), EDITS)
def test_an_edit_is_refused_without_much_memory(name, place, value, cause, path):
    document = parts_of(name, path)
    *keys, last = (int(key) if key.isdigit() else key for key in place.split())
    holder = document["model"]
    for key in keys:
        holder = holder[key]
    holder[last] = value(holder[last]) if callable(value) else value
    write_parts(path, document)
    tracemalloc.start()
    try:
        assert_refused(path, cause)
        assert tracemalloc.get_traced_memory()[1] < 10**7 and "this" not in sys.modules
    finally:
        tracemalloc.stop()


def test_leaves_cannot_all_use_one_long_list(path):
    document = parts_of("weighted forest", path)
    block = document["model"]["fitted"]["_ensemble_"]["trees"][0]
    block["first_share"][:] = 0
    block["share_is_last"][0] &= 0b1111
    write_parts(path, document)
    assert_refused(path, "first_share")


def test_compressed_members_are_not_inflated(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.json", " " * 10**6)
    assert_refused(path, "compressed")


def places(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder[:3]):
        yield holder, key
        if isinstance(value, dict | list):
            yield from places(value)


def mutated(value, rng, others):
    if isinstance(value, np.ndarray) and value.size and value.dtype.kind in "iuf":
        changed, at = value.copy(), rng.integers(value.size)
        match rng.integers(7):
            case 0:
                return np.resize(value, len(value) + rng.choice([-1, 1]))
            case 1 | 2:
                changed.flat[at] = rng.choice(value.ravel())
            case 3 | 4:
                changed.flat[at : at + 1] = value.flat[at : at + 1] + np.int8(rng.choice([-1, 1]))
            case 5:
                changed.reshape(-1).view("u1")[rng.integers(value.nbytes)] = rng.integers(256)
            case 6:
                return rng.permutation(value)
        return changed
    if type(value) is int and rng.random() < 0.7:
        return value + int(rng.choice([-1, 1]))
    oddities = [None, True, -1, 0, 2**64, 0.5, "", [], {}, "softmax", "median", "category"]
    holder, key = others[rng.integers(len(others))]
    return copy.deepcopy(holder[key]) if rng.random() < 0.5 else oddities[rng.integers(12)]


def uses(model, y):
    yield lambda: (model.predict if hasattr(model, "predict") else model.transform)(X_NEW)
    yield lambda: model.estimators_samples_
    yield lambda: (model.predict(X_NEW, [0, 0.5, 1]), model.predict_interval(X_NEW, 0.5))
    yield lambda: model.predict_survival_function(X_NEW)
    yield lambda: model.describe()
    yield lambda: model.apply(X_NEW)
    yield lambda: model.shap_values(X_NEW[:3])
    yield lambda: model.decision_path(X_NEW)
    yield lambda: model.feature_importances_
    yield lambda: model.prune(n_leaves=2).predict(X_NEW)
    yield lambda: [member.tree_.value for member in model.estimators_]
    yield lambda: [member.predict(X_NEW) for member in model.estimators_]
    yield lambda: list(model.staged_predict(X_NEW))
    yield lambda: model.oob_curve(X, y)
    yield lambda: model.oob_importances(X, y)
    yield lambda: model.proximity(X_NEW)
    yield lambda: fit(with_members(model, 6).set_params(warm_start=True), X, y).predict(X_NEW)


@pytest.mark.parametrize("name", MODELS)
def test_whatever_loads_can_be_used_without_a_crash(name, path):
    """The checksums are made right again, so only the checks of the content are in the way."""
    rng = np.random.default_rng([EFFORT, *name.encode()])  # similar models get different damage
    original, n_predicting = parts_of(name, path), 0
    for _ in range(20 * EFFORT):
        document = copy.deepcopy(original)
        spots = list(places(document["model"]["fitted"]))
        arrays = [spot for spot in spots if isinstance(spot[0][spot[1]], np.ndarray)]
        for _ in range(rng.choice([1, 1, 2])):
            choices = arrays if rng.random() < 0.7 else spots
            holder, key = choices[rng.integers(len(choices))]
            with np.errstate(all="ignore"):
                holder[key] = mutated(holder[key], rng, spots)
        write_parts(path, document)
        try:
            model = b.load(path)
        except ValueError as error:
            assert "is damaged" in str(error)
            continue
        if any(rows.draws.sum() > 10**6 for rows, _ in vars(model).get("_batches_", [])):
            continue  # max_samples allows this, but it is slow
        for number, use in enumerate(uses(model, Y[MODELS[name][1]])):
            with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
                use()
                n_predicting += number == 0
    assert 0 < n_predicting < 20 * EFFORT
