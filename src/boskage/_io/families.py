"""What is stored for each family of model. An estimator names its own in `_family`.

A key is part of the format and never changes. To rename an attribute, give its entry the new name
as `attribute`. To store something new, add an optional entry, which earlier files may lack.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from . import checks
from .codecs import (
    BATCHES,
    DERIVED,
    ENSEMBLE,
    HAZARDS,
    PLAIN,
    SCHEMA,
    STARTS,
    SUBSAMPLES,
    TREES,
    UNSEEN,
    Codec,
)


class Entry(NamedTuple):
    key: str
    attribute: str
    codec: Codec
    is_required: bool


def required(key: str, codec: Codec = PLAIN, *, attribute: str | None = None) -> Entry:
    return Entry(key, attribute or key, codec, True)


def optional(key: str, codec: Codec = PLAIN, *, attribute: str | None = None) -> Entry:
    return Entry(key, attribute or key, codec, False)


@dataclass(frozen=True)
class Family:
    entries: tuple[Entry, ...] = ()
    # Each raises unless the parts of a fitted model agree. They run on saving and on loading.
    checks: tuple[Callable[[Any], None], ...] = ()

    def extend(self, *entries: Entry, check: Callable[[Any], None] | None = None) -> Family:
        return Family(self.entries + entries, (*self.checks, check) if check else self.checks)


MODEL = Family().extend(
    required("_schema_", SCHEMA),
    required("_ensemble_", ENSEMBLE),
    required("_classes_"),
    required("n_features_in_"),
    required("n_outputs_"),
    optional("classes_"),
    optional("n_classes_"),
    check=checks.check_model,
)

TREE = MODEL.extend(required("max_features_"))

TREE_CV = TREE.extend(required("ccp_alpha_"), required("cv_results_"))

FOREST = MODEL.extend(
    required("estimator_"),
    required("_entropy_"),
    required("_batches_", BATCHES),
    optional("_fingerprints_"),
    optional("n_shares_"),
    optional("oob_score_"),
    optional("oob_prediction_"),
    optional("oob_decision_function_"),
    check=checks.check_forest,
)

QUANTILE_FOREST = FOREST.extend(
    required("_targets_"),
    required("_ranks_"),
    required("_weights_"),
    required("_leaf_starts_", STARTS),
    required("_leaf_rows_"),
    optional("_scores_"),
    optional("_coverages_"),
    optional("_floors_"),
    optional("_typical_widths_"),
    check=checks.check_quantile_forest,
)

BAGGING = FOREST.extend(required("estimators_features_"), check=checks.check_bagging)

UNSUPERVISED_FOREST = MODEL.extend(required("_entropy_"), check=checks.check_unsupervised_forest)

ISOLATION_FOREST = UNSUPERVISED_FOREST.extend(
    required("_subsamples_", SUBSAMPLES),
    required("_features_"),
    required("_unseen_", UNSEEN),
    required("offset_"),
    check=checks.check_isolation_forest,
)

ADABOOST = MODEL.extend(
    required("estimator_"),
    required("_trees_", TREES),
    required("estimator_weights_"),
    required("estimator_errors_"),
    check=checks.check_adaboost,
)

IMPORTED = MODEL.extend(
    required("source_"),
    required("estimator_"),
    optional("_quantiles_"),
    check=checks.check_imported,
)

GRADIENT_BOOSTING = MODEL.extend(
    required("_entropy_"),
    required("max_features_"),
    required("n_estimators_"),
    required("n_trees_per_iteration_"),
    required("train_score_"),
    optional("validation_score_"),
    optional("validation_curve_"),
    optional("_by_scorer_"),
    optional("_weighs_rows_"),
    optional("_needs_offset_"),
    optional("_offset_column_"),
    optional("_offset_mean_"),
    optional("_quantiles_"),
    check=checks.check_gradient_boosting,
)

HIST_GRADIENT_BOOSTING = GRADIENT_BOOSTING.extend(required("do_early_stopping_"))

_TIMES = required("unique_times_"), required("is_event_time_")
_LEAF_CURVES = *_TIMES, optional("_hazards_", HAZARDS)

SURVIVAL_TREE = TREE.extend(*_LEAF_CURVES, check=checks.check_survival_trees)

SURVIVAL_FOREST = FOREST.extend(*_LEAF_CURVES, check=checks.check_survival_trees)

SURVIVAL_BOOSTING = GRADIENT_BOOSTING.extend(
    *_TIMES, optional("_log_baseline_"), check=checks.check_survival_boosting
)

AUTO = MODEL.extend(
    required("_entropy_"),
    required("_derived_", DERIVED),
    required("_needs_offset_"),
    required("_offset_column_"),
    required("cv_score_"),
    required("cv_loss_"),
    required("cv_results_"),
    optional("_offset_mean_"),
    optional("_quantiles_"),
    optional("oof_prediction_"),
    optional("oof_decision_function_"),
    optional("_spread_", ENSEMBLE),
    optional("_errors_"),
    optional("_coverages_"),
    check=checks.check_auto,
)
