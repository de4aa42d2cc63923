"""Stable sorts of integer keys."""

from libc.string cimport memcpy, memset

from .types cimport bit_length, intp, u32, u64, vectorised

cdef enum:
    FEW_BITS = 7
    MAX_INSERTION_SORT = 24  # entries; more repay the counters of a radix sort
    FEW = 1 << FEW_BITS
    MAX_DIGIT_BITS = 11
    CACHED = 1 << 16  # entries that, with their spare, fit the second-level cache
    PART_BITS = 11


cdef inline void sort_few(u64* entries, intp n, u32 low, u64* spare) noexcept nogil:
    """Place each entry by counting the smaller ones: quadratic, but in vectors and branch-free."""
    cdef int keys[FEW]
    cdef int places[FEW]
    cdef int smaller
    cdef intp i, j, whole = (n + 15) & ~15
    for i in range(whole):
        spare[i] = entries[i]
        keys[i] = (((key_of(entries[i]) - low) << FEW_BITS) | <u32>i) & 0x7FFFFFFF
    for i in range(whole):
        smaller = 0
        for j in range(n):
            smaller += keys[j] < keys[i]
        places[i] = smaller
    for i in range(n):
        entries[places[i]] = spare[i]


cdef inline void insertion_sort(u64* entries, intp n) noexcept nogil:
    cdef u64 moved
    cdef intp i, j
    for i in range(1, n):
        moved, j = entries[i], i
        while j and key_of(entries[j - 1]) > key_of(moved):
            entries[j] = entries[j - 1]
            j -= 1
        entries[j] = moved


cdef inline void radix_sort(
    u64* entries, intp n, u32 low, int n_bits, u64* spare
) noexcept nogil:
    cdef u32 starts[1 << MAX_DIGIT_BITS]
    cdef int widest = min(bit_length(n), <int>MAX_DIGIT_BITS)
    cdef int n_passes = (n_bits + widest - 1) // widest
    cdef int width = (n_bits + n_passes - 1) // n_passes
    cdef u32 total, count, digit, mask = (1 << width) - 1
    cdef u64* source = entries
    cdef int shift = 0
    cdef intp i
    while shift < n_bits:
        memset(starts, 0, sizeof(u32) << width)
        for i in range(n):
            starts[((key_of(source[i]) - low) >> shift) & mask] += 1
        total = 0
        for i in range(mask + 1):
            count = starts[i]
            starts[i] = total
            total += count
        for i in range(n):
            digit = ((key_of(source[i]) - low) >> shift) & mask
            spare[starts[digit]] = source[i]
            starts[digit] += 1
        source, spare = spare, source
        shift += width
    if source != entries:
        memcpy(entries, source, n * sizeof(u64))


cdef inline void sort_in_parts(u64* entries, intp n, u32 low, int shift, u64* spare) noexcept nogil:
    """Distribute entries by their top bits into parts that fit the cache, and sort each there."""
    cdef u32 parts[1 << PART_BITS]
    cdef u32 ends[1 << PART_BITS]
    cdef u32 total = 0, count, part = 0
    cdef intp i, start = 0
    memset(parts, 0, sizeof(parts))
    for i in range(n):
        parts[(key_of(entries[i]) - low) >> shift] += 1
    ends[0] = 0
    for i in range(1 << PART_BITS):
        count = parts[i]
        if total > ends[part] and total + count - ends[part] > CACHED // 2:
            part += 1
            ends[part] = total
        parts[i] = part
        total += count
    for i in range(n):
        count = parts[(key_of(entries[i]) - low) >> shift]
        spare[ends[count]] = entries[i]
        ends[count] += 1
    memcpy(entries, spare, n * sizeof(u64))
    for i in range(part + 1):
        sort_entries(entries + start, ends[i] - start, spare)
        start = ends[i]


cdef vectorised sort_any(u64* entries, intp n, u64* spare) noexcept nogil:
    cdef u32 low = 0xFFFFFFFFU, high = 0
    cdef intp i
    for i in range(n):
        low = min(low, key_of(entries[i]))
        high = max(high, key_of(entries[i]))
    if low >= high:
        return
    cdef int n_bits = bit_length(high - low)
    if n <= FEW and n_bits + FEW_BITS < 32:
        sort_few(entries, n, low, spare)
    elif n <= MAX_INSERTION_SORT:
        insertion_sort(entries, n)
    elif n > CACHED and n_bits > MAX_DIGIT_BITS:
        sort_in_parts(entries, n, low, n_bits - PART_BITS, spare)
    else:
        radix_sort(entries, n, low, n_bits, spare)


cdef void sort_entries(u64* entries, intp n, u64* spare) noexcept nogil:
    """Sort by key. Both arrays need SLACK spare elements."""
    sort_any(entries, n, spare)


cdef void sort_wide(const u64* keys, intp n, u64* entries, u64* spare) noexcept nogil:
    """Fill `entries` with the indices of 64-bit keys in order, each under its dense rank."""
    cdef intp i, start = 0, end
    cdef u64 differing, lower_halves = 0
    cdef u32 rank = 0
    for i in range(n):
        entries[i] = entry(key_of(keys[i]), i)
        lower_halves |= <u32>keys[i]
    sort_any(entries, n, spare)
    if not lower_halves:
        number_keys(entries, n, 0)
        return
    while start < n:
        # The lower half of the keys matters only among rows that agree on the upper half.
        end = start + 1
        differing = 0
        while end < n and key_of(entries[end]) == key_of(entries[start]):
            differing |= keys[index_of(entries[end])] ^ keys[index_of(entries[start])]
            end += 1
        if differing:
            for i in range(start, end):
                entries[i] = entry(<u32>keys[index_of(entries[i])], index_of(entries[i]))
            sort_any(entries + start, end - start, spare)
        rank = number_keys(entries + start, end - start, rank) + 1
        start = end


cdef inline u32 number_keys(u64* entries, intp n, u32 rank) noexcept nogil:
    """Replace sorted keys by dense ranks from `rank` on, and return the last."""
    cdef u32 previous = key_of(entries[0])
    cdef intp i
    for i in range(n):
        rank += key_of(entries[i]) != previous
        previous = key_of(entries[i])
        entries[i] = entry(rank, index_of(entries[i]))
    return rank
