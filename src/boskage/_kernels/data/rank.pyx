"""Replace each column by dense ranks, once per fit."""

from libc.string cimport memset

import numpy as np

from ..common.scratch_limit import most_at_once

from ..common.memory cimport Arena, address_of
from ..common.sort cimport index_of, key_of, narrow_key, sort_wide, wide_key
from ..common.threads cimport ThreadPool
from ..common.types cimport CACHE_LINE, OK, Status, bit_length, intp, u8, u16, u32, u64, vectorised
from .columns cimport FLOAT64, UINT8, Column, Columns, mask_for, value_at
from .packed_ranks cimport pack_ranks

cdef enum:
    SLOT_BITS = 15  # of the hash table, which stays at most a quarter full
    MAX_GROUP = 16
    GROUP_CELLS = 1 << 18
    BLOCK_COLUMNS = 64
    ROW_BYTES = 28  # that a thread takes for a long column: its scratch, and the unpacked ranks

ctypedef struct Scratch:
    u64* keys
    u64* entries
    u64* spare
    u16* slots
    u64* distinct
    u32* rank_by_id

ctypedef struct Ranking:
    Column** columns  # to work on now
    intp n_columns
    intp group  # neighbouring columns are read together, so a row-major table is read once
    intp pitch
    Scratch* scratch


def rank_columns(Columns columns, ThreadPool threads, bint numbers=True):
    """Rank the categorical columns, and the others too if `numbers`, unless that is done."""
    if columns.rank_bytes is not None:
        return
    cdef Arena arena = Arena()
    cdef Ranking ranking
    cdef Column* column
    cdef intp j, n_columns = 0, longest = 1, n_bytes = 0
    ranking.columns = <Column**>arena.take(columns.table.n_columns, sizeof(Column*))
    for j in range(columns.table.n_columns):
        column = &columns.table.columns[j]
        if numbers or column.categorical:
            ranking.columns[n_columns] = column
            n_columns += 1
            longest = max(longest, column.length)
            n_bytes += most_bytes(column)
    # With padding to round up each block's rows and its start. Untouched pages cost nothing,
    # and NumPy asks for large ones, which save lookups.
    n_bytes += n_bytes // 4 + (4 * longest + CACHE_LINE) * (n_columns // 8 + 1)
    rank_bytes = np.empty(n_bytes, np.uint8)
    if threads.size > most_at_once(ROW_BYTES * longest):
        threads = ThreadPool(most_at_once(ROW_BYTES * longest))
    if n_columns and columns.table.row_starts == NULL:
        rank_packed(&ranking, threads, n_columns, <char*>address_of(rank_bytes))
    elif n_columns:
        rank_unpacked(&ranking, threads, n_columns, <char*>address_of(rank_bytes))
    columns.rank_bytes = rank_bytes


cdef intp most_bytes(const Column* column) noexcept:
    cdef intp n_ranks = 256 if column.storage == UINT8 else column.length
    return (column.length * width_for(column.n_ranks or n_ranks) + 3) & ~3


cdef inline int width_for(intp n_ranks) noexcept nogil:
    return 1 if n_ranks <= 1 << 8 else 2 if n_ranks <= 1 << 16 else 4


cdef Arena prepare(Ranking* ranking, int n_threads, intp length, intp n):
    cdef Scratch* scratch
    ranking.pitch = length | 8  # never a multiple of the cache's set size
    ranking.group = max(1, min(MAX_GROUP, GROUP_CELLS // length, n // (2 * n_threads)))
    # In one block, which the system takes back when it is freed.
    cdef intp n_slots = 1 << min(bit_length(length), <int>SLOT_BITS)
    cdef Arena arena = Arena(n_threads * 8 * ((ranking.group + 2) * length + 2 * n_slots + 1024))
    ranking.scratch = <Scratch*>arena.take(n_threads, sizeof(Scratch))
    for thread in range(n_threads):
        scratch = &ranking.scratch[thread]
        scratch.keys = <u64*>arena.take(ranking.pitch * ranking.group, sizeof(u64))
        scratch.entries = <u64*>arena.take(length, sizeof(u64))
        scratch.spare = <u64*>arena.take(length, sizeof(u64))
        scratch.slots = <u16*>arena.take(n_slots, sizeof(u16))
        scratch.distinct = <u64*>arena.take(n_slots, sizeof(u64))
        scratch.rank_by_id = <u32*>arena.take(n_slots, sizeof(u32))
    return arena


cdef int rank_unpacked(Ranking* ranking, ThreadPool threads, intp n, char* memory) except -1:
    """Rank the first n columns into arrays of their own, one after another in `memory`."""
    cdef intp j, longest = 1
    for j in range(n):
        ranking.columns[j].ranks = memory
        memory += most_bytes(ranking.columns[j])
        longest = max(longest, ranking.columns[j].length)
    cdef Arena _scratch = prepare(ranking, threads.size, longest, n)
    ranking.n_columns = n
    return threads.finish(rank_group, ranking, (n - 1) // ranking.group + 1)


cdef int rank_packed(Ranking* ranking, ThreadPool threads, intp n, char* block) except -1:
    """One block of packed columns at a time, so that the table's ranks never exist twice."""
    cdef intp length = ranking.columns[0].length
    cdef intp size = max(block_columns(length), threads.size)
    while n:
        size = min(size, n)
        n_bytes = sum([most_bytes(ranking.columns[j]) for j in range(size)])
        unpacked = np.empty(n_bytes + CACHE_LINE, np.uint8)
        rank_unpacked(ranking, threads, size, <char*>address_of(unpacked))
        block = pack_ranks(ranking.columns, size, block, threads)
        del unpacked
        ranking.columns += size
        n -= size
    return 0


cdef inline intp block_columns(intp length) noexcept:
    """Long columns take much memory until they are packed, so a row gets half a cache line."""
    return BLOCK_COLUMNS if length < 1 << 20 else 4 * CACHE_LINE // bit_length(length)


cdef Status rank_group(void* context, intp task, int thread) noexcept nogil:
    cdef Ranking* ranking = <Ranking*>context
    cdef Scratch* scratch = &ranking.scratch[thread]
    cdef Column** columns = ranking.columns + task * ranking.group
    cdef intp j, n = min(ranking.group, ranking.n_columns - task * ranking.group)
    cdef intp start = 0, longest = 0
    for j in range(n):
        longest = max(longest, columns[j].length)
    while start < longest:
        for j in range(n):
            if not columns[j].categorical:
                read_keys(columns[j], start, start + 64, scratch.keys + j * ranking.pitch)
        start += 64
    for j in range(n):
        if columns[j].categorical:
            rank_levels(columns[j])
        else:
            rank_numbers(columns[j], scratch.keys + j * ranking.pitch, scratch)
    return OK


cdef vectorised read_keys(const Column* source, intp start, intp end, u64* keys) noexcept nogil:
    cdef Column column = source[0]
    cdef intp i
    for i in range(start, min(end, column.length)):
        if column.storage == FLOAT64:
            keys[i] = wide_key(value_at(&column, i))
        else:
            keys[i] = narrow_key(<float>value_at(&column, i))


cdef inline void lay_out_unpacked(Column* column) noexcept nogil:
    column.rank_stride = width_for(column.n_ranks)
    column.shift, column.mask = 0, mask_for(column.n_ranks)


cdef void rank_levels(Column* column) noexcept nogil:
    lay_out_unpacked(column)
    cdef Column filled = column[0]
    cdef double code
    cdef intp i
    for i in range(filled.length):
        code = value_at(&filled, i)
        set_rank(&filled, i, <u32>(code + 1 if code >= 0 else 0))


cdef void rank_numbers(Column* column, u64* keys, Scratch* scratch) noexcept nogil:
    cdef intp i, n = column.length
    cdef u64* entries = scratch.entries
    # The ids stay clear of the sort of the distinct values, at most a quarter as many.
    cdef u16* ids = <u16*>(scratch.spare + n // 2)
    cdef intp n_distinct = number_distinct(keys, n, ids, scratch)
    if n_distinct:
        keys = scratch.distinct
    sort_wide(keys, n_distinct or n, entries, scratch.spare)
    column.has_missing = keys[index_of(entries[0])] == 0
    column.n_ranks = key_of(entries[(n_distinct or n) - 1]) + 1
    lay_out_unpacked(column)

    cdef Column filled = column[0]
    cdef u32* rank_by_id = scratch.rank_by_id
    if n_distinct:
        for i in range(n_distinct):
            rank_by_id[index_of(entries[i])] = i
        for i in range(n):
            set_rank(&filled, i, rank_by_id[ids[i]])
    else:
        for i in range(n):
            set_rank(&filled, index_of(entries[i]), key_of(entries[i]))


cdef inline void set_rank(Column* column, intp at, u32 rank) noexcept nogil:
    cdef char* address = column.ranks + at * column.rank_stride
    if column.rank_stride == 1:
        (<u8*>address)[0] = rank
    elif column.rank_stride == 2:
        (<u16*>address)[0] = rank
    else:
        (<u32*>address)[0] = rank


cdef intp number_distinct(const u64* keys, intp n, u16* ids, Scratch* scratch) noexcept nogil:
    """Number the distinct keys by hashing, and count them; 0 if they are too many to pay."""
    cdef int n_bits = min(bit_length(n), <int>SLOT_BITS)
    cdef intp i, slot, count = 0, most = (1 << n_bits) // 8 if n < 1 << SLOT_BITS else 1 << 13
    cdef u16* slots = scratch.slots
    cdef u64* distinct = scratch.distinct
    cdef u64 key
    if n < 128:
        return 0
    memset(slots, 0, sizeof(u16) << n_bits)
    for i in range(n):
        key = keys[i]
        slot = ((key ^ (key >> 32)) * 0x9E3779B97F4A7C15ULL) >> (64 - n_bits)
        while slots[slot] and distinct[slots[slot] - 1] != key:
            slot = (slot + 1) & ((1 << n_bits) - 1)
        if not slots[slot]:
            if count == most:
                return 0
            distinct[count] = key
            count += 1
            slots[slot] = count
        ids[i] = slots[slot] - 1
    return count
