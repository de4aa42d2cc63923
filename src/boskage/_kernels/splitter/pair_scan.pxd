from ..common.types cimport intp, u32
from ..criteria.criterion cimport NodeView
from .cuts cimport Cut
from .scan cimport Keys, Scanner


cdef Cut scan_pairs(
    Scanner* scanner, const NodeView* view, const Keys* keys, double floor
) noexcept nogil
cdef Cut scan_pair_subsets(
    Scanner* scanner, const NodeView* view, const u32* levels, intp n_levels
) noexcept nogil
