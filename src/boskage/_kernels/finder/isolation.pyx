"""Random splits of a few drawn rows, which need no ranks and read no other rows."""

from libc.math cimport INFINITY
from libc.string cimport memcpy

from ..common.memory cimport Arena
from ..common.sort cimport count_below, entry, index_of, key_of, sort_entries
from ..common.threads cimport ThreadPool
from ..common.types cimport (
    INTERRUPTED, OK, OUT_OF_MEMORY, Status, intp, next_random, random_below, random_fraction, u32,
    u64,
)
from ..data.columns cimport Column, Columns, value_at
from ..data.subsampler cimport Subsample, Subsampler
from ..splitter.worker cimport EFFORT_BETWEEN_POLLS, Branch, Task
from ..tree.builder cimport TreeBuilder, add_levels
from ..tree.nodes cimport MISSING_RIGHT_BIT, Node, goes_right, leaf
from .split_finder cimport SplitFinder, TreeInput

ctypedef struct Scratch:
    Subsample drawn
    u32* lists[2]  # a split copies a node's rows from one to the other
    u32* pool  # of features
    double* values
    u64* entries
    u64* spare
    intp effort

ctypedef struct Range:
    double low
    double high
    bint has_missing


cdef class IsolationFinder(SplitFinder):
    """A node's value is its depth plus `lengths[n]`, the splits that its n rows would yet take."""

    cdef Columns columns
    cdef Subsampler sampler
    cdef Arena arena
    cdef Scratch** scratch
    cdef const double[::1] lengths
    cdef intp max_depth

    def __init__(
        self, Columns columns, ThreadPool threads, Subsampler sampler, intp max_depth, lengths
    ):
        cdef Arena arena = Arena()
        cdef Scratch* scratch
        cdef intp thread, size = sampler.size
        self.arena, self.columns, self.threads, self.sampler = arena, columns, threads, sampler
        self.n_rows, self.n_values = columns.table.n_rows, 1
        self.max_depth, self.lengths = max_depth, lengths
        self.scratch = <Scratch**>arena.take(threads.size, sizeof(Scratch*))
        for thread in range(threads.size):
            scratch = self.scratch[thread] = <Scratch*>arena.take(1, sizeof(Scratch))
            scratch.drawn = sampler.reserve(arena)
            scratch.lists[0] = scratch.drawn.rows
            scratch.lists[1] = <u32*>arena.take(size, sizeof(u32))
            scratch.pool = <u32*>arena.take(columns.table.n_columns, sizeof(u32))
            scratch.values = <double*>arena.take(size, sizeof(double))
            scratch.entries = <u64*>arena.take(size, sizeof(u64))
            scratch.spare = <u64*>arena.take(size, sizeof(u64))

    cdef Status start_tree(self, int thread, const TreeInput* given, Task* root) noexcept nogil:
        cdef Scratch* scratch = self.scratch[thread]
        self.sampler.draw(given.seed, scratch.drawn)
        memcpy(scratch.pool, given.features, given.n_features * sizeof(u32))
        root.n, root.pool_size = self.sampler.size, given.n_features
        return OK

    cdef Status find_split(
        self, int thread, Task* task, TreeBuilder* tree, bint parallel, Branch* branch
    ) noexcept nogil:
        cdef Scratch* scratch = self.scratch[thread]
        cdef Node* node = &branch.split.node
        cdef const u32* rows = scratch.lists[task.depth & 1] + task.start
        cdef const Column* column
        cdef Range span
        cdef u64 seed = task.seed
        cdef intp at, n_right, n = task.n
        tree.weights[task.node] = tree.n_samples[task.node] = n
        tree.impurities[task.node] = 0
        tree.values[task.node] = task.depth + self.lengths[n]
        branch.found = branch.is_pure = False
        if n < 2 or task.depth >= self.max_depth:
            return OK
        while task.pool_size and not branch.found:
            scratch.effort += n
            if scratch.effort > EFFORT_BETWEEN_POLLS:
                scratch.effort = 0
                if self.threads.stopped(thread):
                    return INTERRUPTED
            at = random_below(&seed, task.pool_size)
            node.feature = scratch.pool[at]
            column = &self.columns.table.columns[node.feature]
            span = read_column(column, rows, n, scratch.values)
            branch.found = span.low < span.high or (span.has_missing and span.low == span.high)
            if not branch.found:  # nor will it vary in any node below
                task.pool_size -= 1
                scratch.pool[at] = scratch.pool[task.pool_size]
                scratch.pool[task.pool_size] = node.feature
        if not branch.found:
            return OK
        if not column.categorical:
            draw_threshold(span, scratch.values, n, &seed, node)
        elif draw_levels(scratch, n, &seed, tree, node) != OK:
            return OUT_OF_MEMORY
        n_right = partition(
            node, tree.levels, span.has_missing or column.categorical, scratch.values, rows, n,
            scratch.lists[~task.depth & 1] + task.start,
        )
        # Values that the node has not seen go with the fewer rows.
        if not (span.has_missing or column.categorical):
            node.feature |= <u32>(2 * n_right < n) << MISSING_RIGHT_BIT
        branch.task, branch.split.n_left = task[0], n - n_right
        return OK

    cdef Status split(
        self, int thread, const Branch* branch, bint parallel, Task* children, TreeBuilder* tree
    ) noexcept nogil:
        children[0].n = branch.split.n_left
        children[1].start += branch.split.n_left
        children[1].n -= branch.split.n_left
        return OK

    cdef Status make_leaf(
        self, int thread, const Task* task, TreeBuilder* tree, bint is_pure
    ) noexcept nogil:
        tree.nodes[task.node] = leaf(0)
        return OK


cdef inline Range read_column(
    const Column* column, const u32* rows, intp n, double* values
) noexcept nogil:
    cdef Range span = Range(INFINITY, -INFINITY, False)
    cdef Column source = column[0]  # a local copy stays in registers
    cdef intp i, at
    if source.rows != NULL:
        for i in range(n):
            at = count_below(source.rows, source.length, rows[i])
            values[i] = value_at(&source, at) if source.rows[at] == rows[i] else 0
            widen(&span, values[i])
    else:
        for i in range(n):
            values[i] = value_at(&source, rows[i])
            widen(&span, values[i])
    return span


cdef inline void widen(Range* span, double value) noexcept nogil:
    span.low = value if value < span.low else span.low
    span.high = value if value > span.high else span.high
    span.has_missing |= value != value


cdef inline void draw_threshold(
    Range span, const double* values, intp n, u64* seed, Node* node
) noexcept nogil:
    """Uniformly among the finite values. If those are all equal, the others are split off."""
    cdef Range finite = span
    cdef intp i
    if span.low == -INFINITY or span.high == INFINITY:
        finite = Range(INFINITY, -INFINITY, False)
        for i in range(n):
            if -INFINITY < values[i] < INFINITY:
                widen(&finite, values[i])
    cdef double fraction = random_fraction(seed)
    node.threshold = finite.low * (1 - fraction) + finite.high * fraction
    if not finite.low <= node.threshold < finite.high:
        node.threshold = finite.low if finite.low < finite.high else span.low
    if span.low == span.high:
        node.threshold = INFINITY
        node.feature |= 1U << MISSING_RIGHT_BIT
    elif span.has_missing:
        node.feature |= <u32>(next_random(seed) & 1) << MISSING_RIGHT_BIT


cdef Status draw_levels(
    Scratch* scratch, intp n, u64* seed, TreeBuilder* tree, Node* node
) noexcept nogil:
    """Any division of the node's levels, and missing values, is as likely as any other."""
    cdef u64* levels = scratch.entries  # each with its number of rows
    cdef u64* chosen = scratch.spare
    cdef u64 state = 0
    cdef double code
    cdef intp i, n_levels = 0, n_chosen = 0, n_right = 0, n_known = 0
    cdef bint flip
    for i in range(n):
        code = scratch.values[i]
        levels[n_known] = entry(<u32>(code if code >= 0 else 0), 1)
        n_known += code >= 0
    sort_entries(levels, n_known, chosen)
    for i in range(1, n_known):
        if key_of(levels[i]) == key_of(levels[n_levels]):
            levels[n_levels] += 1
        else:
            n_levels += 1
            levels[n_levels] = levels[i]
    n_levels += 1
    while n_right == 0 or n_right == n:
        state, n_right = seed[0], 0
        for i in range(n_levels):
            n_right += index_of(levels[i]) * (next_random(seed) & 1)
    # Levels that the node has not seen go left, so that side should have the fewer rows.
    flip = n_known == n and 2 * n_right < n
    for i in range(n_levels):
        chosen[n_chosen] = levels[i]
        n_chosen += <bint>(next_random(&state) & 1) != flip
    return add_levels(tree, chosen, n_chosen, node)


cdef inline intp partition(
    const Node* split, const u32* levels, bint general, const double* values, const u32* rows,
    intp n, u32* target,
) noexcept nogil:
    """Fill `target` from both ends, and count the rows that go right."""
    cdef Node node = split[0]
    cdef intp i, n_right = 0
    if general:
        for i in range(n):
            target[i - n_right] = target[n - 1 - n_right] = rows[i]
            n_right += goes_right(&node, levels, values[i])
    else:
        for i in range(n):
            target[i - n_right] = target[n - 1 - n_right] = rows[i]
            n_right += values[i] > node.threshold
    return n_right
