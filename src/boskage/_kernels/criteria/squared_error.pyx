"""Squared error. It also serves Gini between two classes, and Newton boosting."""

from libc.math cimport fabs

from ..common.types cimport bits_of, intp, own_doubles, own_u32s, padded, u32, u64, vectorised
from .criterion cimport (
    Buckets, Cuts, Item, Response, Sample, Scorer, balance, peak_gain, reciprocal, run_totals,
)

# Long sums are kept in this many parts: that vectorises, and rounds alike on any processor.
cdef enum:
    PARTIAL_SUMS = 32

ctypedef struct Spread:
    double weight
    double moment  # about the pivot
    double low
    double high

ctypedef struct Centring:
    double pivot
    double shift  # of the centre from the pivot
    double per_weight
    double per_unit

SQUARED = Scorer(sweep, score_edges, score_totals, bound_subsets, False, False, False)


cdef void describe_squared(
    Response* response, const Sample* samples, intp n, double l2
) noexcept nogil:
    # Sums are taken about one of the targets, so a large common offset costs no digits.
    cdef double pivot = samples[0].target
    cdef Spread spread = Spread(0, 0, pivot, pivot)
    cdef intp i
    if n > 2 * PARTIAL_SUMS:
        measure_in_parts(samples, n, pivot, &spread)
    else:
        for i in range(n):
            spread = joined(spread, spread_of(samples[i], pivot))
    cdef double weight = spread.weight, moment = spread.moment, low = spread.low, high = spread.high
    response.weight = weight
    response.value = pivot + (moment - pivot * l2) / (weight + l2)
    response.impurity, response.impurity_at = 0, impurity_at
    response.scorer = NULL
    if low == high:
        return

    cdef double shift = (moment - 2 * pivot * l2) / (weight + 2 * l2)
    cdef double per_weight = reciprocal(weight), per_unit = reciprocal(high - low)
    cdef Centring centring = Centring(pivot, shift, per_weight, per_unit)
    cdef double squares = 0
    if n > 2 * PARTIAL_SUMS:
        centre_in_parts(samples, n, &centring, <double*>response.items, response.labels, &squares)
    else:
        for i in range(n):
            squares += centre(samples, i, centring, <double*>response.items, response.labels)
    response.scorer = &SQUARED
    response.n_labels = 2
    response.centre = pivot + shift
    response.unit = high - low
    response.l2_term = Item(l2 * per_weight, -response.centre * per_unit * l2 * per_weight)
    response.total = Item(1 + 2 * response.l2_term.weight, 0)
    response.rise = reciprocal((high - pivot - shift) * per_unit)
    response.fall = reciprocal((shift - (low - pivot)) * per_unit)
    response.scale = (weight + 2 * l2) * response.unit * response.unit
    response.impurity = squares * response.unit * response.unit
    response.max_gain = squares
    response.gain_offset = 0
    if l2:
        response.impurity -= (moment * per_weight - shift) * (moment * per_weight - shift)
        response.max_gain += 2 * response.l2_term.value * -response.centre * per_unit
        response.gain_offset = response.value * response.centre * l2


cdef double impurity_at(
    const Response* response, const Sample* samples, intp n, double value
) noexcept nogil:
    return response.impurity + (value - response.value) * (value - response.value)


cdef inline Spread spread_of(Sample sample, double pivot) noexcept nogil:
    cdef double target = sample.target
    return Spread(sample.weight, sample.weight * (target - pivot), target, target)


cdef inline Spread joined(Spread a, Spread b) noexcept nogil:
    return Spread(a.weight + b.weight, a.moment + b.moment, min(a.low, b.low), max(a.high, b.high))


cdef vectorised measure_in_parts(
    const Sample* samples, intp n, double pivot, Spread* total
) noexcept nogil:
    cdef double parts[4][PARTIAL_SUMS]
    cdef Spread part
    cdef intp i, start = 0
    for i in range(PARTIAL_SUMS):
        parts[0][i], parts[1][i], parts[2][i], parts[3][i] = 0, 0, pivot, pivot
    while start < n:
        for i in range(min(n - start, <intp>PARTIAL_SUMS)):
            part = Spread(parts[0][i], parts[1][i], parts[2][i], parts[3][i])
            part = joined(part, spread_of(samples[start + i], pivot))
            parts[0][i], parts[1][i] = part.weight, part.moment
            parts[2][i], parts[3][i] = part.low, part.high
        start += PARTIAL_SUMS
    part = total[0]
    for i in range(PARTIAL_SUMS):
        part = joined(part, Spread(parts[0][i], parts[1][i], parts[2][i], parts[3][i]))
    total[0] = part


cdef inline double centre(
    const Sample* samples, intp i, Centring by, double* items, u32* labels
) noexcept nogil:
    """Fill in a row's item and label, and return its weighted square."""
    cdef double weight = samples[i].weight * by.per_weight
    cdef double deviation = (samples[i].target - by.pivot - by.shift) * by.per_unit
    items[2 * i], items[2 * i + 1] = weight, weight * deviation
    labels[i] = bits_of(deviation) >> 63
    return weight * deviation * deviation


cdef vectorised centre_in_parts(
    const Sample* samples, intp n, const Centring* centring, own_doubles items, own_u32s labels,
    double* total,
) noexcept nogil:
    cdef double parts[PARTIAL_SUMS]
    cdef Centring by = centring[0]
    cdef double squares = 0
    cdef intp i, start = 0
    for i in range(PARTIAL_SUMS):
        parts[i] = 0
    while start < n:
        for i in range(min(n - start, <intp>PARTIAL_SUMS)):
            parts[i] += centre(samples, start + i, by, items, labels)
        start += PARTIAL_SUMS
    for i in range(PARTIAL_SUMS):
        squares += parts[i]
    total[0] = squares


cdef inline void score(
    own_doubles weights, own_doubles sums, intp n, double total, own_doubles gains
) noexcept nogil:
    cdef intp i
    for i in range(padded(n)):
        gains[i] = sums[i] * sums[i] / balance(weights[i], total)


cdef vectorised sweep(
    const Response* response, const u64* order, intp n, const double* sums, intp stride, Cuts* cuts
) noexcept nogil:
    cdef Item left = response.l2_term
    if sums != NULL:
        left = Item(sums[0], sums[stride] + sums[2 * stride])
    run_totals(response.items, order, n, left, cuts)
    score(cuts.left_weight, cuts.left_sum, n, response.total.weight, cuts.gains)


cdef vectorised score_totals(
    const Response* response, double* lefts, intp n, Cuts* cuts
) noexcept nogil:
    score(cuts.left_weight, cuts.left_sum, n, response.total.weight, cuts.gains)


cdef vectorised score_edges(const Response* response, Buckets* buckets, Cuts* cuts) noexcept nogil:
    """The sums are the weight, the positive deviations and the negative ones."""
    cdef const Item* above = <Item*>buckets.cells
    cdef const Item* below = above + buckets.stride
    cdef double* weights = buckets.sums
    cdef double* positive = weights + buckets.stride
    cdef double* negative = positive + buckets.stride
    cdef double weight = response.l2_term.weight, up = response.l2_term.value, down = 0
    cdef intp b
    weights[0], positive[0], negative[0] = weight, up, down
    for b in range(buckets.count):
        weight += above[b].weight + below[b].weight
        up += above[b].value
        down += below[b].value
        weights[b + 1], positive[b + 1], negative[b + 1] = weight, up, down
    score_sums(
        weights, positive, negative, buckets.count, response.total.weight,
        cuts.left_weight, cuts.left_sum, cuts.gains,
    )
    if buckets.bounded:
        bound(weights, positive, negative, buckets.count, response[0], cuts.gains, cuts.bounds)


cdef inline void score_sums(
    own_doubles weights, own_doubles positive, own_doubles negative, intp n, double total,
    own_doubles left_weight, own_doubles left_sum, own_doubles gains,
) noexcept nogil:
    cdef intp b
    for b in range(padded(n)):
        left_weight[b] = weights[b + 1]
        left_sum[b] = positive[b + 1] + negative[b + 1]
    score(left_weight, left_sum, n, total, gains)


cdef inline void bound(
    own_doubles weights, own_doubles positive, own_doubles negative, intp n, Response response,
    own_doubles gains, own_doubles bounds,
) noexcept nogil:
    cdef intp b
    cdef double inside
    # The first bucket holds one key, so there is nothing in it to bound.
    for b in range(1, 1 + padded(n - 1)):
        inside = peak_gain(
            weights[b], weights[b + 1], response.total.weight,
            positive[b + 1] + negative[b], positive[b] + negative[b + 1],
            (positive[b + 1] - positive[b]) * response.rise,
            (negative[b] - negative[b + 1]) * response.fall,
        )
        bounds[b] = max(inside, max(gains[b - 1], gains[b]))


cdef double bound_subsets(const Response* response, const u32* rows, intp n) noexcept nogil:
    """The rows are like one bucket at the start of the node."""
    cdef Item start = response.l2_term, end = start
    cdef double value = 0, absolute = 0, total = response.total.weight
    cdef intp i
    for i in range(n):
        end.weight += response.items[rows[i]].weight
        value += response.items[rows[i]].value
        absolute += fabs(response.items[rows[i]].value)
    cdef double up = (value + absolute) / 2, down = (value - absolute) / 2
    end.value += value
    return max(
        start.value * start.value / balance(start.weight, total),
        end.value * end.value / balance(end.weight, total),
        peak_gain(
            start.weight, end.weight, total, start.value + up, start.value + down,
            up * response.rise, -down * response.fall,
        ),
    )
