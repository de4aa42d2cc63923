# SHAP's loops over a block of rows and the points of a rule. `shap_walk.pyx` has the notation.
# `width` is the number of rows in a block, which is ROWS or 1.

from ..common.types cimport intp, own_doubles

cdef enum:
    ROWS = 32
    POINTS = 16  # in one pass over a tree; deep trees take several passes

ctypedef struct Points:
    double at[POINTS]
    double weight[POINTS]
    double cold_slope[POINTS]  # weight (o - z) / f where o is 0, which is the same for any z
    intp n


cdef inline void weigh_edge(
    const Points* points, double zero_fraction, const double* earlier_inverse, own_doubles inverse,
    own_doubles slope, own_doubles stays_hot, own_doubles turns_cold,
) noexcept nogil:
    cdef double cold
    cdef intp q
    for q in range((points.n + 7) & ~7):
        cold = zero_fraction * (1 - points.at[q])
        inverse[q] = 1 / (cold + points.at[q])
        slope[q] = points.weight[q] * (1 - zero_fraction) * inverse[q]
        stays_hot[q] = (cold + points.at[q]) * earlier_inverse[q]
        turns_cold[q] = cold * earlier_inverse[q]


cdef inline void pass_rows(
    const double* was_hot, const double* right, double side, own_doubles hot, intp width
) noexcept nogil:
    cdef intp r
    for r in range(width):
        hot[r] = was_hot[r] * (1.0 if right[r] == side else 0.0)


cdef inline void multiply(
    const double* before, const double* was_hot, const double* hot, double stays_hot,
    double turns_cold, double stays_cold, own_doubles after, intp width,
) noexcept nogil:
    cdef double cold
    cdef intp r
    for r in range(width):
        cold = turns_cold if was_hot[r] else stays_cold
        after[r] = before[r] * (stays_hot if hot[r] else cold)


cdef inline void add_scaled(
    own_doubles sums, const double* terms, double scale, intp n_points, intp width
) noexcept nogil:
    cdef intp q, r
    for q in range(n_points):
        for r in range(width):
            sums[q * width + r] += scale * terms[q * width + r]
