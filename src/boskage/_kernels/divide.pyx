"""Carry out the split of a summed node. Most rows move by their bin, without a look at ranks."""

from libc.string cimport memcpy, memset

from .base cimport Status, intp, own_u32s, u8, u16, u32, u64, vectorised
from .bins cimport Binned, Grain, is_wide, mark_codes
from .builder cimport Builder
from .cells cimport Cell, cell_of, plus
from .columns cimport Column, rank_at
from .cuts cimport MISSING_GO_RIGHT, Split
from .histogram cimport Summer
from .partition cimport word_gap, word_split
from .sort cimport entry
from .threads cimport Team
from .worker cimport Branch, Piece, Worker, rows_of

cdef enum Side:
    LEFT
    RIGHT
    BY_RANK  # for the bins at the cut, which also hold the two values that the threshold parts

ctypedef struct Division:
    const Summer* summer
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
    Worker* worker, const Split* split, Builder* tree, bint with_team, Branch* branch
) noexcept nogil:
    cdef const Summer* summer = worker.problem.summer
    cdef const Binned* binned = &summer.bins.columns[split.feature]
    cdef const Cell* cells = branch.task.histogram.cells + binned.first
    cdef const Grain* grain = &binned.grains[branch.task.histogram.grain]
    cdef intp i, n_pieces = min((<Team>summer.team).size, branch.task.n) if with_team else 1
    cdef u8* sides = worker.screen.marks
    cdef Division division = Division(
        summer, &worker.problem.table.columns[split.feature], binned.codes, sides, split.rank,
        branch.task.n, n_pieces, worker.view.rows, worker.screen.rows,
        rows_of(worker, branch.task.depth + 1, branch.task.start).rows, worker.screen.pieces,
        no_rows(),
    )
    cdef Piece* whole = &division.whole
    if division.column.categorical:
        memset(sides, LEFT, grain.count)
        for i in range(split.n_right):
            sides[split.right_ranks[i]] = RIGHT
    else:
        mark_numbers(division.column, grain, cells, split, sides, whole)
    for i in range(grain.count):
        if sides[i] == LEFT:
            whole.left = plus(whole.left, cells[i])
    mark_codes(binned, branch.task.histogram.grain, sides)
    (<Team>summer.team).share(part_pieces, &division, n_pieces, with_team)
    for i in range(n_pieces):
        division.pieces[i].start = whole.n_left
        join(whole, division.pieces[i])
    (<Team>summer.team).share(move_pieces, &division, n_pieces, with_team)
    branch.left, branch.split.n_left = whole.left, whole.n_left
    if not division.column.categorical:
        word_gap(whole.below, whole.above, &branch.split)
    return word_split(&worker.searcher, split, tree, &branch.split)


cdef inline Piece no_rows() noexcept nogil:
    return Piece(0, 0, Cell(0, 0, 0, 0), 0, <u64>-1)


cdef inline void join(Piece* whole, Piece piece) noexcept nogil:
    whole.n_left += piece.n_left
    whole.left = plus(whole.left, piece.left)
    whole.below, whole.above = max(whole.below, piece.below), min(whole.above, piece.above)


cdef void mark_numbers(
    const Column* column, const Grain* grain, const Cell* cells, const Split* split, u8* sides,
    Piece* whole,
) noexcept nogil:
    cdef intp near[3]  # the last two filled bins that start left of the cut, and the next one
    cdef intp i, b
    cdef u64 example
    near[0] = near[1] = near[2] = -1
    if column.has_missing:
        sides[0] = RIGHT if split.missing == MISSING_GO_RIGHT else LEFT
        whole.above = entry(0xFFFFFFFFU, grain.examples[0])
    for b in range(column.has_missing, grain.count):
        sides[b] = LEFT if grain.starts[b] <= split.rank else RIGHT
        if cells[b].tally and sides[b] == LEFT:
            near[0], near[1] = near[1], b
        elif cells[b].tally and near[2] < 0:
            near[2] = b
    # The cut may lie anywhere between two rows, so the bin that it is in may hold no left one.
    for i in range(3):
        b = near[i]
        if b >= 0 and is_wide(grain, b):
            sides[b] = BY_RANK
        elif b >= 0:
            example = entry(grain.starts[b], grain.examples[b])
            if i < 2:
                whole.below = example
            else:
                whole.above = example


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
    piece.left = plus(piece.left, cell_of(division.summer.samples[row], division.summer.grid))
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
