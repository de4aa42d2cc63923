"""Absolute error. An item's label is the position of its target in the node's sorted targets."""

from libc.math cimport fabs
from libc.string cimport memset

from ..common.sort cimport index_of, sort_wide, wide_key
from ..common.tolerances cimport SUM_NOISE
from ..common.types cimport SLACK, bit_length, intp, u64
from .criterion cimport Cuts, Item, Response, Sample, Scorer, reciprocal

# If the rows up to some target have half of the weight, to within this, the median is a midpoint.
cdef double MEDIAN_TOLERANCE = 1e-13

cdef Scorer ABSOLUTE = Scorer(sweep, NULL, NULL, NULL, False, True, False)


cdef void describe_absolute(
    Response* response, const Sample* samples, intp n, double l2
) noexcept nogil:
    cdef u64* order = response.sort_space
    cdef u64* keys = <u64*>response.items
    cdef double weight = 0, below = 0, deviation
    cdef intp i, middle = 0
    for i in range(n):
        keys[i] = wide_key(samples[i].target)
        weight += samples[i].weight
    sort_wide(keys, n, order, order + n + SLACK)
    while True:
        below += samples[index_of(order[middle])].weight
        if below >= weight * (0.5 - MEDIAN_TOLERANCE):
            break
        middle += 1
    response.value = samples[index_of(order[middle])].target
    if below <= weight * (0.5 + MEDIAN_TOLERANCE):
        response.value = (response.value + samples[index_of(order[middle + 1])].target) / 2
    response.weight = weight
    response.impurity = response.max_gain = 0
    response.scorer, response.impurity_at = NULL, impurity_at
    response.unit = samples[index_of(order[n - 1])].target - samples[index_of(order[0])].target
    if response.unit == 0:
        return

    cdef double per_weight = reciprocal(weight), per_unit = reciprocal(response.unit)
    cdef Item* item
    for i in range(n):
        item = &response.items[index_of(order[i])]
        deviation = (samples[index_of(order[i])].target - response.value) * per_unit
        item.weight = samples[index_of(order[i])].weight * per_weight
        item.value = item.weight * deviation
        response.labels[index_of(order[i])] = i
        response.sorted_targets[i] = deviation
        response.max_gain += fabs(item.value)
    response.scorer = &ABSOLUTE
    response.n_labels = 1
    response.centre = response.value
    response.l2_term = Item(0, 0)
    response.total = Item(1, 0)
    response.impurity = response.max_gain * response.unit
    response.scale = weight * response.unit
    response.gain_offset = 0


cdef double impurity_at(
    const Response* response, const Sample* samples, intp n, double value
) noexcept nogil:
    cdef double loss = 0
    cdef intp i
    for i in range(n):
        loss += samples[i].weight * fabs(samples[i].target - value)
    return loss / response.weight


cdef void sweep(
    const Response* response, const u64* order, intp n, const double* sums, intp stride, Cuts* cuts
) noexcept nogil:
    """Grow each child row by row in a Fenwick tree over the sorted targets: O(n log n)."""
    cdef Item* tree = <Item*>cuts.by_label
    cdef double loss
    cdef intp i
    memset(tree, 0, (n + 1) * sizeof(Item))
    for i in range(n - 1):
        loss = add_row(response, tree, n, index_of(order[i]), &cuts.left_sum[i])
        cuts.gains[i] = response.max_gain - loss
        cuts.left_weight[i] = tree[0].weight
    memset(tree, 0, (n + 1) * sizeof(Item))
    for i in reversed(range(n - 1)):
        loss = add_row(response, tree, n, index_of(order[i + 1]), &cuts.spare[i])
        # Many cuts gain exactly nothing, and rounding must not choose among them.
        cuts.gains[i] = cuts.gains[i] - loss if cuts.gains[i] - loss > SUM_NOISE else 0


cdef inline double add_row(
    const Response* response, Item* tree, intp n, intp row, double* median
) noexcept nogil:
    """Add a row, and give the loss about the new median. tree[0] holds the totals."""
    cdef Item item = response.items[row], below = Item(0, 0)
    cdef intp at = response.labels[row] + 1, step = <intp>1 << (bit_length(n) - 1)
    cdef double taken
    tree[0].weight += item.weight
    tree[0].value += item.value
    while at <= n:
        tree[at].weight += item.weight
        tree[at].value += item.value
        at += at & -at
    at = 0
    while step:
        if at + step < n:
            item = tree[at + step]
            taken = below.weight + item.weight < tree[0].weight / 2
            below.weight += taken * item.weight
            below.value += taken * item.value
            at += step * <intp>taken
        step >>= 1
    cdef double middle = response.sorted_targets[at]
    median[0] = response.centre + response.unit * middle
    return tree[0].value - 2 * below.value + middle * (2 * below.weight - tree[0].weight)
