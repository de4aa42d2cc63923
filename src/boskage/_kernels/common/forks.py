"""Keep LLVM's OpenMP runtime usable in a forked child."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_VARIABLE = "KMP_INIT_AT_FORK"


@contextmanager
def restarting_in_children() -> Iterator[None]:
    """A runtime that starts in this block forgets its threads in each child.

    That is its default, but scikit-learn turns it off, and a child then waits for ever for threads
    that it lacks. A hard pause before each fork would end the threads under a fit that is running.
    """
    before = os.environ.pop(_VARIABLE, None)
    try:
        yield
    finally:
        if before is not None:
            os.environ[_VARIABLE] = before
