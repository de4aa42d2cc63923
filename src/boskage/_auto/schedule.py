"""Run fits side by side, within a time limit, and show their progress."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field


@dataclass
class Allowance:
    """One fit's threads and time."""

    schedule: Schedule
    n_threads: int
    deadline: float
    share: float  # of the whole work
    done: float = 0.0

    def is_over(self, done: float) -> bool:
        """Note the fraction of the fit that is done, and say whether it has to stop."""
        self.schedule.advance(self.share * (done - self.done))
        self.done = done
        return self.schedule.cancelled or time.monotonic() > self.deadline


@dataclass
class Schedule:
    n_threads: int
    most_at_once: int  # for the sake of memory
    time_limit: float = math.inf
    start: float = field(default_factory=time.monotonic)
    progress: Callable[[int], None] | None = None  # told the percentage
    cancelled: bool = False
    done: float = 0.0

    @property
    def n_at_once(self) -> int:
        return min(self.n_threads, self.most_at_once)

    def seconds_until(self, fraction: float) -> float:
        """From now until this fraction of the time limit."""
        return self.start + fraction * self.time_limit - time.monotonic()

    def advance(self, share: float) -> None:
        before = int(100 * self.done)
        self.done += share
        if self.progress and int(100 * self.done) > before:
            self.progress(min(int(100 * self.done), 100))

    def run[T, R](
        self,
        fit: Callable[[T, Allowance], R],
        tasks: Sequence[T],
        until: float,
        planned: bool = False,
    ) -> list[R]:
        """The tasks share the time, and the progress bar, up to the fraction `until`.

        Their shares of the time are equal, unless they were `planned` to fit into it.
        """
        n_workers = max(min(self.n_at_once, len(tasks)), 1)
        share = (until - self.done) / max(len(tasks), 1)

        def run_task(number: int) -> R:
            n_turns = 1 if planned else math.ceil((len(tasks) - number) / n_workers)
            deadline = time.monotonic() + self.seconds_until(until) / n_turns
            allowance = Allowance(self, self.n_threads // n_workers, deadline, share)
            result = fit(tasks[number], allowance)
            allowance.is_over(1.0)
            return result

        if n_workers == 1:
            return list(map(run_task, range(len(tasks))))
        with ThreadPoolExecutor(n_workers) as pool:
            try:
                return list(pool.map(run_task, range(len(tasks))))
            except BaseException:
                self.cancelled = True
                raise
