from ..common.types cimport Status, intp, u32, u64
from .nodes cimport Node, Share

ctypedef struct TreeBuilder:
    # The arrays of one growing tree.
    intp n_nodes, node_capacity
    Node* nodes
    double* weights
    double* impurities
    u32* n_samples
    float* margins  # made last of all, or not at all
    intp n_values  # for each node; 0 in a tree of classes
    double* values
    intp n_shares, share_capacity
    Share* shares
    intp n_levels, level_capacity
    u32* levels


cdef Status start_tree(TreeBuilder* tree, intp n_values, intp n_classes) noexcept nogil
cdef Status add_children(TreeBuilder* tree, intp parent, Node split) noexcept nogil
cdef Status add_share(TreeBuilder* tree, double value, u32 column) noexcept nogil
cdef Status add_levels(TreeBuilder* tree, const u64* codes, intp n, Node* split) noexcept nogil
cdef Status attach_subtree(
    TreeBuilder* tree, intp root, const TreeBuilder* subtree, intp n_classes
) noexcept nogil
cdef void finish_tree(TreeBuilder* tree) noexcept nogil
cdef dict export_tree(TreeBuilder* tree)
cdef void free_tree(TreeBuilder* tree) noexcept nogil
