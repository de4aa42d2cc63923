"""Entropy. Gains are in nats until `scale` turns them into bits."""

from libc.float cimport DBL_MIN
from libc.math cimport log, log2
from libc.string cimport memcpy

from ..common.fast_math cimport x_log_x
from ..common.sort cimport index_of
from ..common.tolerances cimport SUM_NOISE
from ..common.types cimport intp, own_doubles, padded, u32, u64, vectorised
from .classes cimport label_items, sum_classes, count_classes
from .criterion cimport Buckets, Cuts, Item, Response, Sample, Scorer

cdef Scorer ENTROPY = Scorer(sweep, score_edges, score_totals, NULL, True, False, False)


cdef void describe_entropy(
    Response* response, const Sample* samples, intp n, double l2
) noexcept nogil:
    cdef intp label
    count_classes(response, samples, n)
    response.impurity_at = impurity_at
    if response.n_present == 1:
        return
    label_items(response, samples, n)
    response.max_gain = 0
    for label in range(response.n_present):
        response.max_gain -= x_log_x(response.shares[label])
    response.scorer = &ENTROPY
    response.impurity = response.max_gain / log(2)  # standard C, and so Windows, has no M_LN2
    response.scale = response.weight / log(2)


cdef double impurity_at(
    const Response* response, const Sample* samples, intp n, double value
) noexcept nogil:
    """The cross-entropy of two classes."""
    return -(
        response.value * log2(max(value, DBL_MIN))
        + (1 - response.value) * log2(max(1 - value, DBL_MIN))
    )


cdef inline double remainder(double total, double part) noexcept nogil:
    """The logarithm would magnify what rounding leaves of an exact zero, and so break ties."""
    return total - part if total - part > SUM_NOISE * total else 0


cdef inline double both_children(double left, double total) noexcept nogil:
    return x_log_x(left) + x_log_x(remainder(total, left))


cdef vectorised sweep(
    const Response* response, const u64* order, intp n, const double* sums, intp stride, Cuts* cuts
) noexcept nogil:
    """A row changes only its own class's term. The logarithms get vector passes to themselves."""
    cdef const Item* items = response.items
    cdef const u32* labels = response.labels
    cdef double* left = cuts.by_label
    cdef double* terms = cuts.by_label + padded(response.n_labels)
    cdef double* gains = cuts.gains
    cdef double weight = sums[0] if sums != NULL else 0
    cdef double total = response.max_gain, term
    cdef intp i, label, last = response.n_labels - 1
    for label in range(response.n_labels):
        terms[label] = left[label] = sums[(label + 1) * stride] if sums != NULL else 0
    turn_into_terms(terms, response.shares, response.n_labels)
    for label in range(response.n_labels):
        total += terms[label]
    for i in range(n):
        label = labels[index_of(order[i])]
        left[label] += items[index_of(order[i])].weight
        weight += items[index_of(order[i])].weight
        gains[i], cuts.spare[i] = left[label], response.shares[label]
        cuts.left_weight[i], cuts.left_sum[i] = weight, left[last]
    turn_into_terms(gains, cuts.spare, n)
    for i in range(n):
        label = labels[index_of(order[i])]
        term = gains[i]
        total += term - terms[label]
        terms[label] = term
        gains[i] = total
    subtract_weight_terms(gains, cuts.left_weight, n)


cdef inline void turn_into_terms(own_doubles lefts, own_doubles totals, intp n) noexcept nogil:
    cdef intp i
    for i in range(padded(n)):
        lefts[i] = both_children(lefts[i], totals[i])


cdef inline void subtract_weight_terms(
    own_doubles gains, own_doubles weights, intp n
) noexcept nogil:
    cdef intp i
    for i in range(padded(n)):
        gains[i] = max(gains[i] - both_children(weights[i], 1), 0.0)


cdef vectorised score_totals(
    const Response* response, double* lefts, intp n, Cuts* cuts
) noexcept nogil:
    score_sums(response, lefts, n, n, cuts)


cdef vectorised score_edges(const Response* response, Buckets* buckets, Cuts* cuts) noexcept nogil:
    """No cut in a bucket leaves less loss than the rows before it and after it have alone."""
    cdef double* lefts = buckets.sums + buckets.stride + 1
    cdef double max_gain = response.max_gain + SUM_NOISE
    cdef intp b, n = buckets.count
    sum_classes(buckets, response.n_labels, cuts.left_weight)
    score_sums(response, lefts, buckets.stride, n, cuts)
    for b in range(padded(n - 1)):
        cuts.bounds[b + 1] = max_gain - cuts.spare[b] - cuts.left_sum[b + 1]
    memcpy(cuts.left_sum, lefts + (response.n_labels - 1) * buckets.stride, n * sizeof(double))


cdef inline void score_sums(
    const Response* response, double* lefts, intp stride, intp n, Cuts* cuts
) noexcept nogil:
    """Gains from lefts[label, cut]. Leaves the children's losses in `spare` and `left_sum`."""
    cdef double* left_loss = cuts.spare
    cdef double* right_loss = cuts.left_sum
    cdef double max_gain = response.max_gain
    cdef intp i, label
    for i in range(padded(n)):
        left_loss[i] = right_loss[i] = 0
    add_terms(cuts.left_weight, 1, 1, n, left_loss, right_loss)
    for label in range(response.n_labels):
        add_terms(lefts + label * stride, response.shares[label], -1, n, left_loss, right_loss)
    for i in range(padded(n)):
        cuts.gains[i] = max(max_gain - left_loss[i] - right_loss[i], 0.0)


cdef inline void add_terms(
    own_doubles lefts, double total, double sign, intp n,
    own_doubles left_loss, own_doubles right_loss,
) noexcept nogil:
    cdef intp b
    for b in range(padded(n)):
        left_loss[b] += sign * x_log_x(lefts[b])
        right_loss[b] += sign * x_log_x(remainder(total, lefts[b]))
