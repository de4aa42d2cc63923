"""Choose how a model is fitted on a cluster, or say why it cannot be."""

from dataclasses import replace
from functools import partial
from typing import Any

import dask
from distributed import Client, get_client

from .._bagging.base import Bagged
from .._bagging.members import OUR_TREES
from .._boosting.estimator import GradientBoosting
from .._estimator.parameters import check_parameters
from .._estimator.tree_based import TreeBased
from .._utils.validation import NONE, at_least, check
from ..bagging import Bagging
from ..forest import Forest
from ._boosting import check_boosting, fit_boosting
from ._growing import grow_on_copies
from ._partitions import split_into_partitions
from ._shares import GrowOnShares
from ._survey import survey


def fit[M: Bagged | GradientBoosting](
    model: M,
    X: Any,
    y: Any,
    client: Client | None = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    n_shares: int | None = None,
    offset: Any = None,
    X_val: Any = None,
    y_val: Any = None,
    sample_weight_val: Any = None,
    offset_val: Any = None,
) -> M:
    """Fit a forest, extra trees, bagging of boskage's trees, or binned boosting on a cluster.

    Parameters
    ----------
    model : estimator
        It is fitted in place, as by its own `fit`. If that fails, an earlier fit is kept.
    X : data frame, array or sparse matrix; or a Dask data frame or array
        A Dask collection is never gathered. Boosting needs one, and every tree sees all its rows.
        For the other models, its rows are dealt at random into shares, and each tree grows on one
        share. They also take a table in memory, which is ranked here and sent once, and gives the
        model that `model.fit` does.
    y : array-like or Dask collection
        If X is a Dask collection, this must have the same partitions. Within each, a series or
        frame is paired with a frame X by index.
    client : distributed.Client, default=None
        By default, the current client.
    sample_weight : array-like or Dask collection, default=None
        Partitioned as y is.
    groups : array-like, default=None
        As in `model.fit`, for a table in memory.
    n_shares : int, default=None
        For a forest on a Dask collection; at most the number of trees. Fewer shares are more
        accurate, so the default is the fewest that the workers' memory allows, with a warning if
        that is more than 1. The model records it in `n_shares_`.
    offset : array-like or Dask collection, default=None
        For boosting, as in `model.fit`. Partitioned as y is.
    X_val, y_val, sample_weight_val, offset_val : Dask collections, default=None
        Held-out rows for boosting, as in `model.fit`.

    Returns
    -------
    model : estimator
        An ordinary fitted model, which needs the cluster no longer.
    """
    held_out = X_val, y_val, sample_weight_val, offset_val
    if isinstance(model, GradientBoosting):
        _boost(model, (X, y, sample_weight, offset), held_out, client, groups, n_shares)
        return model
    tree = _tree_estimator(model)
    if any(part is not None for part in (offset, *held_out)):
        raise ValueError(f"offset and held-out rows are for boosting, not {type(model).__name__}.")
    _bag(model, tree, (X, y, sample_weight), client, groups, n_shares)
    return model


def _boost(
    model: GradientBoosting,
    data: tuple[Any, ...],
    held_out: tuple[Any, ...],
    client: Client | None,
    groups: Any,
    n_shares: int | None,
) -> None:
    check_boosting(model)
    if not dask.is_dask_collection(data[0]):
        raise TypeError(
            "Boosting on Dask needs X to be a Dask collection. X is in memory: use fit."
        )
    if n_shares is not None:
        raise ValueError("n_shares is for forests and bagging. A boosted tree sees all the rows.")
    if groups is not None:
        raise ValueError("groups needs X in memory. On Dask, pass the held-out groups as X_val.")
    validation = None
    if model._held_out(data[3], *held_out):
        X_val, y_val, sample_weight_val, offset_val = held_out
        validation = split_into_partitions(X_val, y_val, sample_weight_val, offset_val, "_val")
    draft = model._draft()
    fit_boosting(client or get_client(), draft, split_into_partitions(*data), validation)
    _forget_statistics(draft)
    model._become(draft)


def _bag(
    model: Any,
    tree: TreeBased,
    data: tuple[Any, ...],
    client: Client | None,
    groups: Any,
    n_shares: int | None,
) -> None:
    X, y, sample_weight = data
    check(at_least(1), NONE, n_shares=n_shares)
    if not dask.is_dask_collection(X):
        if n_shares is not None:
            raise ValueError("n_shares needs X to be a Dask collection, but X is in memory.")
        client = client or get_client()
        y, sample_weight, groups = (
            client.compute(column).result() if dask.is_dask_collection(column) else column
            for column in (y, sample_weight, groups)
        )
        model._fit_with(partial(grow_on_copies, client), X, y, sample_weight, groups)
        return

    _check_fit_on_shares(model, groups)
    client = client or get_client()
    partitions = split_into_partitions(X, y, sample_weight)
    # The ordinary fit learns columns and classes from a few rows that show them all.
    found = survey(client, partitions, tree.categorical_features, model)
    backend = GrowOnShares(client, partitions, found, n_shares)
    model._fit_with(backend, found.X, found.y, None, None)
    if backend.n_shares:
        model.n_shares_ = backend.n_shares
    _forget_statistics(model)


def _forget_statistics(model: Any) -> None:
    """They are those of the survey's few rows."""
    model._schema_ = replace(model._schema_, statistics=None)


def _tree_estimator(model: Any) -> TreeBased:
    name = type(model).__name__
    if not isinstance(model, Forest | Bagging):
        raise TypeError(
            f"boskage.dask.fit takes boskage's forests, extra trees, bagging and binned gradient "
            f"boosting. Got {name}."
        )
    check_parameters(model)
    if isinstance(model, Forest):
        return model
    member = model._template()
    if type(member) not in OUR_TREES:
        raise TypeError(
            f"boskage.dask.fit takes bagging of boskage's trees, not {name} of "
            f"{type(member).__name__}. Fit that under joblib.parallel_config('dask')."
        )
    check_parameters(member)
    return member


def _check_fit_on_shares(model: Bagged, groups: Any) -> None:
    # A subclass with steps of its own, such as the quantile forest, would see only a few rows.
    kind, base = type(model), Forest if isinstance(model, Forest) else Bagging
    if (kind.fit, kind._fit, kind._add_trees) != (base.fit, base._fit, base._add_trees):
        raise TypeError(f"{kind.__name__} needs the whole of X in memory, not a Dask collection.")
    if model.oob_score:
        raise ValueError(
            "oob_score needs X in memory. For a Dask collection, hold out rows and score "
            "boskage.dask.predict on them."
        )
    if groups is not None:
        raise ValueError("groups needs X in memory: a Dask collection is dealt out row by row.")
