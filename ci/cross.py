"""Cross-compile for arm64 Linux or for Windows, and test under emulation. For ci/wheels.py."""

import json
import re
import shlex
import subprocess
import sys
import tarfile

from tasks import KERNEL_TESTS, PYPROJECT, ROOT, pip, requirements, run

VERSION = (ROOT / ".python-version").read_text().strip()
TESTS = (*KERNEL_TESTS, "tests/io/test_format1.py")  # whose models were stored on x86-64 Linux
ARM64 = "aarch64-linux-gnu"
# For some kernels, an instruction that they have only if their hottest loop is vectorised.
NEON = {
    "cut_search": r"fdiv\s+v\d+\.4s",
    "gini": r"fdiv\s+v\d+\.2d",
    "gradients": r"fdiv\s+v\d+\.2d",
    "quantise": r"fmul\s+v\d+\.2d",
    "sorting_network": r"umin\s+v\d+\.4s",
    "squared_error": r"fdiv\s+v\d+\.2d",
    "vectorised": r"cmg[et]\s+v\d+\.16b",
}


def install_python(tools, prefix, site, conda_platform, wheel_platform):
    """The other platform's Python, and the libraries that the tests need."""
    create = "micromamba", "create", "--yes", "--quiet", "--channel=conda-forge"
    run(*create, "--prefix", prefix, "--platform", conda_platform, f"python={VERSION}")
    # Unlike pip, uv reads the markers of requirements for the platform that it is given.
    pip(tools, "uv", "ninja", *PYPROJECT["build-system"]["requires"])
    install = "uv", "pip", "install", "--quiet", "--only-binary=:all:", "--target", site
    target = "--python-version", VERSION, "--python-platform", wheel_platform
    run(*install, *target, *requirements(), "pandas", "polars", "pyarrow", "pytest")


def build(sdist, work, site, triplet, *, headers, suffix, libpython=None, options=()):
    """Compile into `site`. A file describes the other Python, so Meson need not run it."""
    with tarfile.open(sdist) as archive:
        archive.extractall(work / "source", filter="data")
    cpu, system = triplet.partition("-")[0], "windows" if "mingw" in triplet else "linux"
    (work / "cross.ini").write_text(
        f"[binaries]\nc = '{triplet}-gcc'\nstrip = '{triplet}-strip'\n"
        f"[host_machine]\nsystem = '{system}'\n"
        f"cpu_family = '{cpu}'\ncpu = '{cpu}'\nendian = 'little'\n"
    )
    details = {  # as in PEP 739
        "schema_version": "1.0",
        "base_prefix": str(work / "python"),
        "platform": "win-amd64" if system == "windows" else f"linux-{cpu}",
        "language": {"version": VERSION},
        "implementation": {"name": "cpython"},
        "abi": {"flags": [], "extension_suffix": suffix, "stable_abi_suffix": suffix},
        "libpython": {"link_extensions": bool(libpython), "dynamic": libpython or ""},
        "c_api": {"headers": headers},
    }
    (work / "python.json").write_text(json.dumps(details))
    settings = "openmp=enabled", f"python.build_config={work / 'python.json'}", *options
    settings += f"python.platlibdir={site}", f"python.purelibdir={site}"
    setup = "meson", "setup", "--cross-file", work / "cross.ini", work / "build"
    run(*setup, *(work / "source").iterdir(), *(f"-D{setting}" for setting in settings))
    run("ninja", "--quiet", "-C", work / "build")
    run("meson", "install", "--quiet", "-C", work / "build")


def check_neon(build_directory, clang):
    """Look at GCC's code for the hot kernels, and at Clang's, as a Mac would have that."""
    commands = json.loads((build_directory / "compile_commands.json").read_text())
    for name, instruction in NEON.items():
        (entry,) = (each for each in commands if each["file"].endswith(f"/{name}.pyx.c"))
        flags = [flag for flag in shlex.split(entry["command"]) if re.match("-[DIOf]", flag)]
        by_gcc = f"{ARM64}-objdump", "--disassemble", entry["output"]
        by_clang = clang, f"--target={ARM64}", *flags, "-w", "-S", "-o-", entry["file"]
        for compiler, command in ("GCC", by_gcc), ("Clang", by_clang):
            assembly = subprocess.check_output(command, cwd=build_directory, text=True)
            if not re.search(instruction, assembly):
                sys.exit(f"{compiler} does not vectorise {name}.pyx for arm64.")
    print(f"GCC and Clang use NEON in {', '.join(NEON)}.", flush=True)


def test_arm64(tools, sdist, work, pytest_arguments, clang):
    prefix = work / "python"
    site = prefix / "lib" / f"python{VERSION}" / "site-packages"
    install_python(tools, prefix, site, "linux-aarch64", "aarch64-manylinux_2_28")
    suffix = f".cpython-{VERSION.replace('.', '')}-{ARM64}.so"
    build(sdist, work, site, ARM64, headers=f"include/python{VERSION}", suffix=suffix)
    check_neon(work / "build", clang)
    python = "qemu-aarch64", "-L", f"/usr/{ARM64}", "-cpu", "neoverse-n1", prefix / "bin/python"
    run(*python, "-P", "-m", "pytest", "-q", *(pytest_arguments or TESTS))


def test_windows(tools, sdist, work, pytest_arguments):
    prefix, digits = work / "python", VERSION.replace(".", "")
    site = prefix / "Lib" / "site-packages"
    install_python(tools, prefix, site, "win-64", "x86_64-pc-windows-msvc")
    build(
        *(sdist, work, site, "x86_64-w64-mingw32"),
        headers="include",
        suffix=f".cp{digits}-win_amd64.pyd",
        libpython=f"python{digits}.dll",
        options=(
            # MSVC has neither arrays of variable length nor arithmetic on void pointers.
            "c_args=-Werror=vla -Werror=pointer-arith",
            "c_link_args=-static",
            "optimization=1",  # which builds sooner; no wheel comes from this compiler
        ),
    )
    # It calls a function that Wine 8 lacks. Without it, `platform` asks Windows in an older way.
    (prefix / "DLLs" / "_wmi.pyd").unlink()
    # NumPy needs functions that Microsoft's C library, which came with Python, has over Wine's.
    wine = {"WINEPREFIX": str(work / "wine"), "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe=d"}
    wine["WINEDEBUG"] = "-all"
    run("wine", "winecfg", "-v", "win10", **wine)
    tests = pytest_arguments or TESTS  # those of files and tables need polars, which fails to load
    # Under Wine, Python does not start if its output is a file.
    piped = "bash", "-o", "pipefail", "-c", 'wine "$@" </dev/null 2>&1 | cat', "wine"
    run(*piped, prefix / "python.exe", "-P", "-m", "pytest", "-q", *tests, **wine)
