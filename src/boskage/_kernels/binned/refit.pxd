from ..common.threads cimport ThreadPool
from ..common.types cimport Status, intp, u32
from ..tree.builder cimport TreeBuilder
from .quantise cimport Gradients


cdef Status refit_nodes(
    TreeBuilder* tree, const Gradients* gradients, const u32* leaves, intp n_rows,
    double l2, ThreadPool threads,
) noexcept nogil
