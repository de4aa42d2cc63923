"""Check that the kernels' imports and cimports go down the layers listed in pyproject.toml.

import-linter does this for Python, but cannot read Cython.
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ["boskage", "_kernels"]

_FROM = re.compile(r"^[ \t]*from[ \t]+(\.*)([\w.]*)[ \t]+c?import[ \t]+(\([^)]*\)|.*)", re.M)
_PLAIN = re.compile(r"^[ \t]*c?import[ \t]+(.*)", re.M)


def _names(listed: str) -> list[str]:
    items = re.sub(r"#.*|[()]", "", listed).split(",")
    return [item.split()[0] for item in items if item.strip()]


def imports(source: str, package: list[str]) -> Iterator[tuple[int, list[str]]]:
    """The line and the absolute dotted path of each name that a module in `package` imports."""
    for match in (*_FROM.finditer(source), *_PLAIN.finditer(source)):
        dots, module, listed = match.groups() if match.re is _FROM else ("", "", match[1])
        start = package[: len(package) - len(dots) + 1] if dots else []
        for name in _names(listed):
            path = [*start, *f"{module}.{name}".strip(".").split(".")]
            yield source.count("\n", 0, match.start()) + 1, path


def violations(kernels: Path, layers: list[str], exceptions: dict[str, str]) -> list[str]:
    """`layers` is top down, and the folders in one of them may not import each other.

    `exceptions` gives, for a file, one folder that it may import all the same.
    """
    depths = {name.strip(): n for n, layer in enumerate(layers) for name in layer.split("|")}
    found = set()
    for file in kernels.rglob("*.p[xy][dxi]"):
        folders = list(file.relative_to(kernels).parts[:-1])
        own, place = folders[0] if folders else file.name, file.relative_to(kernels).as_posix()
        if own not in depths:
            found.add(f"{own} is in no layer")
            continue
        for line, path in imports(file.read_text(encoding="utf-8"), PACKAGE + folders):
            if path[0] != PACKAGE[0]:
                continue
            other = path[2] if path[:2] == PACKAGE and len(path) > 2 else ".".join(path[:2])
            if other not in (own, exceptions.get(place)) and depths.get(other, -1) <= depths[own]:
                found.add(f"{place}:{line}: {own} may not import {other}")
    return sorted(found)


if __name__ == "__main__":
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    ours, kernels = settings["tool"]["boskage"], ROOT.joinpath("src", *PACKAGE)
    sys.exit("\n".join(violations(kernels, ours["kernel-layers"], ours["kernel-exceptions"])) or 0)
