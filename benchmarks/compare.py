"""Time boskage beside other libraries, each in a process of its own, and print Markdown tables.

python -m benchmarks.compare [suite ...] [--only TEXT] [--alone] [--chart FILE]
"""

import argparse
import ctypes
import json
import pkgutil
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from .cases import SUITES
from .contenders import CONTENDERS
from .datasets import load


def best_time(action, seconds=2.0, most=20):
    """The best of as many runs as start within `seconds`."""
    times = []
    while sum(times) < seconds and len(times) < most:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(action):
    """How far the resident memory rises above its level before the action. Linux only."""

    def read(field):
        return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3

    ctypes.CDLL(None).malloc_trim(0)  # or what loading the data freed would hide the growth
    Path("/proc/self/clear_refs").write_text("5")
    before = read("VmRSS")
    result = action()
    return read("VmHWM") - before, result


def measure(case, contender):
    split = load(case.data, case.form)
    parameters = dict(case.parameters)
    if contender != "boskage" and "estimator" in parameters:
        parameters["estimator"] = pkgutil.resolve_name(parameters["estimator"])()
    model = CONTENDERS[contender](case.kind, split, parameters)
    weights = [np.random.default_rng(0).lognormal(size=len(split.y))] * case.weighted

    def fit():
        model.fit(split.X, split.y, *weights)

    memory, seconds = peak_megabytes(lambda: best_time(fit, most=1))
    return {
        "fit": min(seconds, best_time(fit)) if seconds < 4 else seconds,
        "predict": best_time(lambda: model.predict(split.X_test), seconds=1),
        "score": float(split.score(model.predict(split.X_test))),
        "memory": memory,
    }


def measure_apart(suite, index, contender):
    command = [sys.executable, "-m", __spec__.name, "--one", suite, str(index), contender]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 0:
        return json.loads(done.stdout.splitlines()[-1])
    cause = done.stderr.strip().splitlines()[-1:] or [f"exit status {done.returncode}"]
    print(f"{SUITES[suite][index].name}: {contender} skipped: {cause[0]}", file=sys.stderr)
    return None


def lead(results, figure):
    """How many times faster boskage is than the fastest peer, or None without peers."""
    others = [result[figure] for name, result in results.items() if name != "boskage"]
    return min(others) / results["boskage"][figure] if others else None


def print_table(rows):
    print("| case | library | fit, s | predict, ms | score | fit memory, MB |")
    print("|---|---|--:|--:|--:|--:|")
    for case, results in rows.items():
        for name, result in results.items():
            fit, predict = f"{result['fit']:.3g}", f"{result['predict'] * 1e3:,.1f}"
            if name == "boskage" and len(results) > 1:
                fit += f" (**{lead(results, 'fit'):.1f}x**)"
                predict += f" (**{lead(results, 'predict'):.1f}x**)"
            cells = case * (name == "boskage"), name, fit, predict, f"{result['score']:.4f}"
            print("|", " | ".join(cells), f"| {result['memory']:,.0f} |")
    if contested := [results for results in rows.values() if len(results) > 1]:
        fit, predict = (geometric_mean(lead(r, f) for r in contested) for f in ("fit", "predict"))
        print(
            f"\nGeometric mean of the leads: fit {fit:.1f}x, predict {predict:.1f}x.\n", flush=True
        )


def draw_chart(rows, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
    for ax, name, colour in zip(axes, ("fit", "predict"), ("#0072B2", "#009E73"), strict=True):
        bars = ax.barh(list(rows), [lead(results, name) for results in rows.values()], color=colour)
        ax.bar_label(bars, fmt="%.1fx", padding=3)
        ax.axvline(1, color="black", linewidth=1)
        ax.set_title(f"{name}: times as fast as the fastest peer", loc="left")
        ax.margins(x=0.12)
        ax.spines[["top", "right"]].set_visible(False)
    axes[0].invert_yaxis()
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["forests"], help=", ".join(SUITES))
    parser.add_argument("--only", default="", help="run the cases whose names contain this")
    parser.add_argument("--alone", action="store_true", help="skip the peers")
    parser.add_argument("--chart", help="draw the first suite's leads in this file")
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        suite, index, contender = options.one
        print(json.dumps(measure(SUITES[suite][int(index)], contender)))
        return
    for suite in options.suites:
        rows = {}
        for index, case in enumerate(SUITES[suite]):
            if options.only in case.name and (ours := measure_apart(suite, index, "boskage")):
                peers = () if options.alone else case.peers
                theirs = {peer: measure_apart(suite, index, peer) for peer in peers}
                rows[case.name] = {"boskage": ours} | {k: v for k, v in theirs.items() if v}
        print(f"### {suite}\n")
        print_table(rows)
        if options.chart and suite == options.suites[0]:
            draw_chart(rows, options.chart)


if __name__ == "__main__":
    main()
