"""Squared error. It also serves Gini between two classes, and Newton boosting."""

from .base cimport intp, own_doubles, own_u32s, padded, u64, vectorised
from .response cimport (
    Buckets, Cuts, Item, Response, Sample, Scorer, balance, peak_gain, reciprocal, run_totals
)

cdef Scorer SQUARED = Scorer(sweep, score_edges, score_unsorted, False, False)


cdef void describe_squared(
    Response* response, const Sample* samples, intp n, double l2
) noexcept nogil:
    # Sums are taken about one of the targets, so a large common offset costs no digits.
    cdef double pivot = samples[0].target, low = pivot, high = pivot
    cdef double weight = 0, moment = 0, target
    cdef intp i
    for i in range(n):
        target = samples[i].target
        weight += samples[i].weight
        moment += samples[i].weight * (target - pivot)
        low = min(low, target)
        high = max(high, target)
    response.weight = weight
    response.value = pivot + (moment - pivot * l2) / (weight + l2)
    response.impurity = 0
    response.scorer = NULL
    if low == high:
        return

    cdef double shift = (moment - 2 * pivot * l2) / (weight + 2 * l2)
    cdef double per_weight = reciprocal(weight), per_unit = reciprocal(high - low)
    cdef double squares
    centre_items(
        samples, n, pivot, shift, per_weight, per_unit,
        <double*>response.items, response.sides, &squares,
    )
    response.scorer = &SQUARED
    response.n_sides = 2
    response.centre = pivot + shift
    response.unit = high - low
    response.phantom = Item(l2 * per_weight, -response.centre * per_unit * l2 * per_weight)
    response.total = Item(1 + 2 * response.phantom.weight, 0)
    response.rise = reciprocal((high - pivot - shift) * per_unit)
    response.fall = reciprocal((shift - (low - pivot)) * per_unit)
    response.scale = (weight + 2 * l2) * response.unit * response.unit
    response.impurity = squares * response.unit * response.unit
    response.ceiling = squares
    response.toll = 0
    if l2:
        response.impurity -= (moment * per_weight - shift) * (moment * per_weight - shift)
        response.ceiling += 2 * response.phantom.value * -response.centre * per_unit
        response.toll = response.value * response.centre * l2


cdef inline void centre_items(
    const Sample* samples, intp n, double pivot, double shift, double per_weight,
    double per_unit, own_doubles items, own_u32s sides, double* squares,
) noexcept nogil:
    cdef double share, deviation, total = 0
    cdef intp i
    for i in range(n):
        share = samples[i].weight * per_weight
        deviation = (samples[i].target - pivot - shift) * per_unit
        items[2 * i] = share
        items[2 * i + 1] = share * deviation
        sides[i] = deviation < 0
        total += share * deviation * deviation
    squares[0] = total


cdef inline void score(
    own_doubles weights, own_doubles sums, intp n, double total, own_doubles gains
) noexcept nogil:
    cdef intp i
    for i in range(padded(n)):
        gains[i] = sums[i] * sums[i] / balance(weights[i], total)


cdef vectorised sweep(
    const Response* response, const u64* order, intp n, const double* sums, intp stride, Cuts* cuts
) noexcept nogil:
    cdef Item left = response.phantom
    if sums != NULL:
        left = Item(sums[0], sums[stride] + sums[2 * stride])
    run_totals(response.items, order, n, left, cuts)
    score(cuts.left_weight, cuts.left_sum, n, response.total.weight, cuts.gains)


cdef vectorised score_unsorted(
    const Response* response, const double* keys, intp n, Cuts* cuts
) noexcept nogil:
    sum_up_to_each(
        keys, response.items, n, response.phantom, cuts.left_weight, cuts.left_sum, cuts.left_rows
    )
    score(cuts.left_weight, cuts.left_sum, n, response.total.weight, cuts.gains)


cdef inline void sum_up_to_each(
    const double* keys, const Item* items, intp n, Item start,
    own_doubles left_weight, own_doubles left_sum, own_doubles left_rows,
) noexcept nogil:
    cdef double weight, value, rows, item_weight, item_value
    cdef bint left
    cdef intp i, j
    if n < 1:
        return
    for i in range(padded(n)):
        weight, value, rows = start.weight, start.value, 0
        for j in range(n):
            item_weight, item_value = items[j].weight, items[j].value
            left = keys[j] <= keys[i]
            weight += item_weight if left else 0.0
            value += item_value if left else 0.0
            rows += 1.0 if left else 0.0
        left_weight[i], left_sum[i], left_rows[i] = weight, value, rows


cdef vectorised score_edges(const Response* response, Buckets* buckets, Cuts* cuts) noexcept nogil:
    """The sums are the weight, the positive deviations and the negative ones."""
    cdef const Item* above = <Item*>buckets.cells
    cdef const Item* below = above + buckets.stride
    cdef double* weights = buckets.sums
    cdef double* gained = weights + buckets.stride
    cdef double* lost = gained + buckets.stride
    cdef double weight = response.phantom.weight, up = response.phantom.value, down = 0
    cdef intp b
    weights[0], gained[0], lost[0] = weight, up, down
    for b in range(buckets.count):
        weight += above[b].weight + below[b].weight
        up += above[b].value
        down += below[b].value
        weights[b + 1], gained[b + 1], lost[b + 1] = weight, up, down
    score_sums(
        weights, gained, lost, buckets.count, response.total.weight,
        cuts.left_weight, cuts.left_sum, cuts.gains,
    )
    if buckets.bounded:
        bound(weights, gained, lost, buckets.count, response[0], cuts.gains, cuts.bounds)


cdef inline void score_sums(
    own_doubles weights, own_doubles gained, own_doubles lost, intp n, double total,
    own_doubles left_weight, own_doubles left_sum, own_doubles gains,
) noexcept nogil:
    cdef intp b
    for b in range(padded(n)):
        left_weight[b] = weights[b + 1]
        left_sum[b] = gained[b + 1] + lost[b + 1]
    score(left_weight, left_sum, n, total, gains)


cdef inline void bound(
    own_doubles weights, own_doubles gained, own_doubles lost, intp n, Response response,
    own_doubles gains, own_doubles bounds,
) noexcept nogil:
    cdef intp b
    cdef double inside
    # The first bucket holds one key, so there is nothing in it to bound.
    for b in range(1, 1 + padded(n - 1)):
        inside = peak_gain(
            weights[b], weights[b + 1], response.total.weight,
            gained[b + 1] + lost[b], gained[b] + lost[b + 1],
            (gained[b + 1] - gained[b]) * response.rise, (lost[b] - lost[b + 1]) * response.fall,
        )
        bounds[b] = max(inside, max(gains[b - 1], gains[b]))
