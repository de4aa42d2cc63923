"""Replace each column by dense ranks, once per fit."""

from libc.stdlib cimport malloc
from libc.string cimport memset

from .base cimport OK, OUT_OF_MEMORY, Status, bit_length, intp, u8, u16, u32, u64, vectorised
from .columns cimport Column, Columns, value_at
from .memory cimport Arena
from .sort cimport index_of, key_of, sort_wide, wide_key
from .threads cimport Team

cdef enum:
    SLOT_BITS = 15  # of the hash table, which stays at most a quarter full
    MAX_GROUP = 16
    GROUP_CELLS = 1 << 18

ctypedef struct Scratch:
    u64* keys
    u64* entries
    u64* spare
    u16* slots
    u64* distinct
    u32* rank_by_id

ctypedef struct Ranking:
    Column* columns
    intp n_columns
    intp group  # neighbouring columns are read together, so a row-major table is read once
    intp pitch
    bint numbers
    Scratch* scratch


def rank_columns(Columns columns, Team team, bint numbers=True):
    """Rank the categorical columns, and the others too if `numbers`."""
    cdef Arena arena = Arena()
    cdef Ranking ranking
    cdef Scratch* scratch
    cdef Status status
    cdef intp j, length = 1
    ranking.columns = columns.table.columns
    ranking.n_columns = columns.table.n_columns
    ranking.numbers = numbers
    for j in range(ranking.n_columns):
        length = max(length, ranking.columns[j].length)
    ranking.pitch = length | 8  # never a multiple of the cache's set size
    ranking.group = max(1, min(MAX_GROUP, GROUP_CELLS // length, ranking.n_columns // team.size))
    ranking.scratch = <Scratch*>arena.take(team.size, sizeof(Scratch))
    for j in range(team.size):
        scratch = &ranking.scratch[j]
        scratch.keys = <u64*>arena.take(ranking.pitch * ranking.group, sizeof(u64))
        scratch.entries = <u64*>arena.take(length, sizeof(u64))
        scratch.spare = <u64*>arena.take(length, sizeof(u64))
        scratch.slots = <u16*>arena.take(1 << SLOT_BITS, sizeof(u16))
        scratch.distinct = <u64*>arena.take(1 << SLOT_BITS, sizeof(u64))
        scratch.rank_by_id = <u32*>arena.take(1 << SLOT_BITS, sizeof(u32))
    with nogil:
        status = team.run(rank_group, &ranking, (ranking.n_columns - 1) // ranking.group + 1)
    team.check(status)


cdef Status rank_group(void* context, intp task, int thread) noexcept nogil:
    cdef Ranking* ranking = <Ranking*>context
    cdef Scratch* scratch = &ranking.scratch[thread]
    cdef Column* columns = ranking.columns + task * ranking.group
    cdef intp j, n = min(ranking.group, ranking.n_columns - task * ranking.group)
    cdef intp start = 0, longest = 0
    cdef Status status = OK
    for j in range(n):
        if ranking.numbers and not columns[j].categorical:
            longest = max(longest, columns[j].length)
    while start < longest:
        for j in range(n):
            read_keys(columns[j], start, start + 64, scratch.keys + j * ranking.pitch)
        start += 64
    for j in range(n):
        if columns[j].categorical:
            status = status or rank_levels(&columns[j])
        elif ranking.numbers:
            status = status or rank_numbers(&columns[j], scratch.keys + j * ranking.pitch, scratch)
    return status


cdef vectorised read_keys(Column column, intp start, intp end, u64* keys) noexcept nogil:
    cdef intp i
    for i in range(start, min(end, column.length)):
        keys[i] = wide_key(value_at(&column, i))


cdef bint allocate_ranks(Column* column) noexcept nogil:
    column.width = 1 if column.n_ranks <= 1 << 8 else 2 if column.n_ranks <= 1 << 16 else 4
    column.ranks = malloc(column.length * column.width)
    return column.ranks != NULL


cdef Status rank_levels(Column* column) noexcept nogil:
    if not allocate_ranks(column):
        return OUT_OF_MEMORY
    cdef Column filled = column[0]
    cdef double code
    cdef intp i
    for i in range(filled.length):
        code = value_at(&filled, i)
        set_rank(&filled, i, <u32>(code + 1 if code >= 0 else 0))
    return OK


cdef Status rank_numbers(Column* column, u64* keys, Scratch* scratch) noexcept nogil:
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
    if not allocate_ranks(column):
        return OUT_OF_MEMORY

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
    return OK


cdef inline void set_rank(Column* column, intp at, u32 rank) noexcept nogil:
    if column.width == 1:
        (<u8*>column.ranks)[at] = rank
    elif column.width == 2:
        (<u16*>column.ranks)[at] = rank
    else:
        (<u32*>column.ranks)[at] = rank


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
