"""How often each row is drawn for a tree. The same seed always gives the same draw."""

from libc.string cimport memset

import numpy as np

from ..common.types cimport intp, random_below, u32, u64, vectorised

cdef enum:
    BLOCK = 256


cdef class Sampler:
    """Draws `draws[s]` units from each stratum `members[starts[s]:starts[s + 1]]`.

    Without `members`, the one stratum is all rows.
    A unit is a row or, with `unit_of_row`, a group of rows, numbered no higher than its first row.
    With `odds`, the cumulative weights of one stratum, draws are in proportion to the weights.
    """

    def __init__(self, n_rows, members, starts, draws, replace, unit_of_row, odds):
        self.n_rows = n_rows
        self.listed = members is not None
        self.members = members
        self.starts = starts
        self.draws = draws
        self.replace = replace
        self.grouped = unit_of_row is not None
        self.unit_of_row = unit_of_row
        self.uneven = odds is not None
        self.odds = odds

    def counts(self, u64 seed):
        """The number of times that each row is drawn."""
        counts = np.empty(self.n_rows, np.uint32)
        cdef u32[::1] view = counts
        with nogil:
            self.draw(seed, &view[0])
        return counts

    cdef void draw(self, u64 seed, u32* counts) noexcept nogil:
        cdef intp stratum, i, _, size, wanted
        cdef const u32* members
        cdef bint taken
        memset(counts, 0, self.n_rows * sizeof(u32))
        for stratum in range(self.draws.shape[0]):
            members = &self.members[0] + self.starts[stratum] if self.listed else NULL
            size = self.starts[stratum + 1] - self.starts[stratum]
            wanted = self.draws[stratum]
            if self.uneven:
                for _ in range(wanted):
                    counts[member(members, draw_by_odds(&seed, &self.odds[0], size))] += 1
            elif self.replace:
                draw_evenly(&seed, members, size, wanted, counts)
            else:
                for i in range(size):
                    taken = random_below(&seed, size - i) < wanted
                    counts[member(members, i)] = taken
                    wanted -= taken
        if self.grouped:
            # Backwards, so that no group's count is overwritten before its last use.
            for i in reversed(range(self.n_rows)):
                counts[i] = counts[self.unit_of_row[i]]


cdef inline intp member(const u32* members, intp i) noexcept nogil:
    return members[i] if members != NULL else i


cdef vectorised draw_evenly(
    u64* seed, const u32* members, intp size, intp wanted, u32* counts
) noexcept nogil:
    """Drawing a block at a time lets cache misses overlap."""
    cdef u32 drawn[BLOCK]
    cdef u64 state = seed[0]
    cdef intp i, n
    while wanted:
        n = min(wanted, <intp>BLOCK)
        for i in range(n):
            drawn[i] = random_below(&state, size)
        for i in range(n if members != NULL else 0):
            drawn[i] = members[drawn[i]]
        for i in range(n):
            counts[drawn[i]] += 1
        wanted -= n
    seed[0] = state
