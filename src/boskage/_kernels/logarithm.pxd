from .base cimport bits_of, from_bits, u64


cdef inline double fast_log(double x) noexcept nogil:
    """The natural logarithm of a positive normal number, to rounding error.

    Unlike libm's it vectorises, and gives the same bits on every platform.
    """
    # Write x as m * 2**exponent with m within a factor sqrt(2) of 1.
    cdef u64 biased = (bits_of(x) + 0x00095F619980C433ULL) >> 52
    cdef double m = from_bits(bits_of(x) - (biased << 52) + (1023ULL << 52))
    cdef double exponent = from_bits(biased | 0x4330000000000000ULL) - 4503599627371519.0
    # log m = 2 atanh(s), whose series converges fast as |s| < 0.172.
    cdef double s = (m - 1) / (m + 1)
    cdef double z = s * s
    cdef double zz = z * z
    cdef double even = 2 + zz * (2 / 5.0 + zz * (2 / 9.0 + zz * (2 / 13.0 + zz * (2 / 17.0))))
    cdef double odd = 2 / 3.0 + zz * (2 / 7.0 + zz * (2 / 11.0 + zz * (2 / 15.0 + zz * (2 / 19.0))))
    return exponent * 0.6931471805599453 + s * (even + z * odd)


cdef inline double x_log_x(double x) noexcept nogil:
    """Zero, near enough, at zero and at the tiny negatives that subtraction leaves."""
    x = max(x, 1e-300)
    return x * fast_log(x)
