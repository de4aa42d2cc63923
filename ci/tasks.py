"""Set up a virtual environment, and run a task in it. Needs Python 3.14 or later and a C compiler.

python ci/tasks.py TASK [arguments for pytest]
"""

import argparse
import os
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

if sys.version_info < (3, 14):  # noqa: UP036
    sys.exit(
        f"boskage needs Python 3.14 or later, and this is {sys.version.split()[0]}. "
        "Run a later one by its name, as in: python3.15 ci/tasks.py demo"
    )

import tomllib

ROOT = Path(__file__).resolve().parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
# Neighbouring tests stay on one worker, so they share its clusters and fitted models.
PARALLEL = "--numprocesses=auto", "--dist=worksteal"
KERNEL_TESTS = (
    "tests/kernels",
    "tests/boosting/test_binned.py",
    "tests/model",
    "tests/explain/test_permutation.py",
    "tests/explain/test_proximity.py",
    "tests/explain/test_shap.py",
    "tests/io/test_damage.py",
)


def run(*command, **variables):
    done = subprocess.run(list(map(str, command)), cwd=ROOT, env=os.environ | variables)
    if done.returncode:
        sys.exit(done.returncode)


def environment(name=".venv"):
    """The environment's Python. Its tools come first on the path, as if it were activated."""
    scripts = ROOT / name / ("Scripts" if os.name == "nt" else "bin")
    if not scripts.exists():
        venv.create(ROOT / name, with_pip=True, symlinks=os.name != "nt")
    elif subprocess.call(
        [scripts / "python", "-c", "import sys; sys.exit(sys.version_info < (3, 14))"]
    ):
        sys.exit(f"{ROOT / name} has a Python before 3.14. Delete it, and run this again.")
    os.environ["PATH"] = str(scripts) + os.pathsep + os.environ["PATH"]
    return scripts / "python"


def pip(python, *arguments):
    run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments)


def requirements(*extras):
    """What the package and these extras list, except other extras of the package itself."""
    project = PYPROJECT["project"]
    groups = project["dependencies"], *(project["optional-dependencies"][name] for name in extras)
    return [each for group in groups for each in group if not each.startswith("boskage")]


def install(*arguments, name=".venv"):
    """Build into an environment. It keeps its tools and objects, so only changes are compiled."""
    python = environment(name)
    pip(python, "ninja", *PYPROJECT["build-system"]["requires"])
    print("Building boskage, which takes a few minutes the first time...", flush=True)
    pip(python, "--no-build-isolation", f"-Cbuild-dir={ROOT / name / 'build'}", *arguments)
    return python


def demo():
    """Fit a forest on real data."""
    run(install("."), "docs/demo.py")


def test(*arguments):
    """Run the tests, and the examples in the docs, against an installed build."""
    run(install(".[test]"), "-m", "pytest", *(arguments or PARALLEL))


def develop():
    """Make an editable build in .venv-dev, which recompiles a changed kernel on import."""
    # By its full path, so that a rebuild finds it even if the environment is not activated.
    os.environ["CYTHON"] = str(environment(".venv-dev").with_name("cython"))
    python = install("--editable", ".[test]", name=".venv-dev")
    print(f"Edit any source, and run tests with: {python.relative_to(ROOT)} -m pytest")


def lint():
    """Check style, types and the direction of imports and cimports."""
    tools = "cython-lint", "import-linter", "mypy", "ruff"
    pip(environment(".venv-lint"), *tools, "narwhals", "numpy")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("cython-lint", "src")
    run("mypy")
    run("lint-imports", "--no-cache", PYTHONPATH=str(ROOT / "src"))
    run(sys.executable, "ci/kernel_layers.py")


def sanitize():
    """Run the kernels' tests with bounds checks and GCC's address and behaviour sanitizers."""
    builder, python = environment(".venv-sanitize"), environment()
    target = ROOT / "build" / "sanitized"
    options = "checked=true", "dispatch=false", "b_sanitize=address,undefined", "optimization=1"
    settings = [f"-Csetup-args=-D{option}" for option in (*options, "b_lundef=false")]
    # The build has an environment of its own, so the tests' libraries can arrive meanwhile.
    with ThreadPoolExecutor() as pool:
        installing = pool.submit(pip, python, *requirements("test", "dask", "onnx", "plot"))
        pip(builder, "--no-deps", "--upgrade", "--target", target, *settings, ".")
        installing.result()
    libraries = [
        subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    run(
        *(python, "-m", "pytest", "-q", *PARALLEL, "--capture=sys", *KERNEL_TESTS),
        *("-k", "not shap_package"),  # Numba's compiler is not ours to check
        PYTHONPATH=str(target),
        OMP_NUM_THREADS="2",  # so that every test also checks the parallel paths
        LD_PRELOAD=" ".join(libraries),
        ASAN_OPTIONS="detect_leaks=0",  # Python keeps memory until it ends
        UBSAN_OPTIONS="halt_on_error=1:print_stacktrace=1",
    )


TASKS = {task.__name__: task for task in (demo, test, develop, lint, sanitize)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    tasks = parser.add_subparsers(dest="task", required=True)
    for name, task in TASKS.items():
        tasks.add_parser(name, help=task.__doc__)
    options, rest = parser.parse_known_args()
    TASKS[options.task](*rest)
