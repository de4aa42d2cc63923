"""List a few rows of many, in a time that depends on how many are drawn."""

import numpy as np

from ..common.memory cimport Arena
from ..common.types cimport intp, random_below, u8, u32, u64
from .row_sampler cimport draw_by_odds


cdef class Subsampler:
    """Draws `size` rows, evenly or in proportion to `weights`.

    Without replacement, at least so many must have a positive weight.
    """

    def __init__(self, n_rows, size, replace, weights):
        self.n_rows, self.size, self.replace = n_rows, size, replace
        self.weighted = weights is not None
        if self.weighted:
            self.weights, self.odds = weights, weights.cumsum()

    def rows(self, u64 seed):
        """The rows that a seed draws, in ascending order."""
        cdef Arena arena = Arena()
        cdef Subsample drawn = self.reserve(arena)
        self.draw(seed, drawn)
        return np.sort(<u32[:self.size]>drawn.rows).astype(np.intp)

    cdef Subsample reserve(self, Arena arena) except *:
        return Subsample(
            <u32*>arena.take(self.size, sizeof(u32)), <u8*>arena.take(self.n_rows // 8, 1),
            <double*>arena.take(self.n_rows * self.weighted, sizeof(double)),
        )

    cdef void draw(self, u64 seed, Subsample drawn) noexcept nogil:
        cdef intp i, row, last, n_rows = self.n_rows, size = self.size
        if self.weighted:
            self.draw_weighted(seed, drawn)
        elif self.replace:
            for i in range(size):
                drawn.rows[i] = random_below(&seed, n_rows)
        else:
            for i in range(size):  # Floyd's algorithm
                last = n_rows - size + i
                row = random_below(&seed, last + 1)
                row += (last - row) * is_taken(drawn, row)
                take(drawn, i, row)
        for i in range(size):
            drawn.taken[drawn.rows[i] >> 3] = 0

    cdef void draw_weighted(self, u64 seed, Subsample drawn) noexcept nogil:
        """A repeat is drawn again. Once that has cost enough, the taken rows lose their odds."""
        cdef const double* odds = &self.odds[0]
        cdef double total
        cdef intp row, n = 0, n_repeats = 0
        while n < self.size:
            row = draw_by_odds(&seed, odds, self.n_rows)
            if self.weights[row] > 0 and (self.replace or not is_taken(drawn, row)):
                take(drawn, n, row)
                n += 1
                continue
            n_repeats += 1
            if 16 * n_repeats > self.n_rows:
                odds, total, n_repeats = drawn.odds, 0, 0
                for row in range(self.n_rows):
                    total += self.weights[row] * (self.replace or not is_taken(drawn, row))
                    drawn.odds[row] = total


cdef inline bint is_taken(Subsample drawn, intp row) noexcept nogil:
    return (drawn.taken[row >> 3] >> (row & 7)) & 1


cdef inline void take(Subsample drawn, intp i, intp row) noexcept nogil:
    drawn.rows[i] = row
    drawn.taken[row >> 3] |= 1 << (row & 7)
