"""The interface between the grower, which orders the nodes, and whatever finds their splits."""

from ..common.types cimport OK, Status, intp, u32
from ..splitter.worker cimport Branch, Task
from ..tree.builder cimport TreeBuilder


cdef class SplitFinder:
    """Holds a table and a list of each node's rows. By itself it finds no split.

    `thread` names the caller's scratch memory. With `parallel` it is 0, and the others are free.
    """

    cdef Status start_tree(self, int thread, const TreeInput* given, Task* root) noexcept nogil:
        """List the tree's rows, and count them in `root.n`."""
        return OK

    cdef void start_subtree(self, int thread, Task* root) noexcept nogil:
        """This thread takes over a node and all below it. The first is the tree's root."""

    cdef Status find_split(
        self, int thread, Task* task, TreeBuilder* tree, bint parallel, Branch* branch
    ) noexcept nogil:
        """Record the node's statistics, and set `branch.found` if it should be split."""
        branch.found = False
        return OK

    cdef void wait(self, Branch* branch, intp n_waiting) noexcept nogil:
        """The split joins so many others that wait their turn, so memory may need freeing."""

    cdef Status split(
        self, int thread, const Branch* branch, bint parallel, Task* children, TreeBuilder* tree
    ) noexcept nogil:
        """Give the two children, which start as copies of the parent, their rows and bounds."""
        return OK

    cdef Status make_leaf(
        self, int thread, const Task* task, TreeBuilder* tree, bint is_pure
    ) noexcept nogil:
        return OK

    cdef const u32* rows_at(self, intp depth, intp start) noexcept nogil:
        """A leaf's rows, in ascending order, in a tree that was grown in parallel."""
        return NULL

    cdef Status finish_tree(self, TreeBuilder* tree, const u32* leaves) noexcept nogil:
        """Complete the thresholds and values. `leaves` has each row's, or is NULL."""
        return OK
