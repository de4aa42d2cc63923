"""The log-rank statistic of a cut, U * U / V, in the form that `splitter/pair_scan.pyx` searches.

A target is twice the number of the table's event times that are later than the row's time, plus 1
if the row has an event. In ascending order, each row is at risk at all the events that follow it.

U is the left child's events less those expected, so each row adds its own. V is the sum over event
times of c * (weight at risk on the left) * (weight at risk on the right). So each pair of rows
that the cut parts adds its two weights times the sum of c up to the earlier of its two times.
"""

from ..common.sort cimport entry, index_of, key_of, sort_entries
from ..common.types cimport SLACK, intp, u32, u64
from .criterion cimport Item, Response, Sample, Scorer, reciprocal

cdef Scorer LOG_RANK = Scorer(NULL, NULL, NULL, NULL, False, False, True)


cdef void describe_log_rank(
    Response* response, const Sample* samples, intp n, double l2
) noexcept nogil:
    """The node's value is its Nelson-Aalen hazard, summed over the table's event times."""
    cdef u64* order = response.sort_space
    cdef intp i
    for i in range(n):
        order[i] = entry(<u32>samples[i].target, i)
    sort_entries(order, n, order + n + SLACK)
    response.pair_totals = <double*>(order + n + SLACK)
    response.impurity = 0
    response.scorer, response.impurity_at = NULL, NULL
    if not find_steps(response, samples, n):
        return
    add_steps(response, samples, n)
    response.scorer = &LOG_RANK
    response.n_labels = 1
    response.l2_term = Item(0, 0)
    response.total = Item(1, 0)
    response.max_gain = 1
    response.scale = response.weight
    response.gain_offset = 0


cdef inline bint find_steps(Response* response, const Sample* samples, intp n) noexcept nogil:
    """Give the last row of each event time its hazard and its variance, and other rows zeros.

    They wait in the row's item. False if no time has any variance.
    """
    cdef const u64* order = response.sort_space
    cdef double hazard, variance, tied = 0, others = 0, risk = 0
    cdef bint varies = False
    cdef intp i, row
    cdef u32 key
    for i in range(n):
        key, row = key_of(order[i]), index_of(order[i])
        hazard = variance = 0
        if not key & 1:
            others += samples[row].weight
        else:
            tied += samples[row].weight
            if i == n - 1 or key_of(order[i + 1]) != key:
                hazard = tied / (others + tied)
                risk += hazard * (key // 2 + 1)
                # Weights count as rows, and events that weigh less than one row are no tie.
                variance = hazard * (others * reciprocal(others + max(tied - 1, 0.0)))
                varies |= variance > 0
                others, tied = others + tied, 0
        response.items[row] = Item(variance, hazard)
        response.sorted_targets[i] = others
    response.weight, response.value = others, risk
    return varies


cdef inline void add_steps(Response* response, const Sample* samples, intp n) noexcept nogil:
    """Go forwards in time, and give each row the sums of the steps up to its own time."""
    cdef const u64* order = response.sort_space
    cdef double weight, inverse, per_weight = reciprocal(response.weight)
    cdef double hazard = 0, pair_weight = 0, pair_total = 0
    cdef Item step
    cdef intp i, row
    for i in reversed(range(n)):
        row = index_of(order[i])
        step, weight = response.items[row], samples[row].weight * per_weight
        if step.value:
            inverse = reciprocal(response.sorted_targets[i] * per_weight)
            hazard += step.value
            pair_total += step.weight
            pair_weight += step.weight * inverse
        response.items[row] = Item(weight, weight * ((key_of(order[i]) & 1) - hazard))
        response.sorted_targets[i] = weight * pair_weight
        response.pair_totals[row] = weight * pair_total
