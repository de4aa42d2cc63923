# What Gini and entropy share: the classes present in a node, and their totals by bucket.

from libc.string cimport memcpy

from ..common.types cimport intp, own_doubles, padded, u32
from .criterion cimport Buckets, Item, Response, Sample, reciprocal

cdef enum:
    TALLIES = 8  # for each class, so that an addition need not wait for the last one
    PARTIAL_SUMS = 2  # running totals that are kept at once, for the same reason


cdef inline void tally_classes(Response* response, const Sample* samples, intp n) noexcept nogil:
    """List the classes present and their shares, so that no later step pays for absent ones."""
    cdef double* by_class = response.by_class
    cdef u32* classes = response.classes
    cdef double weight = 0
    cdef intp i, label, n_present = 0
    if TALLIES * response.n_classes <= n:
        n_present = tally_all(response, samples, n, TALLIES)
    elif response.n_classes <= 2 * n:
        n_present = tally_all(response, samples, n, 1)
    else:
        for i in range(n):
            label = <intp>samples[i].target
            classes[n_present] = label
            n_present += by_class[label] == 0
            by_class[label] += samples[i].weight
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


cdef inline intp tally_all(
    Response* response, const Sample* samples, intp n, intp n_tallies
) noexcept nogil:
    """Leave each class's weight in `by_class`, and list in order those that have any."""
    cdef double* by_class = response.by_class
    cdef intp i, label, n_present = 0, n_classes = response.n_classes
    for i in range(n):
        by_class[<intp>samples[i].target + (i & (n_tallies - 1)) * n_classes] += samples[i].weight
    for label in range(n_classes):
        for i in range(1, n_tallies):
            by_class[label] += by_class[label + i * n_classes]
            by_class[label + i * n_classes] = 0
        response.classes[n_present] = label
        n_present += by_class[label] > 0
    return n_present


cdef inline void label_items(Response* response, const Sample* samples, intp n) noexcept nogil:
    """Make each row's side the position of its class among those present."""
    cdef double per_weight = reciprocal(response.weight)
    cdef u32* side_of_class = response.classes + response.n_classes + 1
    cdef Item* items = response.items
    cdef u32* sides = response.sides
    cdef intp i
    for i in range(response.n_present):
        side_of_class[response.classes[i]] = i
    for i in range(n):
        items[i].weight = samples[i].weight * per_weight
        sides[i] = side_of_class[<intp>samples[i].target]
    response.n_sides = response.n_present
    response.l2_term = Item(0, 0)
    response.total = Item(1, response.shares[response.n_present - 1])
    response.centre = response.gain_offset = 0
    response.unit = 1


cdef inline void sum_classes(Buckets* buckets, intp n_sides, double* left_weight) noexcept nogil:
    """The sums are the weight, then the weight of each class."""
    cdef const double* cells[PARTIAL_SUMS]
    cdef double* sums[PARTIAL_SUMS]
    cdef double totals[PARTIAL_SUMS]
    cdef intp side, b, k, first = 0, n = buckets.count
    for b in range(padded(n + 1)):
        buckets.sums[b] = 0
    while first < n_sides:
        for k in range(PARTIAL_SUMS):
            side = min(first + k, n_sides - 1)
            cells[k] = buckets.cells + side * buckets.stride
            sums[k] = buckets.sums + (side + 1) * buckets.stride
            sums[k][0] = totals[k] = 0
        for b in range(n):
            for k in range(PARTIAL_SUMS):
                totals[k] += cells[k][b]
                sums[k][b + 1] = totals[k]
        first += PARTIAL_SUMS
    for side in range(n_sides):
        add_to(buckets.sums, buckets.sums + (side + 1) * buckets.stride, buckets.count + 1)
    memcpy(left_weight, buckets.sums + 1, buckets.count * sizeof(double))


cdef inline void add_to(own_doubles totals, own_doubles terms, intp n) noexcept nogil:
    cdef intp i
    for i in range(padded(n)):
        totals[i] += terms[i]
