"""How many threads a call may use, and its progress bar."""

import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import joblib
from joblib.parallel import get_active_backend

from .._kernels.common.affinity import unbound
from .._kernels.common.threads import default_threads, release_threads

if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=release_threads)


@functools.cache
def _count_cores() -> int:
    """joblib counts affinity masks and container quotas, by reading files."""
    with unbound():
        return int(joblib.cpu_count())


def count_threads(n_jobs: int | None) -> int:
    """None and -1 mean every usable core, -2 all but one, and so on.

    None also keeps within the `n_jobs` of `joblib.parallel_config`.
    """
    if n_jobs is not None and n_jobs > 0:
        # Each thread takes working memory, and threads far beyond the cores do no work.
        return min(int(n_jobs), 4 * _count_cores())
    usable = min(default_threads(), _count_cores())
    backend, configured = get_active_backend()
    # joblib's process workers are told their cores in this variable; its other workers are not.
    if backend.nesting_level and "OMP_NUM_THREADS" not in os.environ:
        usable = 1
    wanted = int(n_jobs or configured or -1)
    return min(wanted, usable) if wanted > 0 else max(usable + 1 + wanted, 1)


@contextmanager
def progress_bar(
    total: int, unit: str, verbose: int, delay: float = 0
) -> Iterator[Callable[..., None] | None]:
    """Yield a function that takes the number done and figures to show, or None if not verbose."""
    if not verbose:
        yield None
        return
    from tqdm.auto import tqdm

    with tqdm(total=total, unit=unit, delay=delay) as bar:

        def report(done: int, **figures: float) -> None:
            bar.set_postfix(figures, refresh=False)
            bar.update(done - bar.n)

        yield report
