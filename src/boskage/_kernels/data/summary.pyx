"""A sample of a table's rows, and what it shows of each column. Blocks may hold any numbers."""

import numpy as np

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int8_t, int16_t, int32_t, uint16_t, uint64_t

from ..common.memory cimport address_of
from ..common.types cimport i64, intp, u8, u32

cdef enum:
    TILE_ROWS = 256  # few enough to stay in cache while each column is searched

# A block's kind is the position of its type here.
_TYPES = "f8", "f4", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1", "?"
cdef dict _KINDS = {np.dtype(name): kind for kind, name in enumerate(_TYPES)}


cdef inline double _read(const char* at, int kind) noexcept nogil:
    if kind == 0:
        return (<const double*>at)[0]
    elif kind == 1:
        return (<const float*>at)[0]
    elif kind == 2:
        return (<const i64*>at)[0]
    elif kind == 3:
        return (<const int32_t*>at)[0]
    elif kind == 4:
        return (<const int16_t*>at)[0]
    elif kind == 5:
        return (<const int8_t*>at)[0]
    elif kind == 6:
        return (<const uint64_t*>at)[0]
    elif kind == 7:
        return (<const u32*>at)[0]
    elif kind == 8:
        return (<const uint16_t*>at)[0]
    return (<const u8*>at)[0]


cdef inline bint _has_nan(const char* at, intp n, intp stride, int kind) noexcept nogil:
    """Integer sums vectorise where comparisons do not. Only a NaN carries into the sign bit."""
    cdef uint64_t wide = 0, one = 1
    cdef uint64_t wide_magnitude = (one << 63) - one, wide_fraction = (one << 52) - one
    cdef u32 narrow = 0, magnitude = 0x7FFFFFFF, fraction = 0x7FFFFF
    cdef intp i
    if kind == 0:
        for i in range(n):
            wide |= ((<const uint64_t*>(at + i * stride))[0] & wide_magnitude) + wide_fraction
    else:
        for i in range(n):
            narrow |= ((<const u32*>(at + i * stride))[0] & magnitude) + fraction
    return wide > wide_magnitude or narrow > magnitude


def sample_columns(list blocks, const intp[::1] rows, intp n_columns):
    """These rows as [column, row], and whether each column has a missing value in any row."""
    sample, has_missing = np.empty((n_columns, len(rows))), np.zeros(n_columns, np.uint8)
    cdef double[:, ::1] out = sample
    cdef u8[::1] found = has_missing
    cdef const char* data
    cdef intp first = 0, n_rows, width, down, across, i, j, at, tile, size
    cdef int kind
    for block in blocks:
        if block.dtype not in _KINDS or not block.flags.aligned:
            block = block.astype(np.float64)
        data, kind = <const char*>address_of(block), _KINDS[block.dtype]
        (n_rows, width), (down, across) = block.shape, block.strides
        for j in range(width):
            for i in range(rows.shape[0]):
                out[first + j, i] = _read(data + rows[i] * down + j * across, kind)
        first += width
        if kind > 1:
            continue
        if block.flags.forc and not (
            _has_nan(data, n_rows * width, 4, 1) if kind else _has_nan(data, n_rows * width, 8, 0)
        ):
            continue
        for tile in range(0, n_rows, TILE_ROWS):
            size = min(TILE_ROWS, n_rows - tile)
            for j in range(width):
                at = first - width + j
                if not found[at]:
                    found[at] = _has_nan(data + tile * down + j * across, size, down, kind)
    return sample, has_missing.view(bool)


def summarise(const double[:, ::1] sample, list n_levels, intp n_commonest):
    """For each column: the missing share, the range, and the commonest levels and their shares."""
    cdef intp n_columns = sample.shape[0], n_rows = sample.shape[1], i, j, k, best, n_missing, size
    figures, codes = np.empty((3, n_columns)), np.zeros((n_columns, n_commonest), np.int64)
    shares = np.zeros((n_columns, n_commonest))
    cdef double[:, ::1] figure = figures, share = shares
    cdef i64[:, ::1] code = codes
    cdef i64[::1] counts = np.zeros(max(n_levels) + 1, np.int64)
    cdef double x, low, high
    for j in range(n_columns):
        size, n_missing, low, high = n_levels[j], 0, INFINITY, -INFINITY
        for i in range(n_rows):
            x = sample[j, i]
            n_missing += x != x
            low, high = x if x < low else low, x if x > high else high
            if size and 0 <= x < size:
                k = <intp>x
                counts[k] += 1
        figure[0, j] = n_missing / <double>n_rows
        if n_missing == n_rows:
            low = high = NAN
        figure[1, j], figure[2, j] = low, high
        for k in range(min(n_commonest, size)):
            best = 0
            for i in range(size):
                best = i if counts[i] > counts[best] else best
            code[j, k], share[j, k], counts[best] = best, counts[best] / <double>n_rows, 0
        counts[:size] = 0
    return figures[0], figures[1], figures[2], codes, shares
