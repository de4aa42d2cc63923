"""Which models are nothing but their trees, and so can be written in another form."""

from typing import Any

from ._boosting.scored import Scored, ScoredClassifier
from ._estimator.base import Classifier, Model
from .bagging import Bagging, BaggingClassifier

# The methods that only combine the trees.
_PLAIN_PREDICT = Model.predict, Bagging.predict, Scored.predict
_PLAIN_PREDICT_PROBA = (
    Classifier.predict_proba,
    BaggingClassifier.predict_proba,
    ScoredClassifier.predict_proba,
)


def check_exportable(model: Any, target: str, *known_predicts: Any, derives: bool = False) -> None:
    """The caller can also reproduce `known_predicts` and, if it `derives`, derived columns."""
    kind = type(model)
    if not isinstance(model, Model):
        reason = "it is not one of boskage's estimators"
    elif not model._fitted()._has_trees:
        reason = "its members are not boskage's own trees"
    elif len(model._derived_) and not derives:
        reason = "its trees also split on derived columns"
    elif not hasattr(kind, "predict"):
        reason = "it predicts nothing"
    elif kind.predict not in (*_PLAIN_PREDICT, *known_predicts) or (
        issubclass(kind, Classifier) and kind.predict_proba not in _PLAIN_PREDICT_PROBA
    ):
        reason = "its predict does more than combine the trees"
    else:
        return
    raise TypeError(f"This {kind.__name__} cannot be exported to {target}: {reason}.")
