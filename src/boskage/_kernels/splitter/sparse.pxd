from ..common.memory cimport Arena
from ..common.types cimport intp, u32
from ..criteria.criterion cimport NodeView, Response
from ..data.columns cimport Column, Table
from ..data.feature_sampler cimport FeatureSampler

ctypedef struct Selector:
    # Scratch for selecting the rows of a node that a sparse column stores.
    u32* at  # which of the column's values each row of the view has
    u32* members  # the node's rows that the column stores, by position in the node
    NodeView view
    Response* responses


cdef int init_selector(Selector* selector, Arena arena, intp n_rows, intp n_outputs) except -1
cdef intp find_stored(
    Selector* selector, const Column* column, const NodeView* view, const u32* positions
) noexcept nogil
cdef bint cannot_win(
    const Selector* selector, const Column* column, const NodeView* view, intp count, double to_beat
) noexcept nogil
cdef const NodeView* select_stored(
    Selector* selector, const Column* column, const NodeView* view, intp count
) noexcept nogil
cdef const u32* locate_rows(
    Selector* selector, const Column* column, const NodeView* view, const u32* positions
) noexcept nogil
cdef intp drop_unstored(
    const Table* table, const NodeView* view, FeatureSampler* features, intp pool_size
) noexcept nogil
