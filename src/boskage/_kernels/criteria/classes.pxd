# What Gini and entropy share: the classes present in a node, and their totals by bucket.

from libc.string cimport memcpy

from ..common.types cimport intp, own_doubles, padded, u32
from .criterion cimport Buckets, Item, Response, Sample, reciprocal

cdef enum:
    CLASS_COPIES = 8  # of each class's total, so that an addition need not wait for the last one
    PARTIAL_SUMS = 2  # running totals that are kept at once, for the same reason


cdef inline void count_classes(Response* response, const Sample* samples, intp n) noexcept nogil:
    """List the classes present and their shares, so that no later step pays for absent ones."""
    cdef double* by_class = response.by_class
    cdef u32* classes = response.classes
    cdef double weight = 0
    cdef intp i, code, n_present = 0
    if CLASS_COPIES * response.n_classes <= n:
        n_present = count_in_copies(response, samples, n, CLASS_COPIES)
    elif response.n_classes <= 2 * n:
        n_present = count_in_copies(response, samples, n, 1)
    else:
        for i in range(n):
            code = <intp>samples[i].target
            classes[n_present] = code
            n_present += by_class[code] == 0
            by_class[code] += samples[i].weight
    for i in range(n_present):
        response.shares[i], by_class[classes[i]] = by_class[classes[i]], 0
        weight += response.shares[i]
    for i in range(n_present):
        response.shares[i] /= weight
    response.n_present = n_present
    response.weight = weight
    # Only two-class problems have a value, the share of class 1, for monotonic constraints.
    response.value = response.shares[n_present - 1] if classes[n_present - 1] == 1 else 0
    response.impurity = 0
    response.scorer = NULL


cdef inline intp count_in_copies(
    Response* response, const Sample* samples, intp n, intp n_copies
) noexcept nogil:
    """Leave each class's weight in `by_class`, and list in order those that have any."""
    cdef double* by_class = response.by_class
    cdef intp i, code, n_present = 0, n_classes = response.n_classes
    for i in range(n):
        by_class[<intp>samples[i].target + (i & (n_copies - 1)) * n_classes] += samples[i].weight
    for code in range(n_classes):
        for i in range(1, n_copies):
            by_class[code] += by_class[code + i * n_classes]
            by_class[code + i * n_classes] = 0
        response.classes[n_present] = code
        n_present += by_class[code] > 0
    return n_present


cdef inline void label_items(Response* response, const Sample* samples, intp n) noexcept nogil:
    """Make each row's label the position of its class among those present."""
    cdef double per_weight = reciprocal(response.weight)
    cdef u32* label_of_class = response.classes + response.n_classes + 1
    cdef Item* items = response.items
    cdef u32* labels = response.labels
    cdef intp i
    for i in range(response.n_present):
        label_of_class[response.classes[i]] = i
    for i in range(n):
        items[i].weight = samples[i].weight * per_weight
        labels[i] = label_of_class[<intp>samples[i].target]
    response.n_labels = response.n_present
    response.l2_term = Item(0, 0)
    response.total = Item(1, response.shares[response.n_present - 1])
    response.centre = response.gain_offset = 0
    response.unit = 1


cdef inline void sum_classes(Buckets* buckets, intp n_labels, double* left_weight) noexcept nogil:
    """The sums are the weight, then the weight of each class."""
    cdef const double* cells[PARTIAL_SUMS]
    cdef double* sums[PARTIAL_SUMS]
    cdef double totals[PARTIAL_SUMS]
    cdef intp label, b, k, first = 0, n = buckets.count
    for b in range(padded(n + 1)):
        buckets.sums[b] = 0
    while first < n_labels:
        for k in range(PARTIAL_SUMS):
            label = min(first + k, n_labels - 1)
            cells[k] = buckets.cells + label * buckets.stride
            sums[k] = buckets.sums + (label + 1) * buckets.stride
            sums[k][0] = totals[k] = 0
        for b in range(n):
            for k in range(PARTIAL_SUMS):
                totals[k] += cells[k][b]
                sums[k][b + 1] = totals[k]
        first += PARTIAL_SUMS
    for label in range(n_labels):
        add_to(buckets.sums, buckets.sums + (label + 1) * buckets.stride, buckets.count + 1)
    memcpy(left_weight, buckets.sums + 1, buckets.count * sizeof(double))


cdef inline void add_to(own_doubles totals, own_doubles terms, intp n) noexcept nogil:
    cdef intp i
    for i in range(padded(n)):
        totals[i] += terms[i]
