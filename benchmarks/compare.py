"""Time boskage beside other libraries, each in a process of its own, and print Markdown tables.

python -m benchmarks.compare [suite ... | all] [options]
"""

import argparse
import multiprocessing
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from functools import cache, partial

import numpy as np
from sklearn.metrics import d2_pinball_score, log_loss, roc_auc_score, root_mean_squared_error

from . import report
from .cases import SUITES
from .contenders import CONTENDERS, needs_codes
from .datasets import load
from .timing import best_time, peak_megabytes, timed

# What every contender imports is imported once, by the process from which they are all forked.
SHARED = ["pandas", "sklearn.datasets", "sklearn.ensemble"]


def score(case, model, split, predicted):
    """R² or accuracy, but for the cases in which those cannot tell a good model from a bad one."""
    if "max_bins" in case.parameters:
        if split.is_regression:
            return root_mean_squared_error(split.y_test, predicted)
        return log_loss(split.y_test, model.predict_proba(split.X_test))
    if case.parameters.get("loss") == "quantile":
        return d2_pinball_score(split.y_test, predicted, alpha=case.parameters["alpha"])
    if not split.is_regression and np.mean(split.y > 0) < 0.05:
        return roc_auc_score(split.y_test, model.predict_proba(split.X_test)[:, 1])
    return split.score(predicted)


def measure(case, contender, split):
    split = deepcopy(split)  # unpickled arrays lack the alignment and huge pages of ordinary ones
    model = CONTENDERS[contender](case.kind, split, case.parameters)
    weights = {"sample_weight": np.random.default_rng(0).lognormal(size=len(split.y))}
    fit = partial(model.fit, split.X, split.y, **(weights if case.weighted else {}))
    memory, (first, _) = peak_megabytes(partial(timed, fit))
    figures = {"memory": memory, "fit": best_time(fit, first=first)}
    predict = partial(model.predict, split.X_test)
    first, predicted = timed(predict)
    figures["predict"] = best_time(predict, seconds=0.3, first=first)
    return figures | {"score": float(score(case, model, split, predicted))}


def measure_and_tidy(*task):
    """A forked process runs no exit handlers, so joblib's workers would idle on for minutes."""
    os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"  # which removes their folders
    try:
        return measure(*task)
    finally:
        for worker in multiprocessing.active_children():
            worker.terminate()


def measure_apart(case, contenders):
    """The figures of each contender that can do the case."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(SHARED)
    data, results = cache(partial(load, case.data, case.form)), {}
    for name in contenders:
        try:
            with ProcessPoolExecutor(1, context) as process:
                split = data(coded=needs_codes(name, case.form))
                results[name] = process.submit(measure_and_tidy, case, name, split).result()
        except Exception as error:
            print(f"{case.name}: {name} skipped: {error!r:.200}", file=sys.stderr)
            if name == "boskage":
                break
    return results


def run(suite, options):
    cases = [case for case in SUITES[suite] if re.search(options.only, case.name)]
    if cases:
        print(f"### {suite}\n\n{report.FULL if options.full else report.BRIEF}", flush=True)
    rows = {}
    for case in cases:
        peers = [peer for peer in case.peers if re.search(options.peers, peer)]
        if results := measure_apart(case, ["boskage", *(() if options.alone else peers)]):
            rows[case.name] = results
            (report.print_full if options.full else report.print_brief)(case.name, results)
    # A mean over different estimators would describe none of them.
    if len({case.kind for case in cases}) == 1:
        report.print_means(rows)
    elif cases:
        print(flush=True)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["forests"], help=", ".join([*SUITES, "all"]))
    parser.add_argument("--only", default="", help="run the cases whose names match this pattern")
    parser.add_argument("--peers", default="", help="run the peers whose names match this pattern")
    parser.add_argument("--alone", action="store_true", help="skip the peers")
    parser.add_argument("--full", action="store_true", help="print a line for each library")
    parser.add_argument("--chart", help="draw the first suite's leads in this file")
    options = parser.parse_args()
    for index, suite in enumerate(SUITES if "all" in options.suites else options.suites):
        rows = run(suite, options)
        if options.chart and index == 0:
            report.draw_chart(rows, options.chart)


if __name__ == "__main__":
    main()
