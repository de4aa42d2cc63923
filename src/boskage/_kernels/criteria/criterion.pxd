# What a criterion is: how it describes one output in one node, and how it scores cuts of it.
#
# Weights are scaled to sum to 1 in each node and targets to a range of 1, so that no square
# overflows or vanishes. Gains are in those units; `Response.scale` converts them back.

from ..common.sort cimport index_of
from ..common.tolerances cimport TINY, WEIGHT_NOISE
from ..common.types cimport intp, u32, u64

cdef enum:
    NO_TIE = -1

ctypedef struct Sample:
    double weight
    double target

ctypedef struct Item:
    # A row in its criterion's units. Items add up.
    double weight
    double value

ctypedef struct Cuts:
    # One element for each candidate cut. A negative gain marks a cut that is not allowed.
    double* gains
    double* left_weight
    double* left_sum
    double* left_rows
    double* bounds  # no cut inside the bucket before this cut gains more
    double* spare  # scratch
    double* by_label  # scratch for two numbers a label

ctypedef struct Buckets:
    # A histogram of one node's keys.
    intp count
    intp stride
    double* cells  # [label, bucket]: weights for class criteria, otherwise Items
    double* sums  # [anything, bucket]: the criterion's totals over all earlier buckets
    bint bounded  # whether buckets hold several keys, and so need bounds

ctypedef struct Response

ctypedef struct Scorer:
    # Score the cut after each item in sorted order. `sums` is a bucket's column of Buckets.sums,
    # for a sweep that starts at that bucket, or NULL.
    void (*sweep)(
        const Response*, const u64* order, intp n, const double* sums, intp stride, Cuts*
    ) noexcept nogil
    # Optional: score the cut after each bucket.
    void (*score_edges)(const Response*, Buckets*, Cuts*) noexcept nogil
    # Optional: score n cuts from their left_weight and left_sum or, by class, from left_weight and
    # lefts[label, cut].
    void (*score_totals)(const Response*, double* lefts, intp n, Cuts*) noexcept nogil
    # Optional: no cut that makes a child of some of these rows gains more than this.
    double (*bound_subsets)(const Response*, const u32* rows, intp n) noexcept nogil
    bint by_class  # labels are classes, and Item.value is unused
    bint medians  # sweep leaves the children's values in left_sum and spare
    # The gain is U * U / (U * U + V), where U is the sum of the left child's item values, and V
    # the weight of the pairs of rows that the cut parts. Such a scorer needs no functions.
    bint by_pairs

ctypedef struct Response:
    # One output in one node.
    const Scorer* scorer  # NULL when the output is constant in the node
    Item* items
    u32* labels  # the histogram row of each item: its class, or the sign of its value
    intp n_labels

    double weight
    double value
    double impurity
    # The impurity if the node predicts another value, as a monotonic constraint may make it.
    double (*impurity_at)(const Response*, const Sample*, intp n, double value) noexcept nogil

    double scale
    double max_gain  # the gain of a split into two pure children
    double relative_scale  # multiplies this output's gains before they are added to the others'
    double gain_offset  # what regularisation takes from every gain, in the caller's units

    # A child's value is centre + unit * sum / weight. Both children start from `l2_term`,
    # which is how an L2 penalty enters; `total` includes both L2 terms.
    double centre
    double unit
    Item l2_term
    Item total
    # The least weight that can move a sum up, or down, by 1.
    double rise
    double fall

    # Poisson loss: a sum below this is what rounding leaves of zero.
    double noise

    # Class criteria: the classes present in the node, and their shares of its weight.
    intp n_classes
    intp n_present
    u32* classes
    double* shares
    double* by_class  # zeroed between uses
    # Absolute error: targets in ascending order, and scratch for sorting them.
    double* sorted_targets
    u64* sort_space
    # By pairs: `sort_space` has the rows in an order, and the pair of the i-th and an earlier row
    # weighs sorted_targets[i] times that row's weight. No row's pairs weigh more than its total.
    double* pair_totals

ctypedef void (*Describe)(Response*, const Sample* samples, intp n, double l2) noexcept nogil

ctypedef struct NodeView:
    # The rows of one node, and what a split of them must respect.
    intp n
    double n_effective  # see `count_effective`; 0 if it has not been found yet
    const u32* rows
    intp start  # of the node in the tree's row list
    Response* responses  # the outputs that vary
    intp n_responses
    intp n_labels  # summed over the responses
    double scale
    double max_gain
    intp min_rows
    double min_weight
    bint monotonic
    double lower
    double upper
    # Unless this is NO_TIE, the cuts that gain at least so much compete on balance instead.
    double tied_gain
    intp tied_feature  # where that gain was found


cdef inline Item total_of_rows(const Response* response) noexcept nogil:
    """Without the L2 terms."""
    return Item(1, response.total.value - 2 * response.l2_term.value)


cdef inline double at_least_tiny(double weight) noexcept nogil:
    return weight if weight > WEIGHT_NOISE else WEIGHT_NOISE


cdef inline double reciprocal(double value) noexcept nogil:
    return 1.0 / (value if value > TINY else TINY)


cdef inline double balance(double left, double total) noexcept nogil:
    """The product of the children's weights. A sum D of deviations gains D * D / balance."""
    return at_least_tiny(left) * at_least_tiny(total - left)


cdef inline double peak_gain(
    double start, double end, double total, double high, double low, double up, double down
) noexcept nogil:
    """The best squared-error gain at the corners of a bucket.

    While the left weight runs from `start` to `end`, the sum of deviations stays between `low`
    and `high`. Rows that raise it weigh at least `up`, and those that lower it at least `down`.
    That confines (weight, sum) to a hexagon, and the gain is convex, so a corner bounds it. The
    other two corners are the bucket's edges, which callers have scored already.
    """
    cdef double at_high = min(balance(start + up, total), balance(end - down, total))
    cdef double at_low = min(balance(start + down, total), balance(end - up, total))
    return max(high * high * at_low, low * low * at_high) / (at_high * at_low)


cdef inline void run_totals(
    const Item* items, const u64* order, intp n, Item left, Cuts* cuts
) noexcept nogil:
    cdef double* left_weight = cuts.left_weight
    cdef double* left_sum = cuts.left_sum
    cdef intp i
    for i in range(n):
        left.weight += items[index_of(order[i])].weight
        left.value += items[index_of(order[i])].value
        left_weight[i] = left.weight
        left_sum[i] = left.value
