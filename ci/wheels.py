"""Build the sdist and manylinux wheels of the last commit into dist/, and test them as installed.

python ci/wheels.py [--only JOB ...] [arguments for pytest]

Needs Linux, git, a C compiler with OpenMP, and each Python as python3.X on the path or in pyenv.
docs/install.md lists what the jobs clang, arm64 and windows need besides.
"""

import argparse
import functools
import os
import shutil
import subprocess
import sys
import zipfile

import cross
from tasks import ROOT, environment, pip, run

PYTHONS = "3.14", "3.15"
JOBS = (*PYTHONS, "serial", "clang", "arm64", "windows")
CLANG = "clang-22"
WORK, DIST = ROOT / "build" / "wheels", ROOT / "dist"


def announce(step):
    print(f"\n== {step}", flush=True)


def fresh_environment(name, job):
    """The Python of a new environment, which holds nothing but pip."""
    version = job if job in PYTHONS else PYTHONS[-1]
    interpreter = shutil.which(f"python{version}")
    if interpreter is None:
        sys.exit(f"python{version} is not on the path. Install it, or choose jobs with --only.")
    run(interpreter, "-m", "venv", "--clear", WORK / name, PYENV_VERSION=version)
    return WORK / name / "bin" / "python"


def fresh_folder(name):
    shutil.rmtree(WORK / name, ignore_errors=True)
    return WORK / name


def build_sdist(tools):
    announce(f"Building the sdist of {last_commit()}")
    folder = fresh_folder("sdist")
    run(tools, "-m", "build", "--quiet", "--sdist", "--outdir", folder)
    (sdist,) = folder.iterdir()
    return shutil.copy(sdist, DIST)


def build_wheel(job, source, **variables):
    """Build from `source`, copy in the libraries that manylinux lacks, and check the contents."""
    announce(f"Building a wheel ({job})")
    python = fresh_environment("builder", job)
    raw, repaired = fresh_folder(f"raw-{job}"), fresh_folder(f"repaired-{job}")
    command = "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-cache-dir", "--wheel-dir", raw
    openmp = "disabled" if job == "serial" else "enabled"
    run(python, *command, f"-Csetup-args=-Dopenmp={openmp}", source, **variables)
    run("auditwheel", "repair", "--wheel-dir", repaired, *raw.iterdir())
    (wheel,) = repaired.iterdir()
    check_contents(wheel)
    return wheel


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


def test_wheel(wheel, job, pytest_arguments):
    announce(f"Testing {os.path.basename(wheel)} ({job})")
    python = fresh_environment("user", job)
    alone = {"PATH": str(python.parent)}  # so no compiler is in reach
    if lscpu := shutil.which("lscpu"):  # joblib warns without it
        (python.parent / "lscpu").symlink_to(lscpu)
    install = python, "-m", "pip", "install", "--quiet", "--only-binary=:all:", "--no-compile"
    check = python, "-I", ROOT / "ci" / "installed.py", "serial" if job == "serial" else "openmp"
    run(*install, wheel, **alone)
    for first in ("boskage", "sklearn"):
        run(*check, first, **alone)
    run(*install, f"{wheel}[test]", **alone)
    run(python, "-P", "-m", "pytest", "-q", *pytest_arguments, **alone)


def main(jobs, pytest_arguments):
    os.environ.pop("PYTHONPATH", None)  # it could put the checkout before the wheel
    DIST.mkdir(exist_ok=True)
    tools = environment(WORK / "tools")
    pip(tools, "--upgrade", "auditwheel", "build", "patchelf")
    sdist = build_sdist(tools)
    for job in jobs:
        match job:
            case "serial":
                url = f"git+{ROOT.as_uri()}@{last_commit()}"
                test_wheel(build_wheel(job, url), job, pytest_arguments)
            case "clang":
                test_wheel(build_wheel(job, sdist, CC=CLANG), job, pytest_arguments)
            case "arm64":
                announce("Building for arm64, and testing under QEMU")
                cross.test_arm64(tools, sdist, fresh_folder(job), pytest_arguments, CLANG)
            case "windows":
                announce("Building for Windows, and testing under Wine")
                cross.test_windows(tools, sdist, fresh_folder(job), pytest_arguments)
            case _:
                test_wheel(shutil.copy(build_wheel(job, sdist), DIST), job, pytest_arguments)
    announce(f"Passed: {', '.join(jobs)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument(
        "--only",
        action="append",
        choices=JOBS,
        help="a Python version, a build without OpenMP, or another compiler or platform",
    )
    options, rest = parser.parse_known_args()
    main(options.only or JOBS, rest)
