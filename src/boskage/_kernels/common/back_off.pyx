"""Use fewer threads for short parallel regions while other programs hold the cores.

OpenMP's threads spin at each barrier until the last has arrived. If that one has lost its core, a
region of microseconds takes a time slice of milliseconds. Only the environment can make them sleep
instead, and waking them would cost more than such a region gains.
"""

cimport cython
from libc.limits cimport INT_MAX

# In seconds. Waking a thread on an idle core takes less than a stall, and a time slice more.
cdef double SHORTEST_STALL = 5e-4
# Even an idle machine has stalls: they may take this fraction of the time, and this much at once.
cdef double STALL_FRACTION = 0.05, MAX_ALLOWANCE = 5e-3
# Trying more threads in vain costs a few time slices, which the pause before it must dwarf.
cdef double MIN_PAUSE = 0.05, MAX_PAUSE = 1, PAUSE_PER_STALL = 10


@cython.final
cdef class BackOff:
    """Halves the threads after stalls, and doubles them after a pause that grows with each failure.

    Callers share it without a lock, since a lost update changes only the speed.
    """

    def __init__(self):
        self.reset()

    def reset(self):
        """Forget all stalls."""
        self.limit, self.until, self.pause, self.allowance = INT_MAX, 0, 0, MAX_ALLOWANCE

    cpdef int count_threads(self, int wanted, double now) noexcept nogil:
        """How many of the `wanted` threads a region that starts now should use."""
        if self.limit < wanted and now >= self.until:
            self.limit, self.until = 2 * self.limit, now + MIN_PAUSE
        return min(self.limit, wanted)

    cpdef void record(
        self, int n_threads, double seconds, double working, double now
    ) noexcept nogil:
        """Note a region of so many `seconds`, of which its busiest thread was `working` so many."""
        cdef double stall = seconds - working if seconds - working > SHORTEST_STALL else 0
        self.allowance = min(self.allowance + STALL_FRACTION * seconds - stall, MAX_ALLOWANCE)
        if self.allowance >= 0:
            if now >= self.until:  # success with fewer threads says nothing about more
                self.pause = max(self.pause - seconds, 0.0)
            return
        self.pause = min(max(2 * self.pause, PAUSE_PER_STALL * stall, MIN_PAUSE), MAX_PAUSE)
        self.limit, self.until, self.allowance = max(n_threads // 2, 1), now + self.pause, 0
