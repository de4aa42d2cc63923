"""Check that a test reaches the special path that it is about."""

from contextlib import contextmanager

from boskage._kernels.common.paths import pop_paths


@contextmanager
def taking(*paths, avoiding=()):
    pop_paths()
    yield
    taken = pop_paths()
    assert taken >= set(paths) and taken.isdisjoint(avoiding), f"the kernels took {sorted(taken)}"
