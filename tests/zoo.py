"""One small fitted model of each kind, and ways to compare and to edit what is stored."""

import dataclasses
import functools
import io
import json
import zipfile

import numpy as np
from mixed import mixed_frame, targets
from sklearn.base import BaseEstimator, clone

import boskage as b

X, SIGNAL = mixed_frame(np.random.default_rng(0), 150)
X_NEW, _ = mixed_frame(np.random.default_rng(1), 60)
X_NEW.loc[::7, "colour"] = "unseen"
X_NEW.loc[::5, ["size", "day"]] = None
Y = {kind: y for kind, (_, y) in targets(SIGNAL).items()}
Y["words"] = np.array(["ash", "elm", "fir", "oak", "yew"])[Y["five classes"]]
Y["counts"] = SIGNAL.clip(0).round()
Y["times"] = np.rec.fromarrays([np.arange(150) % 3 > 0, Y["counts"]], names="event,time")

MODELS = {
    "tree": (b.DecisionTreeClassifier(), "words"),
    "leaf": (b.DecisionTreeClassifier(min_samples_split=999), "five classes"),
    "monotone tree": (b.DecisionTreeClassifier(monotonic_cst={"size": 1}), "two classes"),
    "median tree": (b.DecisionTreeRegressor(criterion="absolute_error"), "number"),
    "extra tree": (b.ExtraTreeClassifier(min_samples_leaf=4), "two labels"),
    "extra number tree": (b.ExtraTreeRegressor(ccp_alpha=0.01), "numbers"),
    "pruned tree": (b.DecisionTreeClassifierCV(cv=3), "words"),
    "pruned number tree": (b.DecisionTreeRegressorCV(cv=3), "number"),
    "forest": (b.RandomForestClassifier(4, oob_score=True, sampling="stratified"), "words"),
    "weighted forest": (b.RandomForestClassifier(4, class_weight="balanced"), "five classes"),
    "labels forest": (b.RandomForestClassifier(3, oob_score=True, max_depth=4), "two labels"),
    "number forest": (b.RandomForestRegressor(4, oob_score=True), "number"),
    "extra trees": (b.ExtraTreesClassifier(3, min_samples_leaf=3), "two classes"),
    "extra number trees": (b.ExtraTreesRegressor(3, max_samples=0.5), "numbers"),
    "quantiles": (b.QuantileForestRegressor(5, min_samples_leaf=2), "numbers"),
    "adaboost": (
        b.AdaBoostClassifier(b.DecisionTreeClassifier(max_depth=3), n_estimators=5),
        "words",
    ),
    "adaboost of two": (b.AdaBoostClassifier(n_estimators=5), "two classes"),
    "number adaboost": (b.AdaBoostRegressor(n_estimators=5), "number"),
    "boosting": (b.GradientBoostingClassifier(n_estimators=3, subsample=0.7), "words"),
    "boosting of two": (
        b.GradientBoostingClassifier(n_estimators=4, n_iter_no_change=2),
        "two classes",
    ),
    "number boosting": (b.GradientBoostingRegressor(n_estimators=4, loss="huber"), "number"),
    "count boosting": (b.GradientBoostingRegressor(n_estimators=4, loss="poisson"), "counts"),
    "binned boosting": (b.HistGradientBoostingClassifier(max_iter=3, early_stopping=True), "words"),
    "binned number boosting": (b.HistGradientBoostingRegressor(max_iter=4), "number"),
    "vector boosting": (
        b.GradientBoostingClassifier(n_estimators=4, multi_strategy="multi_output_tree"),
        "words",
    ),
    "auto": (b.AutoClassifier("fast"), "words"),
    "number auto": (b.AutoRegressor("fast"), "number"),
    "ranker": (b.GradientBoostingRanker(n_estimators=4), "counts"),
    "survival tree": (b.SurvivalTree(), "times"),
    "survival forest": (b.RandomSurvivalForest(3, oob_score=True), "times"),
    "survival boosting": (b.GradientBoostingSurvivalAnalysis(n_estimators=4), "times"),
    "isolation": (b.IsolationForest(n_estimators=4, max_features=0.7, contamination=0.2), "number"),
    "embedding": (b.RandomTreesEmbedding(3, sparse_output=False), "number"),
    "bag": (b.BaggingClassifier(b.ExtraTreeClassifier(), 4, max_features=0.6), "words"),
    "number bag": (b.BaggingRegressor(n_estimators=3, bootstrap_features=True), "number"),
}


def fit(model, X, y):
    """A ranker also needs queries."""
    if isinstance(model, b.GradientBoostingRanker):
        return model.fit(X, y, groups=np.arange(len(X)) // 10)
    return model.fit(X, y)


def with_members(model, count):
    name = "max_iter" if "max_iter" in model.get_params() else "n_estimators"
    return model.set_params(**{name: count})


@functools.cache
def fitted(name):
    model, target = MODELS[name]
    return fit(clone(model).set_params(random_state=0), X, Y[target])


def answers(model, X=X_NEW):
    """All that a model says about some rows."""
    methods = ["predict", "predict_proba", "decision_function", "apply", "transform"]
    methods += ["shap_values"] * hasattr(model, "expected_value_")
    found = {name: getattr(model, name)(X) for name in methods if hasattr(model, name)}
    if isinstance(model, b.QuantileForestRegressor):
        found["quantiles"] = model.predict(X, [0.1, 0.5])
    if hasattr(model, "predict_interval"):
        found["interval"] = model.predict_interval(X, 0.8)
    if hasattr(model, "predict_survival_function"):
        found["survival"] = model.predict_survival_function(X, return_array=True)
    return found


def assert_same(a, b):
    """Equal in type and to the bit, all the way down."""
    assert type(a) is type(b)
    if isinstance(a, BaseEstimator):
        a, b = ({k: v for k, v in vars(m).items() if k != "estimators_"} for m in (a, b))
    elif dataclasses.is_dataclass(a):
        a, b = ([getattr(x, field.name) for field in dataclasses.fields(x)] for x in (a, b))
    if isinstance(a, np.ndarray) and a.dtype != object:
        assert (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())
    elif isinstance(a, dict):
        assert a.keys() == b.keys()
        assert_same(list(a.values()), [b[key] for key in a])
    elif isinstance(a, list | tuple | np.ndarray):
        for pair in zip(a, b, strict=True):
            assert_same(*pair)
    else:
        assert a == b or (a != a and b != b)


def read_parts(path):
    """A file's document, with its arrays in place, as any reader of zip, JSON and .npy sees it."""
    with np.load(path, allow_pickle=False) as archive:
        return json.loads(
            archive["model.json"],
            object_hook=lambda item: archive[item["$array"]] if "$array" in item else item,
        )


def write_parts(path, document):
    """The reverse, with valid checksums. Bytes are written as the content of an array's member."""
    with zipfile.ZipFile(path, "w") as archive:

        def add(array):
            name, data = str(len(archive.namelist())), io.BytesIO()
            data.write(array) if isinstance(array, bytes) else np.save(data, array)
            archive.writestr(f"{name}.npy", data.getvalue())
            return {"$array": name}

        archive.writestr("model.json", json.dumps(document, default=add))
