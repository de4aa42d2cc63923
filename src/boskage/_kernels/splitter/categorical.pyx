"""Split a categorical column into two sets of levels."""

from libc.math cimport INFINITY, fabs
from libc.string cimport memset

from ..common.memory cimport Arena
from ..common.paths cimport EVERY_SUBSET, MERGED_LEVELS, note_path
from ..common.sort cimport entry, index_of, sort_entries
from ..common.tolerances cimport WEIGHT_TOLERANCE
from ..common.types cimport intp, next_random, random_below, u32, u64
from ..criteria.criterion cimport Item, NodeView, Response, reciprocal
from ..data.columns cimport KeyRange
from .buckets cimport MAX_CELLS, bucket_rows, bucket_stride
from .cuts cimport Cut
from .pair_scan cimport scan_pair_subsets
from .scan cimport Keys, Scanner, scan
from .subsets cimport FEW_LEVELS, walk_subsets

cdef enum:
    POWER_STEPS = 3  # of the iteration that finds the principal component


cdef int init_levels(
    Levels* levels, Arena arena, intp n_rows, intp n_levels, intp n_labels
) except -1:
    n_levels += 1  # missing
    levels.ranks = <u32*>arena.take(n_levels, sizeof(u32))
    levels.number_of_rank = <u32*>arena.take(n_levels, sizeof(u32))
    levels.numbers = <u32*>arena.take(n_rows, sizeof(u32))
    levels.places = <u32*>arena.take(n_levels, sizeof(u32))
    levels.totals = <Item*>arena.take(n_levels, sizeof(Item))
    levels.merged_items = <Item*>arena.take(n_levels, sizeof(Item))
    levels.merged_labels = <u32*>arena.take(n_levels, sizeof(u32))
    levels.axis = <double*>arena.take(n_labels, sizeof(double))
    levels.order = <u64*>arena.take(n_levels, sizeof(u64))
    levels.spare = <u64*>arena.take(n_levels, sizeof(u64))
    levels.right = <u32*>arena.take(n_levels, sizeof(u32))
    return 0


cdef double count_effective(const NodeView* view) noexcept nogil:
    """How many rows of equal weight would let noise explain as much of the first output."""
    cdef const Response* response = view.responses
    cdef double mean = response.total.value / response.total.weight
    cdef double weight, deviation, impurity, total = 0, weighted = 0
    cdef intp i
    for i in range(view.n):
        weight = impurity = response.items[i].weight
        if response.scorer.by_class:
            impurity *= 1 - response.shares[response.labels[i]]
        elif not response.scorer.medians:
            deviation = response.items[i].value - mean * weight
            impurity = deviation * deviation * reciprocal(weight)
        total += impurity
        weighted += impurity * weight
    return effective(total * reciprocal(weighted), view.n)


cdef intp merge_levels(
    const NodeView* view, u32* ranks, intp n_ranks, Item* cells, Response* merged
) noexcept nogil:
    """Make one row of each level, in `ranks` and in `merged`'s own arrays, and count them."""
    cdef const Item* items = view.responses.items
    cdef Item* cell
    cdef Item total
    cdef intp i, rank, count = 0
    note_path(MERGED_LEVELS)
    memset(cells, 0, COPIES * n_ranks * sizeof(Item))
    for i in range(view.n):
        cell = cells + COPIES * ranks[i] + (i & (COPIES - 1))
        cell[0] = Item(cell.weight + items[i].weight, cell.value + items[i].value)
    for rank in range(n_ranks):
        total = Item(0, 0)
        for i in range(COPIES * rank, COPIES * (rank + 1)):
            total = Item(total.weight + cells[i].weight, total.value + cells[i].value)
        ranks[count], merged.items[count] = rank, total
        merged.labels[count] = merged.n_labels > 1 and total.value < 0
        count += total.weight > 0
    return count


cdef void list_levels(Levels* levels, const u32* ranks, intp n) noexcept nogil:
    cdef u32* number_of_rank = levels.number_of_rank
    cdef u32* numbers = levels.numbers
    cdef u32 number, count = 0
    cdef intp i
    for i in range(n):
        number = number_of_rank[ranks[i]]
        if number == 0:
            levels.ranks[count] = ranks[i]
            count += 1
            number = number_of_rank[ranks[i]] = count
        numbers[i] = number - 1
    levels.count = count
    for i in range(count):
        number_of_rank[levels.ranks[i]] = 0


cdef double best_subset(
    Levels* levels, Scanner* scanner, const NodeView* view, u32* keys, double floor
) noexcept nogil:
    """The gain of the best subset of the listed levels, which is left in `levels.right`.

    With one numeric output or two classes, that subset is a prefix of the levels ordered by mean.
    """
    cdef const Response* response = view.responses
    cdef bint one_axis = view.n_responses == 1 and (
        response.n_labels == 2 or not response.scorer.by_class
    )
    cdef bint can_try_all = (
        levels.count <= FEW_LEVELS and response.scorer.score_edges != NULL
        and bucket_rows(view) * bucket_stride(1 << (levels.count - 1)) <= MAX_CELLS
    )
    cdef Cut cut
    if (can_try_all and not one_axis) or (response.scorer.by_pairs and levels.count <= FEW_LEVELS):
        return try_every_subset(levels, scanner, view)
    order_by_mean(levels, view, one_axis)
    cut = scan(scanner, view, place_rows(levels, view.n, keys, scanner), floor)
    if can_try_all and levels.count > 2 and limits_matter(levels, scanner, view, cut, floor):
        return try_every_subset(levels, scanner, view)
    if cut.gain >= floor:
        send_right(levels, cut.key)
    return cut.gain


cdef bint limits_matter(
    Levels* levels, Scanner* scanner, const NodeView* view, Cut limited, double floor
) noexcept nogil:
    """Whether the limits on leaves bar a winning prefix. Then another subset may beat the rest."""
    cdef NodeView free = view[0]
    free.min_rows, free.min_weight, free.monotonic = 1, 0, False
    if view.min_rows == 1 and view.min_weight == 0 and not view.monotonic:
        return False
    cdef double gain = scan(scanner, &free, &scanner.keys, floor).gain
    return gain > limited.gain and gain >= floor


cdef double random_subset(
    Levels* levels, Scanner* scanner, const NodeView* view, u32* keys, u64 seed
) noexcept nogil:
    """The gain of a random prefix of the levels in random order."""
    cdef intp i, last = random_below(&seed, levels.count - 1)
    for i in range(levels.count):
        levels.order[i] = entry(next_random(&seed) >> 48, i)
    weigh_levels(levels, view)
    place_levels(levels)
    for i in range(levels.count):
        levels.places[i] = levels.places[i] > last
    send_right(levels, 0)
    place_rows(levels, view.n, keys, scanner)
    scanner.keys.range.high = 1
    return scan(scanner, view, &scanner.keys, -1).gain


cdef inline void weigh_levels(Levels* levels, const NodeView* view) noexcept nogil:
    """Total each level's weight and, unless the first output is a class, its deviations."""
    cdef const Item* items = view.responses.items
    cdef const u32* numbers = levels.numbers
    cdef Item* totals = levels.totals
    cdef Item item, total
    cdef intp i
    memset(totals, 0, levels.count * sizeof(Item))
    for i in range(view.n):
        item, total = items[i], totals[numbers[i]]
        totals[numbers[i]] = Item(total.weight + item.weight, total.value + item.value)


cdef void order_by_mean(Levels* levels, const NodeView* view, bint one_axis) noexcept nogil:
    """Order the levels by their mean, or by its first principal component if it is a vector."""
    cdef Item* totals = levels.totals
    cdef double low = INFINITY, high = -INFINITY, mean
    cdef intp i, step
    weigh_levels(levels, view)
    if view.responses.scorer.by_class or not one_axis:
        for i in range(view.n_labels):
            levels.axis[i] = 1.0 / (i + 1)
        for step in range(1 if one_axis else POWER_STEPS):
            if step:
                update_axis(levels, view)
            project(levels, view)
    for i in range(levels.count):
        mean = totals[i].value = totals[i].value * reciprocal(totals[i].weight + levels.smoothing)
        low, high = min(low, mean), max(high, mean)
    # Coarser keys sort faster, and few means are unlikely to need finer ones.
    cdef double steps = 0xFFFFFF if levels.count <= 128 else 0xFFFFFFFFU
    cdef double per_range = reciprocal(high - low)
    for i in range(levels.count):
        levels.order[i] = entry(<u32>((totals[i].value - low) * per_range * steps), i)
    place_levels(levels)


cdef void project(Levels* levels, const NodeView* view) noexcept nogil:
    """Total each level's targets along the axis, which has one element for each label."""
    cdef const double* axis = levels.axis
    cdef const Response* response
    cdef intp i, k
    for i in range(levels.count):
        levels.totals[i].value = 0
    for k in range(view.n_responses):
        response = &view.responses[k]
        for i in range(view.n):
            levels.totals[levels.numbers[i]].value += (
                response.items[i].weight * axis[response.labels[i]] if response.scorer.by_class
                else response.items[i].value * axis[0] * response.relative_scale
            )
        axis += response.n_labels


cdef void update_axis(Levels* levels, const NodeView* view) noexcept nogil:
    """One step of power iteration: the covariance of the targets with their projection."""
    cdef double* axis = levels.axis
    cdef const Response* response
    cdef double mean = 0, largest = 0, score
    cdef intp i, k
    for i in range(levels.count):
        mean += levels.totals[i].value
        levels.totals[i].value *= reciprocal(levels.totals[i].weight)
    memset(axis, 0, view.n_labels * sizeof(double))
    for k in range(view.n_responses):
        response = &view.responses[k]
        for i in range(view.n):
            score = levels.totals[levels.numbers[i]].value - mean
            if response.scorer.by_class:
                axis[response.labels[i]] += response.items[i].weight * score
            else:
                axis[0] += response.items[i].value * score
        axis += response.n_labels
    for i in range(view.n_labels):
        largest = max(largest, fabs(levels.axis[i]))
    for i in range(view.n_labels):
        levels.axis[i] *= reciprocal(largest)


cdef inline void place_levels(Levels* levels) noexcept nogil:
    cdef intp i
    sort_entries(levels.order, levels.count, levels.spare)
    for i in range(levels.count):
        levels.places[index_of(levels.order[i])] = i


cdef inline Keys* place_rows(Levels* levels, intp n, u32* keys, Scanner* scanner) noexcept nogil:
    """Key each row by the place of its level."""
    cdef const u32* places = levels.places
    cdef const u32* numbers = levels.numbers
    cdef intp i
    for i in range(n):
        keys[i] = places[numbers[i]]
    scanner.keys = Keys(keys, KeyRange(0, levels.count - 1), 0)
    return &scanner.keys


cdef void send_right(Levels* levels, u32 last) noexcept nogil:
    """List the levels in the child that missing values do not join, for a cut after place `last`.

    If the node has none, they join the heavier child, as do the levels that it has not seen.
    """
    cdef double left_excess = 0
    cdef intp i
    for i in range(levels.count):
        if levels.ranks[i] == 0:
            left_excess = 1 if levels.places[i] <= last else -1
            break
        left_excess += levels.totals[i].weight * (1 if levels.places[i] <= last else -1)
    levels.n_right = 0
    for i in range(levels.count):
        levels.right[levels.n_right] = levels.ranks[i]
        levels.n_right += (levels.places[i] > last) == (left_excess > -WEIGHT_TOLERANCE)


cdef double try_every_subset(Levels* levels, Scanner* scanner, const NodeView* view) noexcept nogil:
    cdef Cut cut
    cdef intp i
    if view.responses.scorer.by_pairs:
        cut = scan_pair_subsets(scanner, view, levels.numbers, levels.count)
        for i in range(levels.count):
            levels.places[i] = (cut.key >> i) & 1
    else:
        cut.gain = walk_subsets(levels, scanner, view)
    note_path(EVERY_SUBSET)
    weigh_levels(levels, view)
    send_right(levels, 0)
    return cut.gain
