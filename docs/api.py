"""Write api.md from the docstrings: python docs/api.py"""

import dataclasses
import inspect
import re
from collections import defaultdict
from pathlib import Path

import boskage
from boskage._estimator.parameters import glossary_of

ESTIMATORS = [kind for name in boskage.__all__ if inspect.isclass(kind := getattr(boskage, name))]
FUNCTIONS = {
    **{name: getattr(boskage, name) for name in ("export_text", "export_graphviz", "plot_tree")},
    **{name: getattr(boskage, name) for name in ("load", "report", "to_onnx")},
    **{name: getattr(boskage, name) for name in boskage.bridges.__all__},
    **{f"plot.{name}": getattr(boskage.plot, name) for name in boskage.plot.__all__},
    **{f"dask.{name}": getattr(boskage.dask, name) for name in boskage.dask.__all__},
}


def markdown(doc, without=()):
    """A numpydoc docstring, with the entries of each section as a list."""
    summary, *sections = re.split(r"^(\w+)\n-{3,}\n", inspect.cleandoc(doc), flags=re.MULTILINE)
    parts = [summary.strip()]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title not in (*without, "Examples"):
            entries = re.findall(r"^(\S.*)((?:\n .*)*)", body, flags=re.MULTILINE)
            lines = [f"- `{head}` {' '.join(text.split())}".rstrip() for head, text in entries]
            parts += [f"{title}:", "\n".join(lines)]
    return "\n\n".join(parts)


def call(name, function):
    given = inspect.signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return f"{name}{inspect.Signature(plain)}"


def owners(kinds):
    return "all" if len(kinds) == len(ESTIMATORS) else ", ".join(kind.__name__ for kind in kinds)


def estimators():
    for kind in ESTIMATORS:
        yield f"### {kind.__name__}\n\n`{call(kind.__name__, kind)}`"
        yield markdown(kind.__doc__, without=["Parameters"])


def parameters():
    users = defaultdict(lambda: defaultdict(list))
    for kind in ESTIMATORS:
        for field in dataclasses.fields(kind):
            entry = glossary_of(kind)[field.name]
            users[field.name][f"{entry.wording} | {entry.meaning}"].append(kind)
    rows = [
        f"| `{name}` | {text}{f' In {owners(kinds)}.' * (len(users[name]) > 1)} |"
        for name in sorted(users)
        for text, kinds in users[name].items()
    ]
    yield "\n".join(["| name | is | means |", "|---|---|---|", *rows])


def methods():
    users = defaultdict(list)
    for kind in ESTIMATORS:
        for name, member in inspect.getmembers_static(kind):
            function = getattr(member, "fget", None) or getattr(member, "func", None)
            function = function or getattr(member, "fn", member)
            ours = str(getattr(function, "__module__", "")).startswith("boskage")
            if ours and inspect.isfunction(function) and not name.startswith("_"):
                heading = name if name.endswith("_") else call(name, function)
                users[heading, function.__doc__].append(kind)
    for (heading, doc), kinds in sorted(users.items()):
        yield f"### `{heading}`\n\n{markdown(doc)}\n\nIn {owners(kinds)}."


def functions():
    for name, function in FUNCTIONS.items():
        yield f"### {name}\n\n`{call(f'boskage.{name}', function)}`\n\n{markdown(function.__doc__)}"


def reference():
    parts = ["# Reference", "Written from the docstrings by `python docs/api.py`."]
    for section in (estimators, parameters, methods, functions):
        parts += [f"## {section.__name__.capitalize()}", *section()]
    parts += ["## tree_", markdown(boskage.tree.Tree.__doc__)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(reference(), encoding="utf-8")
