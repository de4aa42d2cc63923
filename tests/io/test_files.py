import datetime as dt
import enum
import gzip
import io
import os
import pickle
import sys
import uuid
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from processes import run_forked
from samples import public
from scipy import sparse
from sklearn import ensemble
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold, RepeatedKFold
from zoo import MODELS, SIGNAL, X, Y, answers, assert_same, fit, fitted, with_members

import boskage as b
from boskage._io import trees
from boskage._loading import ESTIMATORS

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses rlimits, modes and links")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.boskage"


@pytest.fixture
def reopen(path):
    def reopen(model):
        model.save(path)
        return b.load(path)

    return reopen


def test_every_estimator_is_covered():
    exported = {getattr(b, name) for name in b.__all__}
    exported = {kind for kind in exported if hasattr(kind, "save")}
    kinds = {type(model) for model, _ in MODELS.values()}
    kinds |= {b.imported.ImportedClassifier, b.imported.ImportedRegressor}  # in tests/bridges
    assert exported <= set(ESTIMATORS.values()) == kinds


@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_model_is_identical(name, path, reopen):
    model = fitted(name)
    expected = answers(model)
    getattr(model, "estimators_", None)  # what is cached is not stored
    loaded = reopen(model)
    assert_same(loaded, model)
    assert_same(answers(loaded), expected)
    first = path.read_bytes()
    loaded.save(path)
    assert path.read_bytes() == first


@pytest.mark.parametrize(
    "name", [name for name in MODELS if hasattr(MODELS[name][0], "warm_start")]
)
@pytest.mark.parametrize("seeded", [int, np.random.RandomState, np.random.default_rng])
@pytest.mark.filterwarnings("ignore:The warm start kept no new round")
def test_a_warm_start_goes_on_as_it_would_have(name, seeded, reopen):
    model, target = MODELS[name]
    model = fit(clone(model).set_params(warm_start=True, random_state=seeded(3)), X, Y[target])
    pair = model, reopen(model)
    for each in pair:
        fit(with_members(each, 9), X, Y[target]).set_params(random_state=None)
    assert_same(*pair)


def test_out_of_bag_rows_are_redrawn_after_loading(reopen):
    weights = np.arange(len(X)) % 4 / 3
    model = b.RandomForestRegressor(5).fit(X, SIGNAL, weights, groups=np.arange(len(X)) // 3)
    loaded = reopen(model)
    assert_same(loaded.estimators_samples_, model.estimators_samples_)
    assert_same(loaded.oob_importances(X, SIGNAL), model.oob_importances(X, SIGNAL))


def test_trees_are_spread_over_blocks(reopen, monkeypatch):
    monkeypatch.setattr(trees, "_NODES_IN_A_BLOCK", 150)
    model = b.RandomForestClassifier(9).fit(X, Y["words"])
    assert 1 < len(trees.pack_trees(model._ensemble_.trees)) < 9
    assert_same(reopen(model), model)


def test_adaboost_keeps_one_copy_of_its_regression_trees(reopen):
    loaded = reopen(fitted("number adaboost"))
    assert loaded._trees_ is loaded._ensemble_.trees


def test_members_and_pruned_trees(reopen):
    for tree in fitted("bag")[1], fitted("forest")[0], fitted("tree").prune(n_leaves=4):
        assert_same(reopen(tree), tree)


def test_deep_trees_sparse_tables_and_extreme_numbers(reopen):
    x = np.arange(3000.0)[:, None]
    extremes = np.array([[-np.inf], [-1e308], [-0.0], [5e-324], [1e39], [np.inf], [np.nan]])
    for model in (
        b.DecisionTreeClassifier().fit(x, x[:, 0] % 2),
        b.RandomForestRegressor(2).fit(sparse.eye_array(99, 70_000), np.arange(99)),
        b.DecisionTreeRegressor().fit(extremes, [-0.0, 1e99, 1e-99, 3, 4, 5, 6]),
        b.DecisionTreeRegressor().fit([[1], [2]], [1, 2], [2.0**31, 2.0**31]),
        b.DecisionTreeRegressor().fit(np.array([[2**63 + 1], [2**63 + 2]], "u8"), [1, 2]),
    ):
        assert_same(reopen(model), model)


DAYS = pd.date_range("2020-03-28", periods=3)
LABELS = {
    "text": ["", '$tuple"\0', "\N{EVERGREEN TREE}\ud800"],
    "bytes": [b"\xff", b"a", b""],
    "mixed": [1, "1", (1, ("a", None))],
    "numbers": [True, 2**70, float("inf")],
    "numpy": [np.float32(0.1), np.uint64(2**63), "a"],
    "numpy times": [np.datetime64("2020-01-01"), np.timedelta64(3, "ns"), "a"],
    "decimals": [Decimal("1.10"), Decimal("2"), "a"],
    "uuids": [uuid.UUID(int=n) for n in range(3)],
    "times": [dt.date(2020, 1, 1), dt.time(1, 2), dt.timedelta(-1, 2, 3)],
    "datetimes": [dt.datetime(2020, 1, 1, tzinfo=dt.UTC), dt.datetime(1, 2, 3), "a"],
    "timestamps": [*DAYS[1:].tz_localize("Europe/Paris") + pd.Timedelta(1, "ns"), pd.Timedelta(7)],
    "periods": list(DAYS.to_period("D")),
    "intervals": list(pd.cut([0.0, 1.0], 3).categories),
    "intervals of days": [*pd.IntervalIndex.from_breaks(DAYS), "a"],
}


@pytest.mark.parametrize("kind", LABELS)
def test_any_label_as_a_level_a_name_and_a_class(kind, reopen):
    labels = np.fromiter(LABELS[kind], object)
    frame = pd.DataFrame({n: pd.Series(labels, dtype=object) for n in range(3)})
    frame.columns = pd.Index(labels, dtype=object, tupleize_cols=False)
    y = np.array(["a", "b", "c"]) if kind == "numbers" else labels
    model = b.DecisionTreeClassifier(categorical_features=[True] * 3).fit(frame, y)
    loaded = reopen(model)
    assert_same(loaded, model)
    assert loaded.predict(frame).tolist() == y.tolist()


@pytest.mark.parametrize("dtype", ["?", "i1", "f2", ">i4", "U3", "S2", "M8[D]", "m8[15s]"])
def test_classes_keep_their_type(dtype, reopen):
    y = np.array([0, 1]).astype(dtype)
    predicted = reopen(b.DecisionTreeClassifier().fit([[0], [1]], y)).predict([[0], [1]])
    assert predicted.dtype == y.dtype.newbyteorder("=") and (predicted == y).all()


def test_polars_columns(reopen):
    frame = pl.DataFrame(
        {
            "grade": pl.Series(["lo", "hi", None] * 9, dtype=pl.Enum(["lo", "mid", "hi"])),
            "at": pl.Series(range(27)).cast(pl.Datetime("ns", "Asia/Tokyo")),
            "nothing": pl.Series([None] * 27, dtype=pl.Float32),
        }
    )
    model = b.RandomForestRegressor(3).fit(frame, np.arange(27) % 6)
    assert_same(answers(reopen(model), frame), answers(model, frame))


@pytest.mark.parametrize(
    "model",
    [
        b.DecisionTreeClassifier(categorical_features=X.columns[1:2], max_depth=np.int64(3)),
        b.DecisionTreeClassifier(categorical_features=X.dtypes == "category"),
        b.DecisionTreeClassifier(categorical_features={"age"}, class_weight=Counter({True: 3})),
        b.DecisionTreeClassifier(monotonic_cst=pd.Series({"age": -1}), ccp_alpha=np.inf),
        b.DecisionTreeClassifierCV(cv=KFold(3, shuffle=True, random_state=1)),
        b.DecisionTreeClassifierCV(cv=[(np.arange(99), np.arange(99, 150))]),
        b.RandomForestClassifier(9, oob_score=balanced_accuracy_score),
        b.BaggingClassifier(b.ExtraTreeClassifier, 2),
        b.BaggingClassifier("boskage.tree.ExtraTreeClassifier", 2),
        b.BaggingClassifier(b.DecisionTreeClassifier(max_depth=2).fit(X, Y["words"]), 2),
    ],
)
def test_parameters_keep_their_meaning(model, reopen):
    model.set_params(random_state=0).fit(X, Y["two classes"])
    refitted = clone(reopen(model)).fit(X, Y["two classes"])
    assert_same(refitted._ensemble_, model._ensemble_)
    assert getattr(refitted, "oob_score_", 0) == getattr(model, "oob_score_", 0)


@pytest.mark.parametrize("bits", ["MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"])
@pytest.mark.parametrize("kind", [np.random.Generator, np.random.RandomState])
def test_random_generators_keep_their_place(kind, bits, reopen):
    source = kind(getattr(np.random, bits)(0))
    source.normal()
    loaded = reopen(b.ExtraTreeRegressor(random_state=source).fit(X, SIGNAL)).random_state
    assert type(loaded) is kind and (loaded.normal(size=3) == source.normal(size=3)).all()


class Colour(enum.StrEnum):
    RED = "red"


class Mine(b.DecisionTreeRegressor):
    pass


@pytest.mark.parametrize(
    ("model", "table", "cause"),
    [
        (b.BaggingRegressor(Ridge()), [[1], [2]], "members are not"),
        (b.BaggingRegressor("boskage.forest.DecisionTreeRegressor"), [[1], [2]], "members are"),
        (b.AdaBoostClassifier(ensemble.ExtraTreesClassifier(1)), [[1], [2]], "members are not"),
        (Mine(), [[1], [2]], "Mine: it is not"),
        (b.RandomForestRegressor(oob_score=lambda *_: 0), [[1], [2]], "oob_score holds <function"),
        (b.DecisionTreeRegressorCV(cv=RepeatedKFold(n_splits=2)), [[1], [2]], "cv holds Repeated"),
        (b.DecisionTreeRegressor(), np.array([[Colour.RED]] * 2, object), "X holds <Colour.RED"),
    ],
)
def test_what_a_file_cannot_hold_is_named(model, table, cause, path):
    model.fit(table, [1, 2])
    with pytest.raises(TypeError, match=f"{cause}.*pickle"):
        model.save(path)
    assert not os.listdir(path.parent)


def test_bad_paths_and_unfitted_models(path):
    with pytest.raises(NotFittedError):
        b.DecisionTreeClassifier().save(path)
    with pytest.raises(FileNotFoundError):
        b.load(path)
    with pytest.raises(FileNotFoundError, match=r"model\.boskage.*no such directory"):
        fitted("tree").save(path / "deeper")
    with pytest.raises(ValueError, match="not a regular file"):
        fitted("tree").save(path.parent)


@linux_only
@pytest.mark.parametrize("action", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "killed"])
def test_a_failed_save_leaves_the_old_file(action, path):
    fitted("tree").save(path)
    before = path.read_bytes()
    script = f"""if True:
        import resource, signal, sys, boskage, numpy as np
        sys.dont_write_bytecode = True
        model = boskage.RandomForestRegressor(9).fit(np.arange(999)[:, None], np.arange(999))
        signal.signal(signal.SIGXFSZ, signal.{action})
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
        model.save({str(path)!r})
    """
    done = run_forked(script)
    assert path.read_bytes() == before
    if action == "SIG_IGN":
        assert "OSError" in done.stderr and os.listdir(path.parent) == [path.name]
    else:
        assert done.returncode < 0 and len(os.listdir(path.parent)) == 2


@linux_only
def test_saving_keeps_links_and_permissions(path):
    path.touch(0o640)
    link = path.with_name("latest")
    link.symlink_to(path.name)
    fitted("tree").save(str(link))
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640
    assert_same(b.load(path), fitted("tree"))


@pytest.mark.parametrize(
    ("data", "kind"), [("covertype", "RandomForestClassifier"), ("casp", "RandomForestRegressor")]
)
def test_a_third_of_the_size_of_scikit_learns_pickle(data, kind, path):
    table, y = public(data)
    getattr(b, kind)(2, random_state=0).fit(table, y).save(path)
    theirs = getattr(ensemble, kind)(2, random_state=0).fit(table, y)
    assert path.stat().st_size <= len(pickle.dumps(theirs)) / 3


def test_size_does_not_grow_with_the_classes(path, reopen):
    rng = np.random.default_rng(0)
    model = b.RandomForestClassifier(3).fit(rng.random((5000, 3)), rng.integers(100, size=5000))
    loaded = reopen(model)._ensemble_.trees
    n_nodes = sum(tree.node_count for tree in loaded)
    in_memory = sum(getattr(part, "nbytes", 0) for tree in loaded for part in vars(tree).values())
    assert path.stat().st_size < 15 * n_nodes and in_memory < 40 * n_nodes


def test_file_objects(tmp_path):
    model, buffer = b.DecisionTreeRegressor().fit([[0], [1]], [3, 4]), io.BytesIO()
    model.save(tmp_path / "plain")
    buffer.write(b"head")
    model.save(buffer)
    assert buffer.getvalue()[4:] == (tmp_path / "plain").read_bytes()
    buffer.seek(4)
    assert b.load(buffer).predict([[1]]) == 4
    with pytest.raises(ValueError, match="The file is damaged"):
        b.load(buffer)
    with gzip.open(tmp_path / "packed", "wb") as file:
        model.save(file)
    with gzip.open(tmp_path / "packed") as file:
        assert b.load(file).predict([[1]]) == 4
    for method in model.save, b.load:
        for wrong in io.StringIO(), None:
            with pytest.raises(TypeError, match="binary mode"):
                method(wrong)
