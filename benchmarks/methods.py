"""Time what is not a plain fit or prediction, beside its peers, and print a Markdown table.

python -m benchmarks.methods [name ...] [--only REGEX]
"""

import argparse
import re
import warnings
from dataclasses import replace
from functools import partial

import boskage

from .calls import action, write
from .cases import BOOST, BOOSTERS, INTELEX, SKLEARN, Case, trees
from .contenders import CONTENDERS, needs_codes
from .datasets import as_frame, as_numbers, as_polars, load
from .limits import LIMITS
from .report import print_row
from .timing import race

SCORES = "predict_proba predict_log_proba score "
PATHS = "apply decision_path feature_importances_ "
TREE = PATHS + "cost_complexity_pruning_path export_text export_graphviz "
STAGES = "staged_predict staged_predict_proba staged_decision_function "
FILES = "save load "
BOOSTED = partial(Case, parameters=BOOST, peers=BOOSTERS[:2], kind="GradientBoosting")
HIST = (*BOOSTERS[:2], "scikit-learn hist")
QUANTILES = partial(Case, "casp", peers=("quantile-forest",), kind="QuantileForest")

# A model, its methods, and the number of test rows if not all. "fit" is timed where it is listed.
METHODS = [
    (Case("letter", {}, SKLEARN, "DecisionTree"), SCORES + TREE + FILES + "to_onnx"),
    (Case("california", {}, SKLEARN, "DecisionTree", "pandas"), TREE),
    (Case("letter", trees(100)), SCORES),
    (Case("letter", trees(100), SKLEARN), PATHS + FILES + "estimators_samples_"),
    (Case("adult", trees(32), INTELEX, form="polars"), "predict_proba"),
    (Case("california", trees(32), SKLEARN, form="polars"), PATHS + FILES),
    (Case("sms_spam", trees(100), SKLEARN, "ExtraTrees", "sparse"), PATHS + "predict_proba"),
    (Case("satimage", trees(20), SKLEARN, "Bagging"), "predict_proba to_onnx"),
    *((Case(data, trees(16), SKLEARN), "shap_values", 20) for data in ("covertype", "casp")),
    *((Case(data, trees(16), SKLEARN), "oob_importances") for data in ("covertype", "casp")),
    (
        Case("adult", trees(50), SKLEARN, "AdaBoost", "pandas"),
        STAGES + "staged_score predict_proba decision_function feature_importances_",
    ),
    (Case("california", trees(50), SKLEARN, "AdaBoost"), "staged_predict staged_score"),
    (BOOSTED("satimage", peers=HIST), STAGES + "predict_proba decision_function"),
    (BOOSTED("adult", form="pandas"), FILES + "predict_proba apply feature_importances_"),
    (BOOSTED("california", peers=HIST), "staged_predict apply"),
    (BOOSTED("sms_spam", form="sparse"), "decision_function apply"),
    (BOOSTED("california"), "shap_values", 1000),
    (BOOSTED("satimage"), "shap_values", 200),
    (QUANTILES(trees(64), note="leaves of 1"), "fit quantiles"),
    (
        QUANTILES(trees(64, min_samples_leaf=20), note="leaves of 20"),
        "fit quantiles predict_interval",
    ),
]


def fitted(case, n_rows=None):
    """For each library, the fitted model and its data."""
    models = {}
    for library in ("boskage", *case.peers):
        split = load(case.data, case.form, needs_codes(library, case.form))
        if n_rows:
            split = replace(split, X_test=split.X_test[:n_rows])
        model = CONTENDERS[library](case.kind, split, case.parameters)
        model.fit(split.X, split.y)
        models[library] = model, split
    return models


def methods(only=""):
    for case, names, *n_rows in METHODS:
        suffix = "".join(f", {n:,} rows" for n in n_rows)
        works = {name: f"{name}: {case.name}{suffix}" for name in names.split()}
        works = {name: work for name, work in works.items() if re.search(only, work)}
        models = fitted(case, *n_rows) if works else {}
        for name, work in works.items():
            actions = {library: action(name, library, *pair) for library, pair in models.items()}
            ours = actions.pop("boskage")
            yield race(work, ours, {k: v for k, v in actions.items() if v}, seconds=0.3)


def one_row():
    from onnxruntime import InferenceSession
    from skl2onnx import to_onnx

    (ours, split), (theirs, _) = fitted(Case("casp", trees(16), SKLEARN)).values()
    session = InferenceSession(to_onnx(theirs, split.X[:1]).SerializeToString())
    named = boskage.RandomForestRegressor(16, random_state=0).fit(as_frame(split.X), split.y)

    def serve(model, rows):
        return [model.predict(row) for row in rows]

    rows = list(split.X_test[:1000, None])
    peer = {"ONNX Runtime, NumPy": lambda: [session.run(None, {"X": row}) for row in rows]}
    for form, model in (as_numbers, ours), (as_frame, named), (as_polars, named):
        library = type(form(rows[0])).__module__.split(".")[0]
        work = f"1,000 rows one by one, 16 trees, casp, {library}"
        yield race(work, partial(serve, model, list(map(form, rows))), peer)


def file_size():
    for data in ("covertype", "casp"):
        models = fitted(Case(data, trees(16), SKLEARN)).values()
        own, other = (write(model).stat().st_size / 1e6 for model, _ in models)
        work = f"file of 16 trees, {data}"
        yield work, f"{own:.1f} MB", f"scikit-learn's pickle: {other:.0f} MB", other / own


def main():
    measures = {measure.__name__: measure for measure in (*LIMITS, methods, one_row, file_size)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(measures))
    parser.add_argument("--only", default="", help="run the rows of `methods` that match this")
    options = parser.parse_args()
    measures["methods"] = partial(methods, options.only)
    warnings.filterwarnings("ignore", module="sklearn")  # or they would break up the table
    print("| work | boskage | beside | ratio |\n|---|--:|--:|--:|")
    for name in options.names or (["methods"] if options.only else measures):
        for *cells, ratio in measures[name]():
            print_row(*cells, f"{ratio:.2f}")


if __name__ == "__main__":
    main()
