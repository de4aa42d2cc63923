# A histogram cell is one integer: [count | hessian | gradient], from the top bit down. A row then
# costs one addition for each feature, and sums are the same in any order.
#
# The gradient is that of the gain, so a leaf's value is gradient / hessian. The count keeps only
# its low bits, to leave the others room.

from ..common.types cimport bit_length, intp, u32, u64

cdef enum:
    SPARE_COUNT_BITS = 6  # beyond those of the least rows in a leaf

ctypedef struct Layout:
    int hessian_shift
    int count_shift
    u32 gradient_mask
    u32 hessian_mask
    u32 count_mask
    u32 bias  # makes the gradient's field positive

ctypedef struct Grid:
    # How one node's rows were rounded to integers.
    double gradient_scale
    double hessian_scale
    double max_hessian  # of a row, scaled
    double chance_gain  # of a split of these rows that means nothing, unscaled


cdef inline Layout layout_for(intp n_rows, intp min_leaf) noexcept nogil:
    cdef int count_bits = max(min(bit_length(n_rows), bit_length(min_leaf) + SPARE_COUNT_BITS), 8)
    cdef int hessian_bits = (64 - count_bits) // 2, gradient_bits = 64 - count_bits - hessian_bits
    return Layout(
        gradient_bits, 64 - count_bits, (1U << gradient_bits) - 1, (1U << hessian_bits) - 1,
        (1ULL << count_bits) - 1, 1U << (gradient_bits - 1),
    )


cdef inline int gradient_of(u64 cell, Layout layout) noexcept nogil:
    return <int>((<u32>(cell + layout.bias) & layout.gradient_mask) - layout.bias)


cdef inline int hessian_of(u64 cell, Layout layout) noexcept nogil:
    return <int>(<u32>((cell + layout.bias) >> layout.hessian_shift) & layout.hessian_mask)


cdef inline int count_of(u64 cell, Layout layout) noexcept nogil:
    return <int><u32>((cell + layout.bias) >> layout.count_shift)
