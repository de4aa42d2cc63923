from ..common.threads cimport ThreadPool
from ..common.types cimport intp, u32
from ..tree.nodes cimport Node, TreeView
from .shap_block cimport POINTS, ROWS, Points

cdef struct Sum:
    # Of value times product, over the leaves so far below one step, for one column.
    double cells[POINTS * ROWS]  # [point, row]
    Sum* outer  # the same column's, at a step nearer the root
    Sum* next  # of the same step, or the next spare one
    intp column
    intp depth
    intp _padding[4]  # to whole cache lines

ctypedef struct Step:
    # A node on the current path, and the edge into it. A row is hot while o is 1.
    double products[POINTS * ROWS]  # [point, row]
    double hot[ROWS]
    double right[ROWS]  # whether the node's own split sends a row right
    double inverse[POINTS]  # 1 / f of a hot row
    double slope[POINTS]  # weight (o - z) / f of a hot row
    double zero_fraction  # z
    intp feature
    intp earlier  # the depth of the last step on the same feature, or 0
    const Node* node
    intp n_visited  # of its children
    Sum* sums  # only for the columns that have turned up, which makes many classes cheap
    intp _padding[2]

ctypedef struct Walk:
    # One thread's state.
    Step* path
    u32* latest  # for each feature, the depth of its last step on the path, or 0
    Sum** innermost  # for each column
    Sum* spare
    Sum* unused
    Points points
    const TreeView* tree
    const double* covers
    const u32* used_index  # each feature's place among those that any tree uses
    const double* X  # [used feature, row]
    double* values  # [used feature, column, row], or with pairs [used feature, used feature, ...]
    intp n_paired  # the number of used features if pairs are wanted, or else 0
    intp width  # the rows in a block
    intp n_columns
    intp first_column

ctypedef struct Detail:
    # What a walk must know of a tree beforehand.
    const double* covers
    intp depth
    intp n_distinct  # the most features on one path
    const double* rule  # the points, and then their weights
    intp n_points


cdef bint explain_tree(
    Walk* walk, const TreeView* tree, const Detail* detail, ThreadPool threads, int thread
) noexcept nogil
