"""Other libraries' names for boosting's parameters, and the errors that give ours."""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Any, NamedTuple


class Aliases(NamedTuple):
    """Each library's names for one setting, separated by spaces."""

    ours: str  # an estimator has at most one of these
    lightgbm: str = ""
    xgboost: str = ""
    catboost: str = ""
    note: str = ""

    @property
    def names(self) -> list[str]:
        return f"{self.ours} {self.lightgbm} {self.xgboost} {self.catboost}".split()


ALIASES = (
    Aliases(
        "n_estimators max_iter",
        "num_iterations num_round num_trees",
        "num_boost_round",
        "iterations",
    ),
    Aliases("learning_rate", "shrinkage_rate", "eta"),
    Aliases("loss", "objective", "objective", "loss_function"),
    Aliases("max_leaf_nodes", "num_leaves", "max_leaves", "max_leaves"),
    Aliases(
        "max_leaf_nodes",
        xgboost="grow_policy",
        catboost="grow_policy",
        note="With a limit on the leaves, the best splits are made first.",
    ),
    Aliases("max_depth", catboost="depth", note="None means no limit."),
    Aliases("min_samples_leaf", "min_child_samples min_data_in_leaf", "", "min_data_in_leaf"),
    Aliases("min_child_weight", "min_sum_hessian_in_leaf"),
    Aliases(
        "min_impurity_decrease",
        "min_split_gain min_gain_to_split",
        "gamma min_split_loss",
        note="It is the gain divided by the tree's sum of hessians.",
    ),
    Aliases("l2_regularization", "reg_lambda lambda_l2", "reg_lambda lambda", "l2_leaf_reg"),
    Aliases("l1_regularization", "reg_alpha lambda_l1", "reg_alpha"),
    Aliases(
        "subsample",
        "bagging_fraction bagging_freq subsample_freq",
        note="Rows are drawn anew for every round.",
    ),
    Aliases("max_features_per_tree", "colsample_bytree feature_fraction", "colsample_bytree"),
    Aliases(
        "max_features",
        "feature_fraction_bynode",
        "colsample_bynode colsample_bylevel",
        "rsm colsample_bylevel",
        "Features are drawn for each split.",
    ),
    Aliases("max_bins", "max_bin", "max_bin tree_method", "border_count", "None is exact."),
    Aliases("splitter", "extra_trees", note="'random' draws the thresholds."),
    Aliases(
        "categorical_features",
        "categorical_feature",
        "enable_categorical feature_types",
        "cat_features",
        "Text and categorical columns need not be listed.",
    ),
    Aliases("category_smoothing", "cat_smooth"),
    Aliases("monotonic_cst", *["monotone_constraints"] * 3),
    Aliases("interaction_cst", "interaction_constraints", "interaction_constraints"),
    Aliases(
        "class_weight",
        "is_unbalance scale_pos_weight",
        "scale_pos_weight",
        "class_weights auto_class_weights",
        "It takes 'balanced' or a dict.",
    ),
    Aliases("alpha quantile", xgboost="quantile_alpha"),
    Aliases("power", "tweedie_variance_power", "tweedie_variance_power"),
    Aliases("init", "boost_from_average", "base_score", note="It takes None or 'zero'."),
    Aliases(
        "n_iter_no_change",
        "early_stopping_round early_stopping_rounds",
        "early_stopping_rounds",
        "od_wait",
    ),
    Aliases("tol", "early_stopping_min_delta"),
    Aliases("scoring", "metric", "eval_metric", "eval_metric", "It takes a scikit-learn scorer."),
    Aliases("ndcg_at", "eval_at ndcg_eval_at"),
    Aliases("truncation_level", "lambdarank_truncation_level", "lambdarank_num_pair_per_sample"),
    Aliases("gain", "label_gain", "ndcg_exp_gain", note="It takes 'exponential' or 'linear'."),
    Aliases(
        "warm_start",
        "init_model",
        "xgb_model",
        "init_model",
        "Set it on the fitted model, raise the number of rounds and fit again.",
    ),
    Aliases("random_state", "seed", "seed", "random_seed"),
    Aliases("n_jobs", "num_threads", "nthread", "thread_count"),
    Aliases("verbose", "verbosity", "verbosity", "silent logging_level"),
    Aliases("X_val", "eval_set eval_X", "eval_set", "eval_set", "The targets go in y_val."),
    Aliases("y_val", "eval_y"),
    Aliases("sample_weight_val", "eval_sample_weight", "sample_weight_eval_set"),
    Aliases("offset", "init_score", "base_margin", "baseline"),
    Aliases("offset_val", "eval_init_score", "base_margin_eval_set"),
    Aliases(
        "groups",
        "group",
        "group qid",
        "group_id",
        "It takes a label for each row, not the groups' sizes.",
    ),
    Aliases("groups_val", "eval_group", "eval_group eval_qid"),
)


def _advice(name: str, in_constructor: Collection[str], in_fit: Collection[str]) -> str | None:
    """Where the setting that another library calls `name` goes, if this estimator has it."""
    for aliases in ALIASES:
        if name in aliases.names:
            for ours in aliases.ours.split():
                if ours in in_fit or ours in in_constructor:
                    place = "fit" if ours in in_fit else "the constructor"
                    return f"For {name!r}, pass {ours!r} to {place}. {aliases.note}".strip()
    return None


def _arguments(function: Any) -> Collection[str]:
    return inspect.signature(function).parameters


def _explaining(method: Callable[..., Any], error: type[Exception]) -> Callable[..., Any]:
    sets_parameters = method.__name__ == "set_params"
    own = _arguments(method)

    @functools.wraps(method)
    def checked(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        kind = type(self)
        accepted = _arguments(kind.__init__) if sets_parameters else own
        if unknown := [name for name in kwargs if name not in accepted]:
            places = _arguments(kind.__init__), _arguments(kind.fit)
            if advice := [text for name in unknown if (text := _advice(name, *places))]:
                caller = f"{kind.__name__}.{method.__name__}".removesuffix(".__init__")
                names = ", ".join(map(repr, unknown))
                raise error(" ".join([f"{caller} does not take {names}.", *advice]))
        return method(self, *args, **kwargs)

    return checked


def explain_aliases[T](cls: type[T]) -> type[T]:
    """Make the errors for unknown arguments give our names. Their types stay the usual ones."""
    for name, error in ("__init__", TypeError), ("fit", TypeError), ("set_params", ValueError):
        setattr(cls, name, _explaining(getattr(cls, name), error))
    return cls
