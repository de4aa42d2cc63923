"""The exact best split of a summed node.

Every bin is bounded. Then each feature that might win is shrunk to a short list, of the rows in its
promising bins and of one merged row for each run of the others, and tried as any feature is.
"""

from libc.math cimport INFINITY, sqrt
from libc.string cimport memset

from .base cimport Status, bits_of, from_bits, intp, random_below, u8, u16, u32, u64, vectorised
from .bins cimport Binned, Grain, grain_for, is_wide, mark_codes
from .bounds cimport Frame, Highs, bound_column
from .cells cimport Cell, plus, rows_in
from .columns cimport Column, KeyRange, gather_ranks, widen
from .cuts cimport Split
from .histogram cimport Summer, merge_cells
from .levels cimport MANY_LEVELS, effective
from .memory cimport Arena
from .response cimport Item, Response, Sample, View, reciprocal
from .scan cimport Keys
from .search cimport try_alone
from .sort cimport entry, index_of, key_of, sort_entries
from .threads cimport Team
from .worker cimport Piece, Problem, Screen, Task, Worker, best_of, count_pieces, spend

cdef double ROUNDING = 1e-7

ctypedef struct Screening:
    Worker* leader
    const Task* task
    intp n_candidates
    intp n_hopeful
    intp step  # between the hopeful features of one thread
    int grain
    double floor  # a gain that the winner must reach

ctypedef struct Shortlist:
    intp n
    u32* keys
    Item* items
    intp min_rows


cdef int init_screen(Screen* screen, Arena arena, const Problem* problem) except -1:
    cdef intp n_rows = problem.table.n_rows, n_columns = problem.table.n_columns
    screen.bounds = <double*>arena.take(problem.summer.bins.n_cells, sizeof(double))
    screen.edges = <u64*>arena.take(n_columns, sizeof(u64))
    screen.peaks = <u64*>arena.take(n_columns, sizeof(u64))
    screen.spare = <u64*>arena.take(n_columns, sizeof(u64))
    screen.marks = <u8*>arena.take(problem.summer.bins.most_bins, sizeof(u8))
    screen.rows = <u32*>arena.take(n_rows, sizeof(u32))
    screen.items = <Item*>arena.take(n_rows, sizeof(Item))
    screen.pieces = <Piece*>arena.take(
        max(count_pieces(n_rows), (<Team>problem.team).size), sizeof(Piece)
    )
    return 0


cdef inline u64 rated(double root_gain, intp candidate) noexcept nogil:
    """An entry that sorts the highest first."""
    return entry(~key_of(bits_of(root_gain)), candidate)


cdef inline double most_gain(u64 rating) noexcept nogil:
    cdef double root = from_bits(entry(~key_of(rating), 0xFFFFFFFFU))
    return root * root * (1 + ROUNDING) if root == root else INFINITY


cdef Status screen(Worker* worker, Task* task, bint with_team, const Split** best) noexcept nogil:
    cdef const Problem* problem = worker.problem
    cdef intp i, n_hopeful = 0, n_workers = (<Team>problem.team).size if with_team else 1
    cdef intp n = draw_candidates(worker, task)
    cdef int grain = grain_for(&problem.summer.bins, task.n)
    cdef Screening screening = Screening(worker, task, n, 0, 1, grain, 0)
    cdef Split* own = &worker.searcher.best
    for i in range(n_workers):
        worker[i].searcher.best.merit = -1
    best[0] = own
    (<Team>problem.team).share(rate_share, &screening, (<Team>problem.team).size, with_team)
    task.histogram.grain = grain
    sort_entries(worker.screen.edges, n, worker.screen.spare)
    sort_entries(worker.screen.peaks, n, worker.screen.spare)
    if problem.table.most_levels > MANY_LEVELS:
        worker.view.n_effective = count_effective(problem.summer.samples, &worker.view)
    find_floor(&screening)
    while n_hopeful < n and most_gain(worker.screen.peaks[n_hopeful]) > screening.floor:
        n_hopeful += 1
    screening.n_hopeful, screening.step = n_hopeful, n_workers if n_hopeful > 1 else 1
    (<Team>problem.team).share(refine, &screening, screening.step, with_team)
    best[0] = best_of(worker, n_workers)
    if best[0].merit < screening.floor * (1 - ROUNDING) and not is_set(worker, best[0]):
        own.merit = -1
        best[0] = own
    return spend(worker, 16 * task.n + problem.summer.bins.n_cells)


cdef double count_effective(const Sample* samples, const View* view) noexcept nogil:
    """As in `levels`, which sees only merged rows here."""
    cdef double impurity, total = 0, weighted = 0, centre = view.responses.centre
    cdef Sample sample
    cdef intp i
    for i in range(view.n):
        sample = samples[view.rows[i]]
        impurity = sample.weight * (sample.target - centre) * (sample.target - centre)
        total += impurity
        weighted += impurity * sample.weight
    return effective(view.responses.weight * total * reciprocal(weighted), view.n)


cdef intp draw_candidates(Worker* worker, const Task* task) noexcept nogil:
    """Move features that vary to the front of the pool, and count them."""
    cdef u32* pool = worker.pool
    cdef u64 seed = task.seed
    cdef intp i, other, count = 0
    if not worker.problem.rules.shuffle:
        return task.pool_size
    for i in range(task.pool_size):
        other = i + random_below(&seed, task.pool_size - i)
        pool[i], pool[other] = pool[other], pool[i]
        if varies(&worker.problem.summer.bins.columns[pool[i]], task):
            pool[i], pool[count] = pool[count], pool[i]
            count += 1
            if count == worker.problem.rules.max_features:
                break
    return count


cdef inline bint varies(const Binned* column, const Task* task) noexcept nogil:
    cdef const Cell* cells = task.histogram.cells + column.first
    cdef intp b = 0
    while cells[b].tally == 0:
        b += 1
    return cells[b].tally < task.n or is_wide(&column.grains[task.histogram.grain], b)


cdef void rate_share(void* context, intp first, intp end, int helper) noexcept nogil:
    rate((<Screening*>context)[0], first, end)


cdef vectorised rate(Screening screening, intp first, intp end) noexcept nogil:
    """Bound the candidates whose owners are `first:end`."""
    cdef Worker* leader = screening.leader
    cdef const Summer* summer = leader.problem.summer
    cdef const Task* task = screening.task
    cdef Frame frame = Frame(
        summer.grid, task.total.weight, leader.responses.centre, leader.problem.rules.l2
    )
    cdef const Binned* binned
    cdef Cell* cells
    cdef Highs highs
    cdef intp i
    for i in range(task.pool_size):
        binned = &summer.bins.columns[leader.pool[i]]
        if not first <= binned.owner < end:
            continue
        cells = task.histogram.cells + binned.first
        merge_cells(binned, cells, task.histogram.grain, screening.grain)
        if i < screening.n_candidates:
            highs = bound_column(
                &leader.problem.table.columns[leader.pool[i]], &binned.grains[screening.grain],
                cells, frame, leader.screen.bounds + binned.first,
            )
            leader.screen.edges[i] = rated(highs.edge / leader.responses.unit, i)
            leader.screen.peaks[i] = rated(highs.bound / leader.responses.unit, i)


cdef inline bint is_set(const Worker* worker, const Split* split) noexcept nogil:
    return split.merit >= 0 and worker.problem.table.columns[split.feature].categorical


cdef void find_floor(Screening* screening) noexcept nogil:
    """Find the best allowed cut between bins. Only a set of levels is kept as a contender."""
    cdef Worker* worker = screening.leader
    cdef const View* view = &worker.view
    cdef Split* best = &worker.searcher.best
    cdef double needed = worker.problem.rules.min_decrease * worker.sapling.weight
    cdef intp i
    screening.floor = max((needed + view.responses.toll) / view.scale, 1e-300)
    for i in range(screening.n_candidates):
        if most_gain(worker.screen.edges[i]) <= screening.floor * (1 + 1e-4):
            break
        try_feature(screening, worker, index_of(worker.screen.edges[i]), False)
        screening.floor = max(screening.floor, best.merit)
    if not is_set(worker, best):
        best.merit = -1


cdef void refine(void* context, intp place, intp end, int helper) noexcept nogil:
    cdef Screening* screening = <Screening*>context
    cdef Worker* worker = screening.leader + helper
    cdef const u64* peaks = screening.leader.screen.peaks
    while place < screening.n_hopeful and most_gain(peaks[place]) >= worker.searcher.best.merit:
        try_feature(screening, worker, index_of(peaks[place]), True)
        place += screening.step


cdef vectorised try_feature(
    const Screening* screening, Worker* worker, intp candidate, bint open_bins
) noexcept nogil:
    cdef const Worker* leader = screening.leader
    cdef View view = leader.view
    cdef Response response = view.responses[0]
    cdef Shortlist shortlist = Shortlist(
        0, worker.searcher.keys, worker.screen.items, view.min_rows
    )
    cdef Keys keys = Keys(shortlist.keys, KeyRange(0xFFFFFFFFU, 0), 0)
    cdef Split split
    split.feature = leader.pool[candidate]
    split.priority = candidate if leader.problem.rules.shuffle else split.feature
    split.keys = NULL
    if list_bins(screening, split.feature, open_bins, worker.screen.marks, &shortlist):
        list_rows(screening, worker, split.feature, &shortlist)
    response.items, response.sides = shortlist.items, worker.responses.sides
    centre(&response, shortlist.n)
    view.responses, view.n = &response, shortlist.n
    widen(&keys.range, keys.keys, view.n)
    if keys.range.low < keys.range.high:
        try_alone(&worker.searcher, &view, &keys, 0, &split)


cdef inline bint list_bins(
    const Screening* screening, intp feature, bint open_bins, u8* opened, Shortlist* shortlist
) noexcept nogil:
    """List the merged rows, and mark the bins whose own rows are needed. True if there are any."""
    cdef const Worker* leader = screening.leader
    cdef const Column* column = &leader.problem.table.columns[feature]
    cdef const Binned* binned = &leader.problem.summer.bins.columns[feature]
    cdef const Cell* cells = screening.task.histogram.cells + binned.first
    cdef Grain grain = binned.grains[screening.grain]
    cdef const double* bounds = leader.screen.bounds + binned.first
    cdef double floor = sqrt(screening.floor * (1 - ROUNDING)) * leader.responses.unit
    cdef Cell run = Cell(0, 0, 0, 0)
    cdef bint any_opened = False
    cdef intp b, end = 0
    memset(opened, 0, grain.count)
    for b in range(grain.count):
        if not (column.categorical or bounds[b] >= floor or (b == 0 and column.has_missing)):
            run = plus(run, cells[b])
        elif cells[b].tally:
            # A run's key lies next to the promising bins, which keeps the keys close together.
            add_merged(shortlist, run, grain.starts[b] - 1)
            run, end = Cell(0, 0, 0, 0), b + 1
            if open_bins and is_wide(&grain, b):
                opened[b] = any_opened = True
            else:
                add_merged(shortlist, cells[b], grain.starts[b])
    add_merged(shortlist, run, grain.starts[end])
    if any_opened:
        mark_codes(binned, screening.grain, opened)
    return any_opened


cdef inline void add_merged(Shortlist* shortlist, Cell cell, u32 key) noexcept nogil:
    """Rows of no weight follow it, as many as a limit on the size of leaves can tell."""
    cdef intp i
    for i in range(min(<intp>rows_in(cell), shortlist.min_rows)):
        shortlist.keys[shortlist.n] = key
        shortlist.items[shortlist.n] = Item(0, 0) if i else Item(cell.weight, cell.sum)
        shortlist.n += 1


cdef inline void list_rows(
    const Screening* screening, Worker* worker, intp feature, Shortlist* shortlist
) noexcept nogil:
    cdef const Summer* summer = worker.problem.summer
    cdef const Column* column = &worker.problem.table.columns[feature]
    cdef const u16* codes = summer.bins.columns[feature].codes
    cdef const u8* opened = worker.screen.marks
    cdef const u32* rows = screening.leader.view.rows
    cdef u32* picked = worker.screen.rows
    cdef Sample sample
    cdef u32 row
    cdef intp i, count = 0, n = screening.task.n
    for i in range(n):
        row = picked[count] = rows[i]
        count += opened[codes[row]]
    gather_ranks(column, picked, count, shortlist.keys + shortlist.n)
    for i in range(count):
        sample = summer.samples[picked[i]]
        shortlist.items[shortlist.n + i] = Item(sample.weight, sample.weight * sample.target)
    shortlist.n += count


cdef inline void centre(Response* response, intp n) noexcept nogil:
    """Turn weights and weighted targets into the response's own units."""
    cdef Item* items = response.items
    cdef u32* sides = response.sides
    cdef double per_weight = 1 / response.weight, per_sum = per_weight / response.unit
    cdef double value, middle = response.centre
    cdef intp i
    for i in range(n):
        value = (items[i].value - middle * items[i].weight) * per_sum
        items[i], sides[i] = Item(items[i].weight * per_weight, value), bits_of(value) >> 63
