"""Run the jobs of other libraries' estimators in worker processes, where that pays."""

import operator
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from .._utils.threads import count_threads

_SECONDS_TO_JUDGE = 0.5  # the first jobs may be slow only because they import and warm up
_SECONDS_FOR_PROCESSES = 4  # starting workers takes seconds, which less work cannot repay


def run_jobs(jobs: Iterable[Callable[[], Any]], count: int, n_jobs: int | None) -> Iterator[Any]:
    """The results in order. With `n_jobs=None`, jobs run here until the rest look long enough."""
    jobs, n_workers = iter(jobs), min(count_threads(n_jobs), count)
    spent = 0.0
    while count and (n_workers < 2 or n_jobs is None):
        start = time.perf_counter()
        result = next(jobs)()
        seconds, count = time.perf_counter() - start, count - 1
        spent += seconds
        yield result
        if n_workers > 1 and spent > _SECONDS_TO_JUDGE and seconds * count > _SECONDS_FOR_PROCESSES:
            break
    if count:  # joblib divides the cores among its workers' own thread pools
        return_as = "generator" if get_active_backend()[0].supports_return_generator else "list"
        yield from Parallel(n_workers, return_as=return_as)(map(delayed(operator.call), jobs))
