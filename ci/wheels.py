"""Build the sdist and manylinux wheels of the last commit into dist/, and test them as installed.

python ci/wheels.py [--only JOB ...] [arguments for pytest]

Needs Linux, git, a C compiler with OpenMP, and each Python as python3.X on the path or in pyenv.
"""

import argparse
import functools
import os
import shutil
import subprocess
import sys
import zipfile

from tasks import PYPROJECT, ROOT, environment, pip, requirements, run

PYTHONS = "3.11", "3.12", "3.13"
JOBS = (*PYTHONS, "oldest", "serial")
WORK, DIST = ROOT / "build" / "wheels", ROOT / "dist"
# Old releases are tested beside libraries of their own day, as later ones break or warn of them.
CONTEMPORARIES = (
    "onnxruntime==1.19.* pandas==2.2.* polars==1.31.* pyarrow==19.* pyparsing==3.2.* pytest==8.4.*"
)


def announce(step):
    print(f"\n== {step}", flush=True)


def fresh_environment(name, version):
    """The Python of a new environment, which holds nothing but pip."""
    interpreter = shutil.which(f"python{version}")
    if interpreter is None:
        sys.exit(f"python{version} is not on the path. Install it, or choose jobs with --only.")
    run(interpreter, "-m", "venv", "--clear", WORK / name, PYENV_VERSION=version)
    return WORK / name / "bin" / "python"


def at_lower_bounds(wanted):
    return [requirement.replace(">=", "==") for requirement in wanted if ">=" in requirement]


def build_sdist(tools):
    announce(f"Building the sdist of {last_commit()}")
    run(tools, "-m", "build", "--quiet", "--sdist", "--outdir", WORK / "sdist")
    (sdist,) = (WORK / "sdist").iterdir()
    return shutil.copy(sdist, DIST)


def build_wheel(python, source, name, *options, **variables):
    """Build from `source`, copy in the libraries that manylinux lacks, and check the contents."""
    raw, repaired = WORK / f"raw-{name}", WORK / f"repaired-{name}"
    command = "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-cache-dir", "--wheel-dir", raw
    run(python, *command, *options, source, **variables)
    run("auditwheel", "repair", "--wheel-dir", repaired, *raw.iterdir())
    (wheel,) = repaired.iterdir()
    check_contents(wheel)
    return wheel


def build_release(sdist, version):
    announce(f"Building the wheel for Python {version}, from the sdist")
    python = fresh_environment("builder", version)
    wheel = build_wheel(python, sdist, version, "-Csetup-args=-Dopenmp=enabled")
    return shutil.copy(wheel, DIST)


def build_serial():
    announce("Building without OpenMP, from a git URL, with the oldest build tools")
    python = fresh_environment("builder", PYTHONS[0])
    pip(python, "ninja", *at_lower_bounds(PYPROJECT["build-system"]["requires"]))
    options = "--no-build-isolation", "-Csetup-args=-Dopenmp=disabled"
    path = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
    return build_wheel(
        python, f"git+{ROOT.as_uri()}@{last_commit()}", "serial", *options, PATH=path
    )


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True)


@functools.cache
def last_commit():
    """As it was at the start, even if work goes on during the run."""
    return git("rev-parse", "HEAD").strip()


def check_contents(wheel):
    """Every module and stub, `py.typed` and a binary for each kernel, and nothing stray."""
    sources = git("ls-tree", "-r", "--name-only", f"{last_commit()}:src").splitlines()
    wanted = {name.replace(".pyx", ".so") for name in sources if not name.endswith(".pxd")}
    wanted.discard("boskage/_kernels/meson.build")
    wanted.add("boskage/_kernels/_cyutility.so")
    with zipfile.ZipFile(wheel) as archive:
        found = {
            name.partition(".")[0] + ".so" if name.endswith(".so") else name
            for name in archive.namelist()
            if name.startswith("boskage/") and not name.endswith("/")
        }
    if found != wanted:
        sys.exit(f"{wheel.name} lacks {sorted(wanted - found)}, and adds {sorted(found - wanted)}.")


def test_wheel(wheel, job, pytest_arguments, *pins):
    announce(f"Testing {os.path.basename(wheel)} ({job})")
    python = fresh_environment("user", job if job in PYTHONS else PYTHONS[0])
    alone = {"PATH": str(python.parent)}  # so no compiler is in reach
    if lscpu := shutil.which("lscpu"):  # joblib warns without it
        (python.parent / "lscpu").symlink_to(lscpu)
    install = python, "-m", "pip", "install", "--quiet", "--only-binary=:all:", "--no-compile"
    check = python, "-I", ROOT / "ci" / "installed.py", "serial" if job == "serial" else "openmp"
    run(*install, wheel, *pins, **alone)
    for first in ("boskage", "sklearn"):
        run(*check, first, **alone)
    run(*install, f"{wheel}[test]", *pins, **alone)
    run(python, "-P", "-m", "pytest", "-q", *pytest_arguments, **alone)


def oldest_requirements():
    return [*at_lower_bounds(requirements("dask", "onnx", "plot")), *CONTEMPORARIES.split()]


def main(jobs, pytest_arguments):
    os.environ.pop("PYTHONPATH", None)  # it could put the checkout before the wheel
    shutil.rmtree(WORK, ignore_errors=True)
    DIST.mkdir(exist_ok=True)
    tools = environment(WORK / "tools")
    pip(tools, "auditwheel>=6.4", "build>=1.4", "patchelf")
    sdist, wheels = build_sdist(tools), {}
    for job in jobs:
        if job == "serial":
            test_wheel(build_serial(), job, pytest_arguments)
            continue
        version = PYTHONS[0] if job == "oldest" else job
        if version not in wheels:
            wheels[version] = build_release(sdist, version)
        pins = oldest_requirements() if job == "oldest" else []
        test_wheel(wheels[version], job, pytest_arguments, *pins)
    announce(f"Passed: {', '.join(jobs)}")
    print(sdist, *wheels.values(), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument(
        "--only",
        action="append",
        choices=JOBS,
        help="a Python version; the oldest declared dependencies; or a build without OpenMP",
    )
    options, rest = parser.parse_known_args()
    main(options.only or JOBS, rest)
