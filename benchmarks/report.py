"""Markdown tables and a chart of the results of cases, each a dict of figures by library."""

from statistics import geometric_mean

BRIEF = (
    "| case | fit, s | fastest peer | ratio | predict, ms | fastest peer | ratio "
    "| score / peer's | fit memory, MB / peer's |\n|---|--:|---|--:|--:|---|--:|--:|--:|"
)
FULL = (
    "| case | library | fit, s | predict, ms | score | fit memory, MB |\n|---|---|--:|--:|--:|--:|"
)
FORMATS = {
    "fit": "{:.3g}".format,
    "predict": lambda seconds: f"{seconds * 1e3:,.{1 if seconds > 1e-3 else 3}f}",
    "score": "{:.4f}".format,
    "memory": "{:,.0f}".format,
}


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def fastest(results, figure):
    """The name of the fastest peer, or None without peers."""
    return min(results.keys() - {"boskage"}, key=lambda name: results[name][figure], default=None)


def lead(results, figure):
    """How many times as fast boskage is as the fastest peer."""
    return results[fastest(results, figure)][figure] / results["boskage"][figure]


def print_brief(case, results):
    """One line. The score and the memory beside ours are those of the fastest peer to fit."""
    shown = {name: {f: FORMATS[f](r[f]) for f in FORMATS} for name, r in results.items()}
    cells = [case]
    for figure in ("fit", "predict"):
        cells.append(shown["boskage"][figure])
        if peer := fastest(results, figure):
            cells += f"{peer} {shown[peer][figure]}", f"**{lead(results, figure):.2f}x**"
        else:
            cells += "", ""
    pair = [shown[name] for name in ("boskage", fastest(results, "fit")) if name]
    print_row(*cells, *(" / ".join(one[f] for one in pair) for f in ("score", "memory")))


def print_full(case, results):
    """A line for each library."""
    for name, result in results.items():
        cells = {figure: show(result[figure]) for figure, show in FORMATS.items()}
        if name == "boskage" and len(results) > 1:
            for figure in ("fit", "predict"):
                cells[figure] += f" (**{lead(results, figure):.1f}x**)"
        print_row(case * (name == "boskage"), name, *cells.values())


def print_means(rows):
    if contested := [results for results in rows.values() if len(results) > 1]:
        fit, predict = (geometric_mean(lead(r, f) for r in contested) for f in ("fit", "predict"))
        print(f"\nGeometric mean of the leads: fit {fit:.1f}x, predict {predict:.1f}x.")
    print(flush=True)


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
