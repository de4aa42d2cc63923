# Under monotonic constraints, each node's value is clipped to bounds that its ancestors set.

ctypedef struct Bounds:
    double lower
    double upper


cdef inline double clip(double value, Bounds bounds) noexcept nogil:
    return min(max(value, bounds.lower), bounds.upper)


cdef inline void bound_children(
    int direction, double left_value, double right_value, Bounds* left, Bounds* right
) noexcept nogil:
    """Narrow the bounds that the children of a constrained split have inherited.

    A bound midway between their values keeps all their descendants in order.
    """
    cdef double middle = clip(left_value, left[0]) / 2 + clip(right_value, right[0]) / 2
    if direction > 0:
        left.upper = right.lower = middle
    elif direction < 0:
        left.lower = right.upper = middle
