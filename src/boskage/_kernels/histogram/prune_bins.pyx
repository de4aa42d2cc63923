"""The exact best split of a node that has a histogram.

The best cut between bins sets a floor, and bins whose bounds are below it are pruned. Each feature
that has bins left is refined to a few rows, which are scanned as in a forest.
"""

from libc.math cimport INFINITY

from ..common.memory cimport Arena
from ..common.paths cimport HISTOGRAM_SPLIT, note_path
from ..common.sort cimport entry, index_of, key_of, sort_entries
from ..common.threads cimport ThreadPool
from ..common.tolerances cimport TINY
from ..common.types cimport OK, Status, bits_of, from_bits, intp, u8, u32, u64, vectorised
from ..criteria.criterion cimport Item, NodeView, Response
from ..data.columns cimport Column, KeyRange, rank_at, widen
from ..data.feature_sampler cimport FeatureSampler, draw_until, start_draws
from ..splitter.categorical cimport count_effective
from ..splitter.cuts cimport Split
from ..splitter.feature_splitter cimport split_feature
from ..splitter.scan cimport Keys
from ..splitter.worker cimport Piece, Problem, BinScratch, Task, Worker, count_pieces, spend
from .binning cimport BinnedColumn, resolution_for, spans_ranks
from .bounds cimport MaxGains, gain_key
from .cells cimport Cell
from .histograms cimport HistogramRequest, build_histogram
from .monotonic_bounds cimport tighten_bounds
from .refine_bins cimport refine_bins

# Relative tolerances of gains. The bounds and the scan round differently, by less than this.
cdef double ROUNDING = 1e-7
# A key holds a gain to 1e-6, so the cut that gave the key gains within this of it.
cdef double KEY_TOLERANCE = 1e-5
# Raising the floor by less than this prunes too few bins to repay a scan.
cdef double MIN_FLOOR_RISE = 1e-4

ctypedef struct Pruning:
    Worker* worker
    const Task* task
    intp n_candidates
    bint parallel
    double scale  # of the bounds, over the scan's gains
    double floor  # a gain that the winner must reach


cdef int init_pruning(BinScratch* scratch, Arena arena, const Problem* problem) except -1:
    cdef intp n_rows = problem.table.n_rows, n_columns = problem.table.n_columns
    cdef intp max_bins = problem.builder.bins.max_bins
    scratch.edges = <u64*>arena.take(n_columns, sizeof(u64))
    scratch.peaks = <u64*>arena.take(n_columns, sizeof(u64))
    scratch.spare = <u64*>arena.take(n_columns, sizeof(u64))
    scratch.marks = <u8*>arena.take(max_bins, sizeof(u8))
    scratch.rows = <u32*>arena.take(max(n_rows, max_bins), sizeof(u32))
    scratch.items = <Item*>arena.take(n_rows, sizeof(Item))
    scratch.pieces = <Piece*>arena.take(
        max(count_pieces(n_rows), (<ThreadPool>problem.threads).size), sizeof(Piece)
    )
    return 0


cdef inline double max_gain(const Pruning* pruning, u64 ranked) noexcept nogil:
    """In the units of the scan, from an entry whose key is an inverted `gain_key`."""
    cdef double gain = from_bits(entry(~key_of(ranked), 0xFFFFFFFFU))
    return gain / pruning.scale * (1 + ROUNDING) if gain >= 0 else INFINITY


cdef Status find_histogram_split(
    Worker* worker, Task* task, bint parallel, const Split** best
) noexcept nogil:
    cdef const Problem* problem = worker.problem
    cdef Status status = ensure_histogram(worker, task, parallel)
    if status != OK:
        return status
    cdef intp i, n = draw_candidates(worker, task)
    cdef double unit = worker.responses.unit
    cdef Pruning pruning = Pruning(worker, task, n, parallel, unit * unit, 0)
    cdef Split* own = &worker.searcher.best
    cdef const u64* peaks = worker.scratch.peaks
    cdef double floor
    note_path(HISTOGRAM_SPLIT)
    best[0], own.net_gain = own, -1
    sort_candidates(&worker.scratch, task.histogram.max_gains, worker.features.drawn, n)
    if worker.view.monotonic:
        tighten_bounds(worker, task, n)
        sort_candidates(&worker.scratch, task.histogram.max_gains, worker.features.drawn, n)
    worker.view.n_effective = task.n
    find_floor(&pruning)
    if is_categorical(worker, own) and own.net_gain < own.gain:  # its bias may be greater still
        worker.view.n_effective = count_effective_rows(worker)
        if worker.view.n_effective < task.n:
            own.net_gain = -1
            find_floor(&pruning)
    for i in range(n):
        floor = max(pruning.floor, own.net_gain)
        if max_gain(&pruning, peaks[i]) <= floor:
            break
        try_feature(&pruning, index_of(peaks[i]), floor, True)
    if own.net_gain < pruning.floor * (1 - ROUNDING) and not is_categorical(worker, own):
        own.net_gain = -1
    return spend(worker, 16 * task.n + problem.builder.layout.n_cells)


cdef Status ensure_histogram(Worker* worker, Task* task, bint parallel) noexcept nogil:
    """A node has none yet if its parent's was given up to save memory."""
    if task.histogram != NULL:
        return OK
    cdef int resolution = resolution_for(&worker.problem.builder.bins, task.n)
    cdef HistogramRequest request = HistogramRequest(
        worker.view.rows, task.n, task.total, resolution, NULL
    )
    return build_histogram(
        worker.problem.builder, request, worker.thread, parallel, &task.histogram
    )


cdef void sort_candidates(
    BinScratch* scratch, const MaxGains* max_gains, const u32* pool, intp n
) noexcept nogil:
    cdef intp i
    for i in range(n):
        scratch.edges[i] = entry(~max_gains[pool[i]].edge, i)
        scratch.peaks[i] = entry(~max_gains[pool[i]].bound, i)
    sort_entries(scratch.edges, n, scratch.spare)
    sort_entries(scratch.peaks, n, scratch.spare)


cdef double count_effective_rows(Worker* worker) noexcept nogil:
    """From the node's own rows, since the categorical splitter is given only merged ones."""
    cdef NodeView view = worker.view
    cdef Response response = view.responses[0]
    cdef const Cell* terms = worker.problem.builder.terms
    cdef intp i
    response.items, view.responses = worker.scratch.items, &response
    for i in range(view.n):
        response.items[i] = Item(terms[view.rows[i]].weight, terms[view.rows[i]].sum)
    centre(&response, view.n)
    return count_effective(&view)


cdef intp draw_candidates(Worker* worker, const Task* task) noexcept nogil:
    """Leave the features to try at the front of those drawn, and count them."""
    cdef FeatureSampler* features = &worker.features
    cdef intp wanted = worker.problem.parameters.max_features, i = 0, count = 0
    start_draws(features, task.pool_size, wanted, worker.problem.parameters.shuffle, task.seed)
    if not worker.problem.parameters.shuffle:
        return task.pool_size
    while count < wanted and i < task.pool_size:
        draw_until(features, i + 1)
        features.drawn[count] = features.drawn[i]
        count += varies(worker, features.drawn[i], task)
        i += 1
    return count


cdef inline bint varies(const Worker* worker, intp feature, const Task* task) noexcept nogil:
    cdef const BinnedColumn* binned = &worker.problem.builder.bins.columns[feature]
    cdef const Column* column = &worker.problem.table.columns[feature]
    cdef const Cell* sums = task.histogram.sums + binned.first
    cdef intp i, b = 0
    while sums[b + 1].count == 0:
        b += 1
    if sums[b + 1].count < task.n:
        return True
    for i in range(task.n if spans_ranks(&binned.binnings[task.histogram.resolution], b) else 0):
        if rank_at(column, worker.view.rows[i]) != rank_at(column, worker.view.rows[0]):
            return True
    return False


cdef inline bint is_categorical(const Worker* worker, const Split* split) noexcept nogil:
    return split.net_gain >= 0 and worker.problem.table.columns[split.feature].categorical


cdef void find_floor(Pruning* pruning) noexcept nogil:
    """Find the best allowed cut between bins. Only a categorical one is final, and so kept."""
    cdef Worker* worker = pruning.worker
    cdef const NodeView* view = &worker.view
    cdef Split* best = &worker.searcher.best
    cdef double needed = worker.problem.parameters.min_decrease * worker.partition.weight
    cdef const u64* edges = worker.scratch.edges
    cdef double edge_gain
    cdef intp i, candidate
    pruning.floor = max((needed + view.responses.gain_offset) / view.scale, TINY)
    for i in range(pruning.n_candidates):
        edge_gain, candidate = max_gain(pruning, edges[i]), index_of(edges[i])
        if edge_gain <= pruning.floor * (1 + MIN_FLOOR_RISE):
            break
        try_feature(pruning, candidate, edge_gain * (1 - KEY_TOLERANCE), False)
        if best.net_gain < edge_gain * (1 - KEY_TOLERANCE) < INFINITY:  # that edge is not allowed
            try_feature(pruning, candidate, pruning.floor, False)
        pruning.floor = max(pruning.floor, best.net_gain)
    if not is_categorical(worker, best):
        best.net_gain = -1


cdef vectorised try_feature(
    const Pruning* pruning, intp candidate, double floor, bint list_each_row
) noexcept nogil:
    cdef Worker* worker = pruning.worker
    cdef NodeView view = worker.view
    cdef Response response = view.responses[0]
    cdef Split split
    split.feature = worker.features.drawn[candidate]
    split.priority = candidate if worker.problem.parameters.shuffle else split.feature
    split.keys = NULL
    cdef u32 min_key = gain_key(floor * pruning.scale * (1 - ROUNDING))
    view.n = refine_bins(
        worker, pruning.task.histogram, split.feature, min_key, list_each_row, pruning.parallel
    )
    response.items = worker.scratch.items
    centre(&response, view.n)
    view.responses = &response
    cdef Keys keys = Keys(worker.searcher.keys, KeyRange(0xFFFFFFFFU, 0), 0)
    widen(&keys.range, keys.keys, view.n)
    if keys.range.low < keys.range.high:
        split_feature(&worker.searcher, &view, &keys, 0, &split)


cdef inline void centre(Response* response, intp n) noexcept nogil:
    """Turn weights and weighted targets into the response's own units."""
    cdef Item* items = response.items
    cdef u32* sides = response.labels
    cdef double per_weight = 1 / response.weight, per_sum = per_weight / response.unit
    cdef double value, middle = response.centre
    cdef intp i
    for i in range(n):
        value = (items[i].value - middle * items[i].weight) * per_sum
        items[i], sides[i] = Item(items[i].weight * per_weight, value), bits_of(value) >> 63
