# How far rounding may move a result. They are C macros so that the compiler can fold them.

cdef extern from *:
    """
    #define WEIGHT_TOLERANCE 1e-12
    #define GAIN_TOLERANCE 1e-11
    #define BOUND_TOLERANCE 1e-9
    #define SUM_NOISE 1e-14
    #define WEIGHT_NOISE 1e-12
    #define TINY 1e-300
    """
    # Relative. Sums of weights that are this close count as equal, as 0.1 + 0.2 and 0.3 should.
    const double WEIGHT_TOLERANCE
    # Of a node's highest possible gain. Gains are compared to about this precision.
    const double GAIN_TOLERANCE
    # Relative. A bound and the gain that it bounds are summed in different orders.
    const double BOUND_TOLERANCE
    # What rounding may leave of zero when sums of about 1 cancel.
    const double SUM_NOISE
    # Of a node's weight. A child's weight is found by subtraction, so a smaller one is noise.
    const double WEIGHT_NOISE
    # Stands in for a divisor of zero. Its reciprocal is finite.
    const double TINY
