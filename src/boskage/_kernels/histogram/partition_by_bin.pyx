"""Partition the rows of a node that has a histogram. Most are placed by their bin alone."""

from libc.string cimport memcpy

from ..common.sort cimport count_below, entry
from ..common.threads cimport ThreadPool
from ..common.types cimport SLACK, Status, intp, own_u32s, prefetch, u8, u16, u32, u64, vectorised
from ..data.columns cimport Column, rank_at
from ..splitter.cuts cimport MISSING_GO_RIGHT, Split
from ..splitter.partition cimport encode_gap, encode_split
from ..splitter.worker cimport Branch, Piece, Worker, count_thread_parts, rows_of
from ..tree.builder cimport TreeBuilder
from .binning cimport BinnedColumn, Binning, mark_codes, spans_ranks
from .cells cimport Cell, minus, plus
from .histograms cimport HistogramBuilder, bin_at, is_pool_full, release_histogram

cdef enum Child:
    LEFT
    RIGHT
    BY_RANK  # for the bins at the cut, which also hold the two values next to the threshold

ctypedef struct PartitionJob:
    const HistogramBuilder* builder
    const Column* column
    const u16* codes
    const u8* children
    u32 rank
    intp n
    intp n_pieces
    const u32* source
    u32* buffer
    u32* target
    Piece* pieces
    Piece whole


cdef Status partition_by_bin(
    Worker* worker, const Split* split, TreeBuilder* tree, bint parallel, Branch* branch
) noexcept nogil:
    cdef const HistogramBuilder* builder = worker.problem.builder
    cdef const BinnedColumn* binned = &builder.bins.columns[split.feature]
    cdef const Cell* sums = branch.task.histogram.sums + binned.first
    cdef const Binning* binning = &binned.binnings[branch.task.histogram.resolution]
    cdef intp i, n_pieces = count_thread_parts(worker, parallel)
    cdef u8* children = worker.scratch.marks
    cdef PartitionJob job = PartitionJob(
        builder, &worker.problem.table.columns[split.feature], binned.codes, children, split.rank,
        branch.task.n, n_pieces, worker.view.rows, worker.scratch.rows,
        rows_of(worker, branch.task.depth + 1, branch.task.start).rows, worker.scratch.pieces,
        empty_piece(),
    )
    cdef Piece* whole = &job.whole
    if job.column.categorical:
        mark_levels(binning, sums, split, children, whole)
    else:
        mark_numbers(job.column, binning, sums, split, children, whole)
    (<ThreadPool>builder.threads).run_ranges(partition_pieces, &job, n_pieces, parallel)
    for i in range(n_pieces):
        job.pieces[i].start = whole.n_left
        join(whole, job.pieces[i])
    (<ThreadPool>builder.threads).run_ranges(move_pieces, &job, n_pieces, parallel)
    if is_pool_full(worker.problem.builder):
        release_histogram(worker.problem.builder, branch.task.histogram)
        branch.task.histogram = NULL
    branch.left, branch.split.n_left = whole.left, whole.n_left
    if not job.column.categorical:
        encode_gap(whole.below, whole.above, &branch.split)
    return encode_split(&worker.searcher, split, tree, &branch.split)


cdef inline Piece empty_piece() noexcept nogil:
    return Piece(0, 0, Cell(0, 0, 0, 0), 0, <u64>-1)


cdef inline void join(Piece* whole, Piece piece) noexcept nogil:
    whole.n_left += piece.n_left
    whole.left = plus(whole.left, piece.left)
    whole.below, whole.above = max(whole.below, piece.below), min(whole.above, piece.above)


cdef void mark_levels(
    const Binning* binning, const Cell* sums, const Split* split, u8* children, Piece* whole
) noexcept nogil:
    """Give each code its child, and total the bins that go left."""
    cdef intp i
    mark_codes(binning, 0, binning.count, LEFT, children)
    whole.left = sums[binning.count]
    for i in range(split.n_right):
        children[split.right_ranks[i]] = RIGHT
        whole.left = minus(whole.left, bin_at(sums, split.right_ranks[i]))


cdef void mark_numbers(
    const Column* column, const Binning* binning, const Cell* sums, const Split* split,
    u8* children, Piece* whole,
) noexcept nogil:
    """As `mark_levels`, and note the rows next to the cut if their bins hold a single rank."""
    cdef intp near[3]  # the last two filled bins that start left of the cut, and the next one
    cdef intp i, b, cut = count_below(binning.starts, binning.count, <intp>split.rank + 1)
    mark_codes(binning, 0, cut, LEFT, children)
    mark_codes(binning, cut, binning.count, RIGHT, children)
    whole.left = sums[cut]
    if column.has_missing:
        whole.above = entry(0xFFFFFFFFU, binning.examples[0])
        if split.missing == MISSING_GO_RIGHT:
            children[0], whole.left = RIGHT, minus(whole.left, sums[1])
    near[1] = next_filled(sums, cut - 1, -1, column.has_missing - 1)
    near[0] = next_filled(sums, near[1] - 1, -1, column.has_missing - 1)
    near[2] = next_filled(sums, cut, 1, binning.count)
    # The cut may lie anywhere between two rows, so the bin that it is in may hold no left one.
    for i in range(3):
        b = near[i]
        if not column.has_missing <= b < binning.count:
            continue
        if spans_ranks(binning, b):
            mark_codes(binning, b, b + 1, BY_RANK, children)
            whole.left = minus(whole.left, bin_at(sums, b)) if i < 2 else whole.left
        elif i < 2:
            whole.below = entry(binning.starts[b], binning.examples[b])
        else:
            whole.above = entry(binning.starts[b], binning.examples[b])


cdef inline intp next_filled(const Cell* sums, intp b, intp step, intp end) noexcept nogil:
    while (end - b) * step > 0 and bin_at(sums, b).count == 0:
        b += step
    return b


cdef void partition_pieces(void* context, intp first, intp end, int thread) noexcept nogil:
    cdef PartitionJob* job = <PartitionJob*>context
    cdef intp i
    for i in range(first, end):
        job.pieces[i] = partition_piece(job, start_of(job, i), start_of(job, i + 1))


cdef inline intp start_of(const PartitionJob* job, intp piece) noexcept nogil:
    return job.n * piece // job.n_pieces


cdef inline Piece partition_piece(const PartitionJob* job, intp start, intp end) noexcept nogil:
    """Put a piece's left rows at its start, and its right rows backwards from its end."""
    cdef const u32* rows = job.source
    cdef const u16* codes = job.codes
    cdef const u8* children = job.children
    cdef u32* buffer = job.buffer
    cdef intp i, child, n_right = 0
    cdef Piece piece = empty_piece()
    cdef u32 row
    for i in range(start, end):
        prefetch(codes + rows[i + SLACK])
        row = rows[i]
        child = children[codes[row]]
        if child == BY_RANK:
            child = place_by_rank(job, row, &piece)
        buffer[i - n_right] = buffer[end - 1 - n_right] = row
        n_right += child
    piece.n_left = end - start - n_right
    return piece


cdef inline Child place_by_rank(const PartitionJob* job, u32 row, Piece* piece) noexcept nogil:
    cdef u32 rank = rank_at(job.column, row)
    if rank > job.rank:
        piece.above = min(piece.above, entry(rank, row))
        return RIGHT
    piece.below = max(piece.below, entry(rank, row))
    piece.left = plus(piece.left, job.builder.terms[row])
    return LEFT


cdef void move_pieces(void* context, intp first, intp end, int thread) noexcept nogil:
    cdef PartitionJob* job = <PartitionJob*>context
    cdef Piece piece
    cdef intp i, start, n
    for i in range(first, end):
        piece, start = job.pieces[i], start_of(job, i)
        n = start_of(job, i + 1) - start
        memcpy(job.target + piece.start, job.buffer + start, piece.n_left * sizeof(u32))
        copy_backwards(
            job.buffer + start + piece.n_left, n - piece.n_left,
            job.target + job.whole.n_left + start - piece.start,
        )


cdef vectorised copy_backwards(own_u32s source, intp n, own_u32s target) noexcept nogil:
    cdef intp i
    for i in range(n):
        target[i] = source[n - 1 - i]
