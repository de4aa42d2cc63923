# Every subset of a few levels, in Gray-code order, as buckets that each add or remove one level.

from ..common.types cimport intp
from ..criteria.criterion cimport Buckets, NodeView
from .buckets cimport bucket_stride, fill_buckets, rows_of
from .categorical cimport Levels
from .cuts cimport Cut
from .scan cimport Scanner, best_edge

cdef enum:
    FEW_LEVELS = 10  # up to here every subset is tried, where ordering the levels may miss the best


cdef inline double walk_subsets(
    Levels* levels, Scanner* scanner, const NodeView* view
) noexcept nogil:
    """The best gain. Each level's place becomes 1 if it is in that subset, or else 0."""
    cdef Buckets by_level = Buckets(
        levels.count, bucket_stride(levels.count), scanner.sums, NULL, False
    )
    cdef intp n = 1 << (levels.count - 1)
    cdef Buckets steps = Buckets(n, bucket_stride(n), scanner.cells, scanner.sums, False)
    cdef double rows[FEW_LEVELS]
    cdef int moved[1 << (FEW_LEVELS - 1)]
    cdef double signs[1 << (FEW_LEVELS - 1)]
    cdef double* left_rows = scanner.cuts.left_rows
    cdef intp i, level
    fill_buckets(view, levels.numbers, 0, 0, &by_level, left_rows)
    for i in range(levels.count):
        rows[i] = left_rows[i] - (left_rows[i - 1] if i else 0)
    for i in range(n):
        level = 0
        while not ((i + 1) >> level) & 1:
            level += 1
        moved[i] = level
        signs[i] = 1 if (gray_code(i + 1) >> level) & 1 else -1
        left_rows[i] = (left_rows[i - 1] if i else 0) + signs[i] * rows[level]
    fill_steps(view, &by_level, &steps, moved, signs)

    cdef Cut cut = best_edge(scanner, view, &steps, 0)
    for i in range(levels.count):
        levels.places[i] = (gray_code(cut.key + 1) >> i) & 1
    return cut.gain


cdef inline intp gray_code(intp step) noexcept nogil:
    return step ^ (step >> 1)


cdef inline void fill_steps(
    const NodeView* view, const Buckets* by_level, Buckets* steps, const int* moved,
    const double* signs
) noexcept nogil:
    cdef intp k, label, i, part, size, row = 0
    cdef const double* source
    cdef double* target
    for k in range(view.n_responses):
        size = 1 if view.responses[k].scorer.by_class else 2
        for label in range(view.responses[k].n_labels):
            source = by_level.cells + (row + label * size) * by_level.stride
            target = steps.cells + (row + label * size) * steps.stride
            for part in range(size):
                for i in range(steps.count):
                    target[i * size + part] = signs[i] * source[moved[i] * size + part]
        row += rows_of(view, k)
