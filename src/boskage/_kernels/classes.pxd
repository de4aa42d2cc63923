# What Gini and entropy share: the classes present in a node, and their totals by bucket.

from libc.string cimport memcpy, memset

from .base cimport LANES, intp, own_doubles, padded, u32
from .response cimport Buckets, Item, Response, Sample, reciprocal


cdef inline void tally_classes(Response* response, const Sample* samples, intp n) noexcept nogil:
    """List the classes present and their shares, so that no later step pays for absent ones."""
    cdef double* by_class = response.by_class
    cdef u32* classes = response.classes
    cdef double weight = 0
    cdef intp i, label, n_present = 0
    if response.n_classes <= 2 * n:
        # Alternating between two tables halves the wait for the last addition to the same class.
        for i in range(n):
            by_class[2 * <intp>samples[i].target + (i & 1)] += samples[i].weight
        for label in range(response.n_classes):
            classes[n_present] = label
            n_present += by_class[2 * label] + by_class[2 * label + 1] > 0
    else:
        for i in range(n):
            label = <intp>samples[i].target
            classes[n_present] = label
            n_present += by_class[2 * label] == 0
            by_class[2 * label] += samples[i].weight
    for i in range(n_present):
        label = classes[i]
        response.shares[i] = by_class[2 * label] + by_class[2 * label + 1]
        by_class[2 * label] = by_class[2 * label + 1] = 0
        weight += response.shares[i]
    for i in range(n_present):
        response.shares[i] /= weight
    response.n_present = n_present
    response.weight = weight
    # Only two-class problems have a value, the share of class 1, for monotonic constraints.
    response.value = response.shares[n_present - 1] if classes[n_present - 1] == 1 else 0
    response.impurity = 0
    response.scorer = NULL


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
    response.phantom = Item(0, 0)
    response.total = Item(1, response.shares[response.n_present - 1])
    response.centre = response.toll = 0
    response.unit = 1


cdef inline void sum_classes(Buckets* buckets, intp n_sides, double* left_weight) noexcept nogil:
    """The sums are the weight, then the weight of each class."""
    cdef const double* cells
    cdef double* sums
    cdef double total
    cdef intp side, b
    for b in range(padded(buckets.count + 1)):
        buckets.sums[b] = 0
    for side in range(n_sides):
        cells = buckets.cells + side * buckets.stride
        sums = buckets.sums + (side + 1) * buckets.stride
        sums[0] = total = 0
        for b in range(buckets.count):
            total += cells[b]
            sums[b + 1] = total
    for side in range(n_sides):
        add_to(buckets.sums, buckets.sums + (side + 1) * buckets.stride, buckets.count + 1)
    memcpy(left_weight, buckets.sums + 1, buckets.count * sizeof(double))


cdef inline void sum_panel_classes(
    own_doubles cells, intp n_sides, intp n, own_doubles left_weight
) noexcept nogil:
    """Turn the cells into running totals, in place, and add those up over the classes."""
    cdef intp i, _
    memset(left_weight, 0, n * LANES * sizeof(double))
    for _ in range(n_sides):
        for i in range(LANES, n * LANES):
            cells[i] += cells[i - LANES]
        add_to(left_weight, cells, n * LANES)
        cells += n * LANES


cdef inline void add_to(own_doubles totals, own_doubles terms, intp n) noexcept nogil:
    cdef intp i
    for i in range(padded(n)):
        totals[i] += terms[i]
