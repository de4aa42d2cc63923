"""Carry out the split of a summed node. Most rows move by their bin, without a look at ranks."""

from libc.string cimport memcpy, memset

from .base cimport OK, Status, intp, u8, u16, u32, u64
from .bins cimport Binned, is_wide
from .builder cimport Builder
from .cells cimport Cell, cell_of, plus
from .columns cimport Column, rank_at
from .histogram cimport Summer
from .partition cimport word_gap, word_split
from .search cimport MISSING_GO_RIGHT, Split
from .sort cimport entry
from .threads cimport Team
from .worker cimport PIECE_ROWS, Branch, Piece, Worker, count_pieces, rows_of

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
    cdef const Cell* cells = branch.task.histogram + binned.first
    cdef intp i, n_pieces = count_pieces(branch.task.n)
    cdef u8* sides = worker.screen.marks
    cdef Division division = Division(
        summer, &worker.problem.table.columns[split.feature], binned.codes, sides, split.rank,
        branch.task.n, worker.view.rows, worker.screen.rows,
        rows_of(worker, branch.task.depth + 1, branch.task.start).rows, worker.screen.pieces,
        no_rows(),
    )
    cdef Piece* whole = &division.whole
    if division.column.categorical:
        memset(sides, LEFT, binned.count)
        for i in range(split.n_right):
            sides[split.right_ranks[i]] = RIGHT
    else:
        mark_numbers(division.column, binned, cells, split, sides, whole)
    for i in range(binned.count):
        if sides[i] == LEFT:
            whole.left = plus(whole.left, cells[i])
    cdef Status status = (<Team>summer.team).share(part_piece, &division, n_pieces, with_team)
    if status != OK:
        return status
    for i in range(n_pieces):
        division.pieces[i].start = whole.n_left
        join(whole, division.pieces[i])
    status = (<Team>summer.team).share(move_piece, &division, n_pieces, with_team)
    branch.left, branch.split.n_left = whole.left, whole.n_left
    status = status or word_split(&worker.searcher, split, tree, &branch.split)
    if not division.column.categorical:
        word_gap(whole.below, whole.above, &branch.split)
    return status


cdef inline Piece no_rows() noexcept nogil:
    return Piece(0, 0, Cell(0, 0, 0, 0), 0, <u64>-1)


cdef inline void join(Piece* whole, Piece piece) noexcept nogil:
    whole.n_left += piece.n_left
    whole.left = plus(whole.left, piece.left)
    whole.below, whole.above = max(whole.below, piece.below), min(whole.above, piece.above)


cdef void mark_numbers(
    const Column* column, const Binned* binned, const Cell* cells, const Split* split, u8* sides,
    Piece* whole,
) noexcept nogil:
    cdef intp near[3]  # the last two filled bins that start left of the cut, and the next one
    cdef intp i, b
    cdef u64 example
    near[0] = near[1] = near[2] = -1
    if column.has_missing:
        sides[0] = RIGHT if split.missing == MISSING_GO_RIGHT else LEFT
        whole.above = entry(0xFFFFFFFFU, binned.examples[0])
    for b in range(column.has_missing, binned.count):
        sides[b] = LEFT if binned.starts[b] <= split.rank else RIGHT
        if cells[b].tally and sides[b] == LEFT:
            near[0], near[1] = near[1], b
        elif cells[b].tally and near[2] < 0:
            near[2] = b
    # A downward scan cuts just below a right row, whose bin may hold no left one.
    for i in range(split.missing != MISSING_GO_RIGHT, 3):
        b = near[i]
        if b >= 0 and is_wide(binned, b):
            sides[b] = BY_RANK
        elif b >= 0:
            example = entry(binned.starts[b], binned.examples[b])
            if i < 2:
                whole.below = example
            else:
                whole.above = example


cdef Status part_piece(void* context, intp index, int helper) noexcept nogil:
    """Put a piece's left rows at its start, and its right rows backwards from its end."""
    cdef Division* division = <Division*>context
    cdef intp i, side, start = index * PIECE_ROWS, n = min(<intp>PIECE_ROWS, division.n - start)
    cdef const u32* rows = division.source + start
    cdef const u16* codes = division.codes
    cdef const u8* sides = division.sides
    cdef u32* left = division.between + start
    cdef u32* right = left + n - 1
    cdef Piece* piece = &division.pieces[index]
    cdef u32 row
    piece[0] = no_rows()
    for i in range(n):
        row = rows[i]
        side = sides[codes[row]]
        if side == BY_RANK:
            side = place_by_rank(division, row, piece)
        left[0] = right[0] = row
        left += 1 - side
        right -= side
    piece.n_left = left - (division.between + start)
    return OK


cdef inline Side place_by_rank(const Division* division, u32 row, Piece* piece) noexcept nogil:
    cdef u32 rank = rank_at(division.column, row)
    if rank > division.rank:
        piece.above = min(piece.above, entry(rank, row))
        return RIGHT
    piece.below = max(piece.below, entry(rank, row))
    piece.left = plus(piece.left, cell_of(division.summer.samples[row], division.summer.grid))
    return LEFT


cdef Status move_piece(void* context, intp index, int helper) noexcept nogil:
    cdef Division* division = <Division*>context
    cdef Piece piece = division.pieces[index]
    cdef intp i, start = index * PIECE_ROWS, n = min(<intp>PIECE_ROWS, division.n - start)
    cdef const u32* rows = division.between + start
    cdef u32* right = division.target + division.whole.n_left + start - piece.start
    memcpy(division.target + piece.start, rows, piece.n_left * sizeof(u32))
    for i in range(n - piece.n_left):
        right[i] = rows[n - 1 - i]
    return OK
