"""The clock and the memory gauge, which are the same for every library."""

import ctypes
import re
import time
from pathlib import Path


def timed(action):
    """The seconds that an action takes, and its result."""
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def best_time(action, seconds=1.0, most=20, first=None):
    """The best of as many runs as start within `seconds`, counting a `first` already timed."""
    times = [first or timed(action)[0]]
    if times[0] < 3:  # a first run may pay for imports and workers, which only a long one hides
        times.append(timed(action)[0])
    while sum(times) < seconds and len(times) < most:
        times.append(timed(action)[0])
    return min(times)


def race(work, ours, peers, seconds=0.5):
    """A row of a table: our time for an action, and that of the fastest of the named others."""
    own = best_time(ours, seconds) * 1e3
    other, name = min((best_time(action, seconds) * 1e3, name) for name, action in peers.items())
    return work, f"{own:,.4g} ms", f"{name}: {other:,.5g} ms", other / own


def peak_megabytes(action):
    """How far the resident memory rises above its level before the action. Linux only."""

    def read(field):
        return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3

    ctypes.CDLL(None).malloc_trim(0)  # or what loading the data freed would hide the growth
    Path("/proc/self/clear_refs").write_text("5")
    before = read("VmRSS") - read("RssFile")  # code that is paged in is not the action's memory
    result = action()
    return read("VmHWM") - read("RssFile") - before, result
