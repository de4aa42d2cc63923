from ..common.threads cimport ThreadPool
from ..common.types cimport Status, intp, u32
from ..tree.builder cimport TreeBuilder
from .quantise cimport Gradients

ctypedef struct Moments:
    double hessian
    double gradient
    double squares


cdef Status refit_nodes(
    TreeBuilder* tree, const Gradients* gradients, const u32* leaves, intp n_rows,
    double l2, ThreadPool threads,
) noexcept nogil
cdef Status sum_moments(
    const Gradients* gradients, const u32* leaves, intp n_rows, intp n_nodes, ThreadPool threads,
    Moments* sums,
) noexcept nogil
cdef void fit_nodes(TreeBuilder* tree, Moments* moments, double l2) noexcept nogil
