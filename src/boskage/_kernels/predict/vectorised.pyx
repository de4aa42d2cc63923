"""Vectorised traversal. A small tree is faster to sweep than to descend: every split is applied to
all rows of a tile, without branches.

Values are first replaced by one-byte codes, so that a vector holds many rows. A number's code is
its rank among 255 of its feature's thresholds, and a level's says where seven splits send it.
"""

from libc.string cimport memset

from ..common.memory cimport Arena
from ..common.sort cimport entry, index_of, key_of, sort_entries, sort_wide, wide_key
from ..common.types cimport CACHE_LINE, bit_length, intp, own_doubles, u8, u32, u64, vectorised
from ..tree.nodes cimport FEATURE_MASK, LEVEL_BITS, LEVEL_LIST, MISSING_RIGHT_BIT, Node, TreeView
from .batch cimport Batch, is_stopped, record_leaves
from .sparse_rows cimport scatter_part

cdef extern from *:
    ctypedef u8* own_bytes "uint8_t* __restrict"

cdef enum:
    MAX_LEAVES = 256
    THRESHOLDS_PER_COLUMN = 255
    SETS_PER_COLUMN = 7  # so that their codes are positive
    MAX_TILE_ROWS = 1024
    ROW_STEP = 128  # tiles are swept in multiples of this
    CACHED_BYTES = 1 << 18
    MAX_COLUMNS = 1 << 14
    MAX_LEVELS = 1 << 13
    # In tests, what a descent of a tree costs, a column of sets, and a step of a binary search.
    DESCENT_COST = 600
    SETS_COST = 32
    SEARCH_COST = 16

ctypedef struct Planning:
    const Node** nodes  # of each test
    const u32** levels
    u64* by_feature  # entries of the tests
    u64* keys
    u64* entries
    u64* spare


cdef class Sweep:
    """Some trees as tests of codes. Immutable, so any number of threads may share one."""

    cdef void run(self, const Batch* batch, intp start, intp end, int thread) noexcept nogil:
        cdef char* tile = batch.tiles + thread * self.tile_bytes
        tile += -<size_t>tile & (CACHE_LINE - 1)
        while start < end and not is_stopped(batch, thread):
            sweep_tile(self, batch, start, min(end - start, self.tile_rows), <u8*>tile)
            start += self.tile_rows


cdef Sweep plan_sweep(const TreeView* trees, intp n_trees):
    """None if the trees are too large to repay it."""
    cdef intp t, start = 0, end, cost, n = 0
    for t in range(n_trees):
        if trees[t].n_nodes >= 2 * MAX_LEAVES:
            return None
        n += trees[t].n_nodes // 2
    cdef Sweep sweep = Sweep()
    cdef Arena scratch = Arena(48 * n + 4096)
    cdef Planning plan = Planning(
        <const Node**>scratch.take(n, 8), <const u32**>scratch.take(n, 8), <u64*>scratch.take(n, 8),
        <u64*>scratch.take(n, 8), <u64*>scratch.take(n, 8), <u64*>scratch.take(n, 8),
    )
    sweep.arena = Arena(1 << 14)
    sweep.tests = <Test*>sweep.arena.take(n, sizeof(Test))
    sweep.leaves = <u32*>sweep.arena.take(n + n_trees, sizeof(u32))
    sweep.values = <double*>sweep.arena.take(n + n_trees, sizeof(double))
    for t in range(n_trees):
        list_tests(sweep, &trees[t], &plan, start, start + t)
        start += trees[t].n_nodes // 2
    sort_entries(plan.by_feature, n, plan.spare)
    for t in range(n):
        sweep.n_codings += t == 0 or key_of(plan.by_feature[t]) != key_of(plan.by_feature[t - 1])
    sweep.codings = <Coding*>sweep.arena.take(sweep.n_codings, sizeof(Coding))
    cost, end = n, 0
    for t in range(sweep.n_codings):
        start = end
        while end < n and key_of(plan.by_feature[end]) == key_of(plan.by_feature[start]):
            end += 1
        sweep.codings[t].feature = key_of(plan.by_feature[start]) >> 1
        sweep.codings[t].column = sweep.n_columns
        if key_of(plan.by_feature[start]) & 1:
            cost += plan_sets(sweep, &sweep.codings[t], &plan, start, end - start)
        else:
            cost += plan_thresholds(sweep, &sweep.codings[t], &plan, start, end - start)
        if cost > DESCENT_COST * (n_trees + 2) or sweep.n_columns > MAX_COLUMNS:
            return None
    sweep.tile_rows = (CACHED_BYTES // (sweep.n_columns + 1)) & -ROW_STEP
    sweep.tile_rows = min(max(sweep.tile_rows, 2 * ROW_STEP), <intp>MAX_TILE_ROWS)
    sweep.tile_bytes = (sweep.n_columns + 1) * pitch_of(sweep)
    return sweep


cdef inline intp pitch_of(Sweep sweep) noexcept nogil:
    """Not a power of two, so that columns fall in different sets of the cache."""
    return sweep.tile_rows + CACHE_LINE


cdef void list_tests(
    Sweep sweep, const TreeView* tree, Planning* plan, intp test, intp first_leaf
) noexcept:
    """Number the leaves from left to right, and list the splits with parents before children."""
    cdef u32 n_leaves[2 * MAX_LEAVES]
    cdef u32 first[2 * MAX_LEAVES]
    cdef const Node* node
    cdef intp k, left
    cdef bint is_set
    for k in reversed(range(tree.n_nodes)):
        left = k + tree.nodes[k].jump
        n_leaves[k] = 1 if left == k else n_leaves[left] + n_leaves[left + 1]
    first[0] = 0
    for k in range(tree.n_nodes):
        node = &tree.nodes[k]
        if node.jump == 0:
            sweep.leaves[first_leaf + first[k]] = k
            if tree.n_values:
                sweep.values[first_leaf + first[k]] = tree.weight * tree.values[k * tree.n_values]
            continue
        left = k + node.jump
        first[left], first[left + 1] = first[k], first[k] + n_leaves[left]
        sweep.tests[test].here, sweep.tests[test].right = first[k], first[left + 1]
        plan.nodes[test], plan.levels[test] = node, tree.levels
        is_set = node.feature & (LEVEL_BITS | LEVEL_LIST) != 0
        plan.by_feature[test] = entry(2 * (node.feature & FEATURE_MASK) + is_set, test)
        test += 1


cdef intp plan_thresholds(
    Sweep sweep, Coding* coding, const Planning* plan, intp start, intp n
) except -1:
    """Complete one feature's tests, and return the cost of coding it."""
    cdef const u64* tests = plan.by_feature + start
    cdef const Node* node
    cdef intp i, rank, test
    for i in range(n):
        plan.keys[i] = threshold_key(plan.nodes[index_of(tests[i])].threshold)
    sort_wide(plan.keys, n, plan.entries, plan.spare)
    cdef intp n_distinct = key_of(plan.entries[n - 1]) + 1
    coding.depth = bit_length(n_distinct)
    coding.n_columns = (n_distinct - 1) // THRESHOLDS_PER_COLUMN + 1
    coding.thresholds = <u64*>sweep.arena.take(1 << coding.depth, sizeof(u64))
    memset(coding.thresholds, 0xFF, sizeof(u64) << coding.depth)
    for i in range(n):
        rank, test = key_of(plan.entries[i]), index_of(tests[index_of(plan.entries[i])])
        node = plan.nodes[test]
        coding.thresholds[heap_position(rank, coding.depth)] = threshold_key(node.threshold)
        sweep.tests[test].bits = 0xFF
        coding.missing_right |= node.feature >> MISSING_RIGHT_BIT
        sweep.tests[test].bound = rank % THRESHOLDS_PER_COLUMN - 128
        sweep.tests[test].column = coding.column + rank // THRESHOLDS_PER_COLUMN
        sweep.tests[test].column += coding.n_columns * (node.feature >> MISSING_RIGHT_BIT)
    sweep.n_columns += coding.n_columns << coding.missing_right
    return SEARCH_COST * (coding.depth + 4)


cdef inline u64 threshold_key(double threshold) noexcept:
    """No value exceeds a NaN."""
    return wide_key(threshold) if threshold == threshold else <u64>-1


cdef inline intp heap_position(intp rank, int depth) noexcept:
    """In a complete search tree, whose root is at 1 and whose node k has children 2k and 2k + 1."""
    cdef intp path = (1 << depth) + rank + 1
    return path >> bit_length(path & -path)


cdef intp plan_sets(
    Sweep sweep, Coding* coding, const Planning* plan, intp start, intp n
) except -1:
    """Likewise for splits of categories."""
    cdef const u64* tests = plan.by_feature + start
    cdef const Node* node
    cdef const u32* words
    cdef u8* sets
    cdef intp i, k, test, n_levels = 0
    for i in range(n):
        node = plan.nodes[index_of(tests[i])]
        words = plan.levels[index_of(tests[i])] + node.first_word
        if node.feature & LEVEL_BITS:
            n_levels = max(n_levels, 32 * <intp>node.n_words)
        for k in range(0 if node.feature & LEVEL_BITS else node.n_words):
            n_levels = max(n_levels, <intp>words[k] + 1)
    coding.n_levels, coding.n_columns = n_levels + 1, (n - 1) // SETS_PER_COLUMN + 1
    sweep.n_columns += MAX_COLUMNS + 1 if n_levels > MAX_LEVELS else coding.n_columns
    if sweep.n_columns > MAX_COLUMNS:
        return 0
    coding.sets = <u8*>sweep.arena.take(coding.n_columns, coding.n_levels)
    for i in range(n):
        test = index_of(tests[i])
        node, sets = plan.nodes[test], coding.sets + i // SETS_PER_COLUMN * coding.n_levels
        words = plan.levels[test] + node.first_word
        sweep.tests[test].column = coding.column + i // SETS_PER_COLUMN
        sweep.tests[test].bits = 1 << (i % SETS_PER_COLUMN)
        if node.feature & LEVEL_BITS:
            for k in range(32 * <intp>node.n_words):
                sets[k] |= ((words[k >> 5] >> (k & 31)) & 1) << (i % SETS_PER_COLUMN)
        else:
            for k in range(<intp>node.n_words):
                sets[words[k]] |= sweep.tests[test].bits
    return SETS_COST * (coding.n_columns + 2)


cdef vectorised sweep_tile(
    Sweep sweep, const Batch* batch, intp start, intp n, u8* tile
) noexcept nogil:
    cdef u32 leaves[MAX_TILE_ROWS]
    cdef const TreeView* tree
    cdef intp i, t, test = 0, pitch = pitch_of(sweep), whole = (n + ROW_STEP - 1) & -ROW_STEP
    cdef u8* at = tile + sweep.n_columns * pitch
    cdef const u32* nodes
    cdef double values[MAX_TILE_ROWS]
    for i in range(sweep.n_codings):
        read_column(batch, sweep.codings[i].feature, start, n, values)
        encode(&sweep.codings[i], values, n, tile, pitch)
    for t in range(batch.n_trees):
        tree = &batch.trees[t]
        memset(at, 0, whole)
        apply_tests(sweep.tests + test, tree.n_nodes // 2, tile, pitch, whole, at)
        if batch.leaves == NULL and tree.n_values == 1:
            add_values(
                sweep.values + test + t, at, n, batch.width,
                batch.sums + start * batch.width + tree.column,
            )
        else:
            nodes = sweep.leaves + test + t
            for i in range(n):
                leaves[i] = nodes[at[i]]
            record_leaves(batch[0], t, start, n, leaves)
        test += tree.n_nodes // 2


cdef inline void apply_tests(
    const Test* tests, intp n_tests, const u8* tile, intp pitch, intp n, u8* at
) noexcept nogil:
    """Four to a pass, which saves loading and storing `at`."""
    cdef intp k
    cdef const Test* t
    for k in range(0, n_tests & -4, 4):
        t = tests + k
        if t[0].bits & t[1].bits & t[2].bits & t[3].bits == 0xFF:
            apply_four(t, False, tile, pitch, n, at)
        else:
            apply_four(t, True, tile, pitch, n, at)
    for k in range(n_tests & -4, n_tests):
        apply_one(tests + k, tile + tests[k].column * pitch, n, at)


cdef inline void apply_four(
    const Test* tests, bint masked, const u8* tile, intp pitch, intp n, own_bytes at
) noexcept nogil:
    cdef Test a = tests[0], b = tests[1], c = tests[2], d = tests[3]
    cdef u8 leaf
    cdef intp i
    for i in range(n & -ROW_STEP):
        leaf = advance(&a, masked, tile[a.column * pitch + i], at[i])
        leaf = advance(&b, masked, tile[b.column * pitch + i], leaf)
        leaf = advance(&c, masked, tile[c.column * pitch + i], leaf)
        at[i] = advance(&d, masked, tile[d.column * pitch + i], leaf)


cdef inline void apply_one(const Test* given, const u8* codes, intp n, own_bytes at) noexcept nogil:
    cdef Test test = given[0]
    cdef intp i
    for i in range(n & -ROW_STEP):
        at[i] = advance(&test, True, codes[i], at[i])


cdef inline u8 advance(const Test* test, bint masked, u8 code, u8 leaf) noexcept nogil:
    """Given a test by value, Clang would hold it in one word, and compare in lanes of 64 bits."""
    if masked:
        code &= test.bits
    return test.right if (<signed char>code > test.bound) & (leaf == test.here) else leaf


cdef inline void add_values(
    const double* values, const u8* at, intp n, intp width, own_doubles sums
) noexcept nogil:
    cdef intp i
    if width == 1:
        for i in range(n):
            sums[i] += values[at[i]]
    else:
        for i in range(n):
            sums[i * width] += values[at[i]]


cdef inline void read_column(
    const Batch* batch, intp feature, intp start, intp n, own_doubles values
) noexcept nogil:
    """Of n rows, and zeros up to a multiple of 4."""
    cdef intp i, pitch = batch.n_columns, first = start * pitch + feature
    for i in range(0 if batch.rows == NULL else n, (n + 3) & -4):
        values[i] = 0
    if batch.rows == NULL:
        scatter_part(batch.sparse, feature, start, n, values)
    elif batch.is_float32:
        for i in range(n):
            values[i] = (<const float*>batch.rows)[first + i * pitch]
    else:
        for i in range(n):
            values[i] = (<const double*>batch.rows)[first + i * pitch]


cdef inline void encode(
    const Coding* given, const double* values, intp n, u8* tile, intp pitch
) noexcept nogil:
    """Fill one feature's columns of the tile."""
    cdef u64 keys[MAX_TILE_ROWS]
    cdef int ranks[MAX_TILE_ROWS]
    cdef u8 missing[MAX_TILE_ROWS]
    cdef Coding coding = given[0]
    cdef u8* codes = tile + coding.column * pitch
    cdef intp i, k
    cdef int first, last = coding.n_levels - 1
    if coding.sets != NULL:
        for i in range(n):
            ranks[i] = <int>(values[i] if (values[i] >= 0) & (values[i] < last) else last)
        for k in range(coding.n_columns):
            look_up(coding.sets + k * coding.n_levels, ranks, n, codes + k * pitch)
        return
    for i in range((n + 3) & -4):
        keys[i] = wide_key(values[i])
    for i in range(0, n, 4):
        count_lower(coding.thresholds, coding.depth, keys + i, ranks + i)
    for i in range(n if coding.missing_right else 0):
        missing[i] = keys[i] == 0
    for k in range(coding.n_columns):
        first = k * THRESHOLDS_PER_COLUMN
        for i in range(n):
            codes[i] = min(max(ranks[i] - first, 0), <int>THRESHOLDS_PER_COLUMN) - 128
        if coding.missing_right:
            raise_missing(codes, missing, n, codes + coding.n_columns * pitch)
        codes += pitch


cdef inline void look_up(const u8* sets, const int* levels, intp n, own_bytes codes) noexcept nogil:
    cdef intp i
    for i in range(n):
        codes[i] = sets[levels[i]]


cdef inline void raise_missing(
    const u8* codes, const u8* missing, intp n, own_bytes raised
) noexcept nogil:
    cdef u8 code
    cdef intp i
    for i in range(n):
        code = codes[i]  # read in any case, or else the loop would not vectorise
        raised[i] = 127 if missing[i] else code


cdef inline void count_lower(
    const u64* thresholds, int depth, const u64* keys, int* ranks
) noexcept nogil:
    """Four searches, whose loads overlap. No threshold is lower than a missing value."""
    cdef u64 a = 1, b = 1, c = 1, d = 1, first = 1ULL << depth
    cdef int _
    for _ in range(depth):
        a += a + (thresholds[a] < keys[0])
        b += b + (thresholds[b] < keys[1])
        c += c + (thresholds[c] < keys[2])
        d += d + (thresholds[d] < keys[3])
    ranks[0], ranks[1], ranks[2], ranks[3] = a - first, b - first, c - first, d - first
