from .types cimport bits_of, from_bits, u64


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


cdef inline double fast_exp(double x) noexcept nogil:
    """The exponential of a number up to 700, to rounding error, but no less than about 1e-304."""
    x = max(x, -700.0)
    # Adding 1.5 * 2**52 rounds to an integer, and leaves it in the lowest bits.
    cdef double rounded = x * 1.4426950408889634 + 6755399441055744.0
    cdef double exponent = rounded - 6755399441055744.0
    cdef double r = (x - exponent * 0.6931471803691238) - exponent * 1.9082149292705877e-10
    cdef double z = r * r
    # The Pade approximant of degree 6, as (even + odd) / (even - odd).
    cdef double even = 665280 + z * (75600 + z * (840 + z))
    cdef double odd = r * (332640 + z * (10080 + z * 42))
    return from_bits(bits_of((even + odd) / (even - odd)) + (bits_of(rounded) << 52))
