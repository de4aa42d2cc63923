"""Run a script in a process of its own, without the seconds that a new one spends on imports."""

import multiprocessing
import os
import tempfile
from pathlib import Path
from subprocess import CompletedProcess


def run_forked(script, timeout=120):
    """The process is a fork of one that has done nothing but import boskage and its libraries."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        context = multiprocessing.get_context("forkserver")
        process = context.Process(target=_execute, args=(script, outputs))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            process.join()
            raise TimeoutError(f"The script was still running after {timeout} seconds.")
        return CompletedProcess(script, process.exitcode, *(path.read_text() for path in outputs))


def _execute(script, outputs):
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    exec(script, {"__name__": "__main__"})
