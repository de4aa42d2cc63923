"""Where a column's bins start: at quantiles, more closely in the tails, and at wide gaps."""

from libc.math cimport INFINITY

from ..common.types cimport intp

cdef enum:
    FINEST_TAIL = 64  # the outermost bins hold this many times less than the others
    TAIL_BINS = 16  # which takes about so many bins more

ctypedef struct Gap:
    intp after  # the first value above it
    double score


cdef intp choose_bins(
    const Distinct* values, intp n, intp max_bins, intp* starts, double* step
) noexcept nogil:
    """Group n ascending values, and count the bins. `starts` gets each one's first, and then n.

    `step` gets the weight of an ordinary bin, or 0 if the tails have no finer ones.
    """
    cdef intp i, count = max_bins + 1, most = max_bins - max_bins // 8
    cdef bint fine_tails = max_bins >= 4 * TAIL_BINS
    cdef double n_even = most - TAIL_BINS * fine_tails
    step[0] = 0
    if n <= max_bins:
        for i in range(n + 1):
            starts[i] = i
        return n
    while count > most:
        count = cut_at_quantiles(values, n, n_even, fine_tails, starts, most, step)
        n_even *= 0.9
    starts[count] = n
    return cut_at_gaps(values, starts, count, max_bins)


cdef double capped_total(const Distinct* values, intp n, double cap) noexcept nogil:
    cdef double total = 0
    cdef intp i
    for i in range(n):
        total += min(values[i].weight, cap)
    return total


cdef intp cut_at_quantiles(
    const Distinct* values, intp n, double n_even, bint fine_tails, intp* starts, intp most,
    double* even_step,
) noexcept nogil:
    """A frequent value counts for one bin's weight at most, so that the rest share the others."""
    cdef double total = capped_total(values, n, INFINITY), step = INFINITY
    cdef double weight, wanted = 0, before = 0, filled = 0
    cdef intp i, count = 0
    while total / n_even < 0.95 * step and total > 0 and n_even >= 1:
        step = total / n_even
        total = capped_total(values, n, step)
    for i in range(n):
        weight = min(values[i].weight, step)
        if filled >= wanted or weight == step:
            if count == most:
                return most + 1
            starts[count] = i
            count += 1
            before, filled, wanted = before + filled, 0, step
            if fine_tails:
                wanted = min(step, max(step / FINEST_TAIL, min(before, (total - before) / 2)))
        filled += weight
    even_step[0] = step if fine_tails else 0
    return count


cdef Gap widest_gap(const Distinct* values, intp start, intp end) noexcept nogil:
    """Scored by its width against the bin's other gaps, times the bin's weight."""
    cdef intp i, after = (start + end) // 2
    cdef double weight = values[start].weight
    if end - start < 2:
        return Gap(start, -1)
    cdef double width = values[after].value - values[after - 1].value
    for i in range(start + 1, end):
        weight += values[i].weight
        if values[i].value - values[i - 1].value > width * 1.001:  # not by rounding alone
            after, width = i, values[i].value - values[i - 1].value
    cdef double others = values[after - 1].value - values[start].value
    others += values[end - 1].value - values[after].value
    if width == INFINITY:
        return Gap(after, INFINITY)
    return Gap(after, weight * (width / others * (end - start - 2) if others else 1))


cdef intp cut_at_gaps(
    const Distinct* values, intp* starts, intp count, intp max_bins
) noexcept nogil:
    """Spend the remaining bins on parting clusters that share a bin."""
    cdef Gap gaps[MAX_BINS]
    cdef intp b, best
    for b in range(count):
        gaps[b] = widest_gap(values, starts[b], starts[b + 1])
    while count < max_bins:
        best = 0
        for b in range(count):
            if gaps[b].score > gaps[best].score:
                best = b
        for b in range(count, best, -1):
            starts[b + 1], gaps[b] = starts[b], gaps[b - 1]
        starts[best + 1] = gaps[best].after
        count += 1
        for b in range(best, best + 2):
            gaps[b] = widest_gap(values, starts[b], starts[b + 1])
    return count
