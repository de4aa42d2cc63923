# How far rounding may move a result. They are C macros so that the compiler can fold them.

cdef extern from *:
    """
    #define WEIGHT_TOLERANCE 1e-12
    #define GAIN_TOLERANCE 1e-11
    #define BOUND_TOLERANCE 1e-9
    """
    # Relative. Sums of weights that are this close count as equal, as 0.1 + 0.2 and 0.3 should.
    const double WEIGHT_TOLERANCE
    # Of a node's highest possible gain. Gains are compared to about this precision.
    const double GAIN_TOLERANCE
    # Relative. A bound and the gain that it bounds are summed in different orders.
    const double BOUND_TOLERANCE
