"""Gini impurity, which is squared error on one-hot targets."""

from libc.string cimport memset

from ..common.sort cimport index_of
from ..common.types cimport intp, own_doubles, padded, u32, u64, vectorised
from .classes cimport label_items, sum_classes, count_classes
from .criterion cimport Buckets, Cuts, Item, Response, Sample, Scorer, balance, peak_gain
from .squared_error cimport describe_squared

cdef Scorer GINI = Scorer(sweep, score_edges, score_totals, NULL, True, False, False)


cdef void describe_gini(
    Response* response, const Sample* samples, intp n, double l2
) noexcept nogil:
    cdef double earlier = 0, gap
    cdef intp label
    if response.n_classes == 2:
        describe_two(response, samples, n, 1)
        return
    count_classes(response, samples, n)
    if response.n_present == 2:
        gap = <double>response.classes[1] - <double>response.classes[0]
        describe_two(response, samples, n, gap)
    elif response.n_present > 2:
        label_items(response, samples, n)
        # Summed over pairs of classes, it keeps its digits when one class has nearly all weight.
        for label in range(response.n_present):
            response.impurity += 2 * earlier * response.shares[label]
            earlier += response.shares[label]
        response.scorer = &GINI
        response.max_gain = response.impurity
        response.scale = response.weight


cdef inline void describe_two(
    Response* response, const Sample* samples, intp n, double gap
) noexcept nogil:
    """Two labels `gap` apart are a numeric target, whose variance is gap**2 / 2 times Gini."""
    describe_squared(response, samples, n, 0)
    response.impurity *= 2 / (gap * gap)
    response.scale = 2 * response.weight
    response.impurity_at = impurity_at


cdef double impurity_at(
    const Response* response, const Sample* samples, intp n, double value
) noexcept nogil:
    """The Brier score of two classes."""
    return response.impurity + 2 * (value - response.value) * (value - response.value)


cdef vectorised sweep(
    const Response* response, const u64* order, intp n, const double* sums, intp stride, Cuts* cuts
) noexcept nogil:
    """Track |D|**2, where D is the left class weights less their expected values, in O(1) a row."""
    cdef const double* shares = response.shares
    cdef const Item* items = response.items
    cdef const u32* labels = response.labels
    cdef double* left = cuts.by_label
    cdef double* left_weight = cuts.left_weight
    cdef double* gains = cuts.gains
    cdef double purity = 1 - response.max_gain
    cdef double weight = sums[0] if sums != NULL else 0
    cdef double norm = 0, along_shares = 0, deviation, step, share
    cdef intp i, label
    for label in range(response.n_labels):
        left[label] = sums[(label + 1) * stride] if sums != NULL else 0
        deviation = left[label] - weight * shares[label]
        norm += deviation * deviation
        along_shares += deviation * shares[label]
    for i in range(n):
        label = labels[index_of(order[i])]
        step = items[index_of(order[i])].weight
        share = shares[label]
        deviation = left[label] - weight * share
        norm += step * (2 * (deviation - along_shares) + step * (1 - 2 * share + purity))
        along_shares += step * (share - purity)
        left[label] += step
        weight += step
        left_weight[i] = weight
        gains[i] = norm
    divide_by_balance(gains, left_weight, n)


cdef inline void divide_by_balance(own_doubles norms, own_doubles weights, intp n) noexcept nogil:
    cdef intp i
    for i in range(padded(n)):
        norms[i] = max(norms[i], 0.0) / balance(weights[i], 1)


cdef vectorised score_totals(
    const Response* response, double* lefts, intp n, Cuts* cuts
) noexcept nogil:
    score_sums(response, lefts, n, n, cuts)


cdef vectorised score_edges(const Response* response, Buckets* buckets, Cuts* cuts) noexcept nogil:
    cdef intp label, n = buckets.count
    cdef double* sums = buckets.sums
    sum_classes(buckets, response.n_labels, cuts.left_weight)
    score_sums(response, sums + buckets.stride + 1, buckets.stride, n, cuts)
    if buckets.bounded:
        memset(cuts.bounds, 0, (padded(n) + 1) * sizeof(double))
        for label in range(response.n_labels):
            sums += buckets.stride
            add_bounds(buckets.sums, sums, response.shares[label], n, cuts.spare, cuts.bounds)


cdef inline void score_sums(
    const Response* response, double* lefts, intp stride, intp n, Cuts* cuts
) noexcept nogil:
    """Gains from lefts[label, cut]. Leaves 1 / balance in `cuts.spare`."""
    cdef intp label
    start_gains(cuts.left_weight, n, cuts.spare, cuts.gains)
    for label in range(response.n_labels):
        add_gains(cuts.left_weight, lefts, response.shares[label], n, cuts.spare, cuts.gains)
        lefts += stride


cdef inline void start_gains(
    own_doubles weights, intp n, own_doubles per_balance, own_doubles gains
) noexcept nogil:
    cdef intp i
    for i in range(padded(n)):
        per_balance[i] = 1 / balance(weights[i], 1)
        gains[i] = 0


cdef inline void add_gains(
    own_doubles weights, own_doubles lefts, double share, intp n, own_doubles per_balance,
    own_doubles gains,
) noexcept nogil:
    cdef double deviation
    cdef intp i
    for i in range(padded(n)):
        deviation = lefts[i] - share * weights[i]
        gains[i] += deviation * deviation * per_balance[i]


cdef inline void add_bounds(
    own_doubles weights, own_doubles sums, double share, intp n, own_doubles per_balance,
    own_doubles bounds,
) noexcept nogil:
    """Each class's term is bounded on its own, at the corners of its parallelogram."""
    cdef double before, after, own, others, edges
    cdef intp b
    for b in range(1, 1 + padded(n - 1)):
        before = sums[b] - share * weights[b]
        after = sums[b + 1] - share * weights[b + 1]
        own = sums[b + 1] - sums[b]
        others = weights[b + 1] - weights[b] - own
        edges = max(before * before * per_balance[b - 1], after * after * per_balance[b])
        bounds[b] += max(edges, peak_gain(
            weights[b], weights[b + 1], 1,
            before + own * (1 - share), before - others * share, own, others,
        ))
