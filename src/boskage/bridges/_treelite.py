"""Our models as Treelite's, and tables as the matrices that those read."""

from typing import Any

import numpy as np

from .._exporting import check_exportable
from .._model import Tree
from ..explain.interface import fitted

_POSTPROCESSORS = {
    "identity": "identity",
    "exp": "exponential",
    "sigmoid": "sigmoid",
    "logistic": "sigmoid",
    "softmax": "softmax",
}
_REFUSED_LINKS = {"median": "it takes the median of its trees", "sorted": "it sorts its quantiles"}


def to_matrix(model: Any, X: Any) -> np.ndarray:
    """X as the numbers that the model's trees read, which a model from `to_treelite` takes.

    Returns
    -------
    matrix : float64 ndarray
        Its columns are in their order at fit. A level is its position in `categories_`, a time is
        in seconds, and a missing value or an unseen level is NaN.
    """
    return fitted(model, "to_matrix")._read(X).dense()


def to_treelite(model: Any) -> Any:
    """Convert a fitted model to a `treelite.Model`, for compiled and GPU prediction.

    That takes a matrix: X itself if all its columns hold numbers, or else `to_matrix(model, X)`.
    It gives what `predict` or `predict_proba` does, but for two classes in gradient boosting only
    the second one's probability. This needs the treelite package.

    Parameters
    ----------
    model : estimator
        A tree, a forest, or bagging or boosting of boskage's trees. An automatic model is refused
        if it has derived columns.

    Raises
    ------
    TypeError, ValueError
        Naming the estimator, option or column that Treelite cannot express.
    """
    from treelite import model_builder as treelite

    _check(model)
    ensemble, classes = model._ensemble_, model._classes_
    trees, width, link = ensemble.trees, len(ensemble.offset), ensemble.link
    # Treelite's prediction is a table of targets by classes.
    is_by_class = classes is not None and link != "logistic"
    n_classes = np.array(list(map(len, classes)) if is_by_class else [1] * width)
    in_use = np.arange(n_classes.max()) < n_classes[:, None]
    has_vectors = trees[0].n_classes.sum() > 1
    if has_vectors:
        targets, labels = ([-1 if size > 1 else 0] * len(trees) for size in in_use.shape)
    else:
        targets, labels = np.argwhere(in_use)[ensemble.columns].T.tolist()
    task = "kMultiClf" if is_by_class else "kRegressor" if classes is None else "kBinaryClf"
    is_mean = ensemble.divisor * (1 if has_vectors else width) == len(trees)

    def as_table(values: np.ndarray) -> np.ndarray:
        table = np.zeros((*values.shape[:-1], in_use.size))
        table[..., in_use.ravel()] = values
        return table

    builder = treelite.ModelBuilder(
        threshold_type="float64",
        leaf_output_type="float64",
        metadata=treelite.Metadata(
            num_feature=trees[0].n_features,
            task_type=task,
            average_tree_output=bool(is_mean),
            num_target=len(n_classes),
            num_class=n_classes.tolist(),
            leaf_vector_shape=in_use.shape if has_vectors else (1, 1),
        ),
        tree_annotation=treelite.TreeAnnotation(len(trees), targets, labels),
        postprocessor=treelite.PostProcessorFunc(_POSTPROCESSORS[link]),
        base_scores=as_table(ensemble.offset / ensemble.divisor).tolist(),
    )
    for tree, weight in zip(trees, ensemble.weights, strict=True):
        values = tree.node_values() * (weight if is_mean else weight / ensemble.divisor)
        _add_tree(builder, tree, as_table(values) if has_vectors else values[:, 0])
    return builder.commit()


def _check(model: Any) -> None:
    check_exportable(model, "Treelite")
    refusal, schema = f"This {type(model).__name__} cannot be exported to Treelite:", model._schema_
    if (link := model._ensemble_.link) in _REFUSED_LINKS:
        raise ValueError(f"{refusal} {_REFUSED_LINKS[link]}.")
    if model._offset_term() or getattr(model, "_needs_offset_", False):
        raise ValueError(f"{refusal} it adds an offset to its trees.")
    for j, field in enumerate(schema.fields):
        if field.kind == "number" and field.changes_numbers:
            cause = "integers beyond 2**53" if field.origin else "a number that counts as missing"
            raise ValueError(f"{refusal} column {schema.label(j)} has {cause}.")


def _add_tree(builder: Any, tree: Tree, values: np.ndarray) -> None:
    arrays = tree.children_left, tree.feature, tree.threshold, tree.missing_go_to_left
    lefts, features, thresholds, missing_left = (array.tolist() for array in arrays)
    builder.start_tree()
    for node, (left, feature) in enumerate(zip(lefts, features, strict=True)):
        builder.start_node(node)
        children = {"left_child_key": left, "right_child_key": left + 1}
        if left < 0:
            builder.leaf(values[node].tolist())
        elif tree.is_categorical[node]:
            builder.categorical_test(
                feature,
                default_left=True,
                category_list=tree.right_levels(node).tolist(),
                category_list_right_child=True,
                **children,
            )
        else:
            builder.numerical_test(
                feature, thresholds[node], default_left=missing_left[node], opname="<=", **children
            )
        builder.data_count(int(tree.counts[node]))
        builder.sum_hess(float(tree.weighted_n_node_samples[node]))
        builder.end_node()
    builder.end_tree()
