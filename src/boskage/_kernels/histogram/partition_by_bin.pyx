"""Carry out the split of a summed node. Most rows move by their bin, without a look at ranks."""

from libc.string cimport memcpy

from ..common.sort cimport count_below, entry
from ..common.threads cimport ThreadPool
from ..common.types cimport SLACK, Status, intp, own_u32s, prefetch, u8, u16, u32, u64, vectorised
from ..data.columns cimport Column, rank_at
from ..splitter.cuts cimport MISSING_GO_RIGHT, Split
from ..splitter.partition cimport encode_gap, encode_split
from ..splitter.worker cimport Branch, Piece, Worker, count_thread_parts, rows_of
from ..tree.builder cimport TreeBuilder
from .binning cimport Binned, Binning, is_wide, mark_codes
from .cells cimport Cell, minus, plus
from .histograms cimport HistogramBuilder, bin_at, is_pool_full, release_histogram

cdef enum Side:
    LEFT
    RIGHT
    BY_RANK  # for the bins at the cut, which also hold the two values that the threshold parts

ctypedef struct Division:
    const HistogramBuilder* builder
    const Column* column
    const u16* codes
    const u8* sides
    u32 rank
    intp n
    intp n_pieces
    const u32* source
    u32* between
    u32* target
    Piece* pieces
    Piece whole


cdef Status divide(
    Worker* worker, const Split* split, TreeBuilder* tree, bint parallel, Branch* branch
) noexcept nogil:
    cdef const HistogramBuilder* builder = worker.problem.builder
    cdef const Binned* binned = &builder.bins.columns[split.feature]
    cdef const Cell* sums = branch.task.histogram.sums + binned.first
    cdef const Binning* resolution = &binned.binnings[branch.task.histogram.resolution]
    cdef intp i, n_pieces = count_thread_parts(worker, parallel)
    cdef u8* sides = worker.screen.marks
    cdef Division division = Division(
        builder, &worker.problem.table.columns[split.feature], binned.codes, sides, split.rank,
        branch.task.n, n_pieces, worker.view.rows, worker.screen.rows,
        rows_of(worker, branch.task.depth + 1, branch.task.start).rows, worker.screen.pieces,
        no_rows(),
    )
    cdef Piece* whole = &division.whole
    if division.column.categorical:
        mark_levels(resolution, sums, split, sides, whole)
    else:
        mark_numbers(division.column, resolution, sums, split, sides, whole)
    (<ThreadPool>builder.threads).run_ranges(part_pieces, &division, n_pieces, parallel)
    for i in range(n_pieces):
        division.pieces[i].start = whole.n_left
        join(whole, division.pieces[i])
    (<ThreadPool>builder.threads).run_ranges(move_pieces, &division, n_pieces, parallel)
    if is_pool_full(worker.problem.builder):
        release_histogram(worker.problem.builder, branch.task.histogram)
        branch.task.histogram = NULL
    branch.left, branch.split.n_left = whole.left, whole.n_left
    if not division.column.categorical:
        encode_gap(whole.below, whole.above, &branch.split)
    return encode_split(&worker.searcher, split, tree, &branch.split)


cdef inline Piece no_rows() noexcept nogil:
    return Piece(0, 0, Cell(0, 0, 0, 0), 0, <u64>-1)


cdef inline void join(Piece* whole, Piece piece) noexcept nogil:
    whole.n_left += piece.n_left
    whole.left = plus(whole.left, piece.left)
    whole.below, whole.above = max(whole.below, piece.below), min(whole.above, piece.above)


cdef void mark_levels(
    const Binning* resolution, const Cell* sums, const Split* split, u8* sides, Piece* whole
) noexcept nogil:
    """Give each code its side, and total the bins that go left."""
    cdef intp i
    mark_codes(resolution, 0, resolution.count, LEFT, sides)
    whole.left = sums[resolution.count]
    for i in range(split.n_right):
        sides[split.right_ranks[i]] = RIGHT
        whole.left = minus(whole.left, bin_at(sums, split.right_ranks[i]))


cdef void mark_numbers(
    const Column* column, const Binning* resolution, const Cell* sums, const Split* split, u8* sides,
    Piece* whole,
) noexcept nogil:
    """Likewise, and note the rows next to the cut where their bins tell them."""
    cdef intp near[3]  # the last two filled bins that start left of the cut, and the next one
    cdef intp i, b, cut = count_below(resolution.starts, resolution.count, <intp>split.rank + 1)
    mark_codes(resolution, 0, cut, LEFT, sides)
    mark_codes(resolution, cut, resolution.count, RIGHT, sides)
    whole.left = sums[cut]
    if column.has_missing:
        whole.above = entry(0xFFFFFFFFU, resolution.examples[0])
        if split.missing == MISSING_GO_RIGHT:
            sides[0], whole.left = RIGHT, minus(whole.left, sums[1])
    near[1] = next_filled(sums, cut - 1, -1, column.has_missing - 1)
    near[0] = next_filled(sums, near[1] - 1, -1, column.has_missing - 1)
    near[2] = next_filled(sums, cut, 1, resolution.count)
    # The cut may lie anywhere between two rows, so the bin that it is in may hold no left one.
    for i in range(3):
        b = near[i]
        if not column.has_missing <= b < resolution.count:
            continue
        if is_wide(resolution, b):
            mark_codes(resolution, b, b + 1, BY_RANK, sides)
            whole.left = minus(whole.left, bin_at(sums, b)) if i < 2 else whole.left
        elif i < 2:
            whole.below = entry(resolution.starts[b], resolution.examples[b])
        else:
            whole.above = entry(resolution.starts[b], resolution.examples[b])


cdef inline intp next_filled(const Cell* sums, intp b, intp step, intp end) noexcept nogil:
    while (end - b) * step > 0 and bin_at(sums, b).count == 0:
        b += step
    return b


cdef void part_pieces(void* context, intp first, intp end, int helper) noexcept nogil:
    cdef Division* division = <Division*>context
    cdef intp i
    for i in range(first, end):
        division.pieces[i] = part_rows(division, start_of(division, i), start_of(division, i + 1))


cdef inline intp start_of(const Division* division, intp piece) noexcept nogil:
    return division.n * piece // division.n_pieces


cdef inline Piece part_rows(const Division* division, intp start, intp end) noexcept nogil:
    """Put a piece's left rows at its start, and its right rows backwards from its end."""
    cdef const u32* rows = division.source
    cdef const u16* codes = division.codes
    cdef const u8* sides = division.sides
    cdef u32* between = division.between
    cdef intp i, side, n_right = 0
    cdef Piece piece = no_rows()
    cdef u32 row
    for i in range(start, end):
        prefetch(codes + rows[i + SLACK])
        row = rows[i]
        side = sides[codes[row]]
        if side == BY_RANK:
            side = place_by_rank(division, row, &piece)
        between[i - n_right] = between[end - 1 - n_right] = row
        n_right += side
    piece.n_left = end - start - n_right
    return piece


cdef inline Side place_by_rank(const Division* division, u32 row, Piece* piece) noexcept nogil:
    cdef u32 rank = rank_at(division.column, row)
    if rank > division.rank:
        piece.above = min(piece.above, entry(rank, row))
        return RIGHT
    piece.below = max(piece.below, entry(rank, row))
    piece.left = plus(piece.left, division.builder.terms[row])
    return LEFT


cdef void move_pieces(void* context, intp first, intp end, int helper) noexcept nogil:
    cdef Division* division = <Division*>context
    cdef Piece piece
    cdef intp i, start, n
    for i in range(first, end):
        piece, start = division.pieces[i], start_of(division, i)
        n = start_of(division, i + 1) - start
        memcpy(division.target + piece.start, division.between + start, piece.n_left * sizeof(u32))
        copy_backwards(
            division.between + start + piece.n_left, n - piece.n_left,
            division.target + division.whole.n_left + start - piece.start,
        )


cdef vectorised copy_backwards(own_u32s source, intp n, own_u32s target) noexcept nogil:
    cdef intp i
    for i in range(n):
        target[i] = source[n - 1 - i]
