"""Compare default settings on real tables: test loss and CPU time, as ratios to CatBoost's.

python -m benchmarks.accuracy [contender ...] [options]
"""

import argparse
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd

from .suite import CONFIRMATION, DEVELOPMENT, Holdout, measure

EFFORTS = "fast", "normal", "best"
PEERS = "CatBoost", "ChimeraBoost", "LightGBM"


def results(contenders, tables, n_splits, folder):
    """Measure whatever `folder` does not hold yet."""
    folder.mkdir(parents=True, exist_ok=True)
    compiled = False
    for seed in range(n_splits):
        for table in tables:
            for name in contenders:
                path = folder / f"{name}-{Path(table).name}-{seed}.json"
                if not path.exists():
                    if name == "ChimeraBoost" and not compiled:
                        compile_chimeraboost()
                        compiled = True
                    path.write_text(json.dumps(measure(name, Holdout.of(table, seed))))
                key = {"contender": name, "table": table, "seed": seed}
                yield key | json.loads(path.read_text())


def compile_chimeraboost():
    """Its first fit of each kind compiles kernels, which is not to be timed."""
    for table in "ames", "adult", "suite/student_dropout":
        data = Holdout.of(table, 0)
        data.X, data.y = data.X[:2500], data.y[:2500]
        measure("ChimeraBoost", data)


def ratios(frame, figure):
    """By table and contender, as a geometric mean over the splits."""
    logs = np.log(frame.pivot(index=["table", "seed"], columns="contender", values=figure))
    return np.exp(logs.sub(logs["CatBoost"], axis=0).groupby("table").mean())


def summary(frame):
    loss, seconds = ratios(frame, "loss"), ratios(frame, "seconds")
    total = frame.groupby("contender")["seconds"].sum()
    columns = {
        "loss": np.exp(np.log(loss).mean()),
        "development": np.exp(np.log(loss[loss.index.isin(DEVELOPMENT)]).mean()),
        "confirmation": np.exp(np.log(loss[loss.index.isin(CONFIRMATION)]).mean()),
        "tables won": (loss < 1).sum(),
        "worst": loss.max(),
        "time": np.exp(np.log(seconds).mean()),
        "total time": total / total["CatBoost"],
    }
    return pd.DataFrame(columns)


def draw(figures, path):
    import matplotlib.pyplot as plt
    from matplotlib.ticker import FuncFormatter

    figure, axes = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
    ours = figures.loc[[name for name in EFFORTS if name in figures.index]]
    peers = figures.drop(ours.index)
    axes.plot(ours["time"], ours["loss"], "o-", color="#1b7f5c")
    axes.plot(peers["time"], peers["loss"], "s", color="#666666")
    for name, row in figures.iterrows():
        label, colour = (f"boskage, {name}", "#1b7f5c") if name in EFFORTS else (name, "#444444")
        place = {"xytext": (6, 5), "textcoords": "offset points"}
        axes.annotate(label, (row["time"], row["loss"]), color=colour, **place)
    axes.set(xscale="log", xlabel="CPU time over CatBoost's", ylabel="Test loss over CatBoost's")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.margins(0.18, 0.12)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contenders", nargs="*", help=f"of {(*EFFORTS, *PEERS)}; by default all")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--only", default="", help="a regular expression for the tables")
    parser.add_argument("--results", type=Path, default=Path("build/accuracy"), help="kept here")
    parser.add_argument("--picture", type=Path, help="where to draw loss against time")
    options = parser.parse_args()
    contenders = dict.fromkeys(["CatBoost", *(options.contenders or (*EFFORTS, *PEERS))])
    tables = [table for table in DEVELOPMENT + CONFIRMATION if re.search(options.only, table)]
    frame = pd.DataFrame(results(contenders, tables, options.splits, options.results))
    by_table = {"loss": ratios(frame, "loss"), "time": ratios(frame, "seconds")}
    print(pd.concat(by_table, axis=1).drop(columns="CatBoost", level=1).round(3).to_string())
    print(summary(frame).round(3).to_string())
    if options.picture:
        draw(summary(frame), options.picture)


if __name__ == "__main__":
    main()
