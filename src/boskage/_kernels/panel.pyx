"""The best cuts of a small node, for several features at once: one to each lane of a vector.

In small nodes the time goes on starting and ending loops. Here each row finds its place in each
order by counting, without branches, and then one pass scores all the features together.
"""

from .base cimport LANES, i64, intp, own_u32s, u32, u64, vectorised
from .cuts cimport apply_limits, gain_of, merge_output, position_of, ticket
from .response cimport Cuts, Item, Response, View
from .scan cimport Scanner


cdef void scan_panel(Scanner* scanner, const View* view, Panel* panel) noexcept nogil:
    scan_lanes(scanner, view, panel)


cdef vectorised scan_lanes(Scanner* scanner, const View* view, Panel* panel) noexcept nogil:
    cdef u64 valid[LANES]
    cdef i64 winners[LANES]
    cdef Cuts* cuts
    cdef intp k, lane, n = view.n
    for lane in range(panel.n_lanes):
        find_places(<const int*>panel.keys[lane], n, panel.places[lane])
    for k in range(view.n_responses):
        cuts = &scanner.more_cuts if k else &scanner.cuts
        fill(&view.responses[k], panel, n, scanner.panel_cells, valid)
        view.responses[k].scorer.score_panel(&view.responses[k], scanner.panel_cells, n, cuts)
        merge_output(scanner.cuts.gains, cuts.gains, view, k, n * LANES)
    apply_limits(view, &scanner.cuts, n * LANES, 0)
    find_winners(scanner.cuts.gains, view.min_rows - 1, n - view.min_rows, valid, winners)
    for lane in range(LANES):
        panel.gains[lane] = gain_of(winners[lane])
        panel.n_left[lane] = position_of(winners[lane]) + 1


cdef inline void find_places(const int* keys, intp n, own_u32s places) noexcept nogil:
    """Equal keys share the last of their places, so a cut after any used place is a real one."""
    cdef u32 place
    cdef intp i, j
    if n < 1:
        return
    for i in range((n + 15) & ~15):
        place = n - 1
        for j in range(n):
            place -= keys[j] > keys[i]
        places[i] = place


cdef inline void fill(
    const Response* response, Panel* panel, intp n, double* cells, u64* used
) noexcept nogil:
    cdef const Item* items = response.items
    cdef const u32* sides = response.sides
    cdef const u32* places
    cdef Item item, cell
    cdef intp i, lane, at
    cdef u64 seen
    for lane in range(LANES):
        used[lane] = 0
    for lane in range(panel.n_lanes):
        places, seen = panel.places[lane], 0
        if response.scorer.by_class:
            for i in range(n):
                seen |= 1ULL << places[i]
                cells[(sides[i] * n + places[i]) * LANES + lane] += items[i].weight
        else:
            for i in range(n):
                seen |= 1ULL << places[i]
                at = places[i] * <intp>LANES + lane
                item, cell = items[i], (<Item*>cells)[at]
                (<Item*>cells)[at] = Item(cell.weight + item.weight, cell.value + item.value)
        used[lane] = seen


cdef inline void find_winners(
    const double* gains, intp first, intp end, const u64* valid, i64* winners
) noexcept nogil:
    cdef intp lane, place
    cdef i64 best, barred
    for lane in range(LANES):
        best = -1
        for place in range(first, max(end, first + 1)):
            barred = <i64>(((valid[lane] >> place) & 1) - 1)
            best = max(best, ticket(gains[place * LANES + lane], place) | barred)
        winners[lane] = best
