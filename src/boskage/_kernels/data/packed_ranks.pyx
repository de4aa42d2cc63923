"""Pack neighbouring columns' ranks into a block, row by row and bit to bit.

Most nodes hold a few scattered rows, and want several features of each. In a block, one cache line
serves them all.
"""

from libc.string cimport memset

from ..common.memory cimport Arena
from ..common.paths cimport PACKED_RANKS, note_path
from ..common.threads cimport ThreadPool
from ..common.types cimport CACHE_LINE, OK, Status, bit_length, intp, u32, u64, vectorised
from .columns cimport Column, rank_at

cdef enum:
    PACK_ROWS = 256

ctypedef struct Packing:
    Column** columns
    intp n_columns
    Column* packed  # where they move to


cdef char* pack_ranks(Column** columns, intp n, char* block, ThreadPool threads) except NULL:
    """Move ranked columns of one length into a block. Return its end."""
    cdef Arena arena = Arena()
    cdef Packing packing = Packing(columns, n, <Column*>arena.take(n, sizeof(Column)))
    cdef intp j
    note_path(PACKED_RANKS)
    block = lay_out(&packing, block)
    threads.finish(pack_rows, &packing, (columns[0].length - 1) // (16 * PACK_ROWS) + 1)
    for j in range(n):
        columns[j][0] = packing.packed[j]
    return block


cdef char* lay_out(Packing* packing, char* block) noexcept:
    """Give each column its bits in the rows of a block. Return the block's end."""
    cdef Column* packed = packing.packed
    cdef intp j, width, stride, n_bits = 0
    block += -<size_t>block & (CACHE_LINE - 1)
    for j in range(packing.n_columns):
        packed[j] = packing.columns[j][0]
        width = bit_length(packed[j].mask)
        if n_bits % 8 + width > 32:
            n_bits += -n_bits & 7
        packed[j].ranks, packed[j].shift = block + n_bits // 8, n_bits % 8
        n_bits += width
    stride = max((n_bits + 31) // 32, 1) * 4
    if 8 * stride >= 7 << bit_length(stride - 1):  # a little more, and no row straddles two lines
        stride = 1 << bit_length(stride - 1)
    for j in range(packing.n_columns):
        packed[j].rank_stride = stride
    return block + stride * packed.length


cdef Status pack_rows(void* context, intp task, int thread) noexcept nogil:
    cdef const Packing* packing = <Packing*>context
    cdef intp part, start
    for part in range(16 * task, 16 * (task + 1)):
        start = part * PACK_ROWS
        pack_part(packing, start, min(<intp>PACK_ROWS, packing.packed.length - start))
    return OK


cdef vectorised pack_part(const Packing* packing, intp start, intp n) noexcept nogil:
    """Gather each row's bits, and write them out whenever four bytes are full."""
    cdef u64 bits[PACK_ROWS]
    cdef Column source
    cdef char* word = packing.packed.ranks
    cdef intp i, j, shift, stride = packing.packed.rank_stride
    memset(bits, 0, sizeof(bits))
    for j in range(packing.n_columns):
        source = packing.columns[j][0]
        shift = 8 * (packing.packed[j].ranks - word) + packing.packed[j].shift
        if shift >= 32 and source.mask:
            write_words(bits, n, word + start * stride, stride)
            word, shift = word + 4, shift - 32
        for i in range(n if source.mask else 0):
            bits[i] |= <u64>rank_at(&source, start + i) << shift
    while word < packing.packed.ranks + stride:
        write_words(bits, n, word + start * stride, stride)
        word += 4


cdef inline void write_words(u64* bits, intp n, char* words, intp stride) noexcept nogil:
    cdef intp i
    for i in range(n):
        (<u32*>(words + i * stride))[0] = <u32>bits[i]
        bits[i] >>= 32
