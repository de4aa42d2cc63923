"""scikit-learn's metadata routing, from an ensemble to its members."""

from typing import Any

from sklearn import get_config
from sklearn.base import is_classifier
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
)
from sklearn.utils.validation import has_fit_parameter

_PREDICTING = "predict", "predict_proba", "predict_log_proba"


def takes_weights(member: Any) -> bool:
    """By its request if routing is on and it has made one, or else by the signature of its fit."""
    if get_config()["enable_metadata_routing"]:
        routing = get_routing_for_object(member)
        if routing.consumes("fit", ["sample_weight"]):
            return True
        is_consumer = isinstance(routing, MetadataRequest)
        if is_consumer and routing.fit.requests.get("sample_weight") is not None:
            return False  # declined, or wanted under another name
    return has_fit_parameter(member, "sample_weight")


def _callees(ensemble: Any, member: Any) -> dict[str, str]:
    """The member's method that each of the ensemble's calls."""
    averages_probabilities = is_classifier(ensemble) and hasattr(member, "predict_proba")
    predicting = dict.fromkeys(
        _PREDICTING, "predict_proba" if averages_probabilities else "predict"
    )
    return {"fit": "fit", "decision_function": "decision_function", **predicting}


def _router(ensemble: Any, member: Any) -> MetadataRouter:
    mapping = MethodMapping()
    for caller, callee in _callees(ensemble, member).items():
        mapping.add(caller=caller, callee=callee)
    return MetadataRouter(type(ensemble).__name__).add(estimator=member, method_mapping=mapping)


def add_member_requests(own: MetadataRequest, ensemble: Any, member: Any) -> MetadataRequest:
    """Request all that the member does, unless the ensemble has been told otherwise.

    A nested router would not do: it is also sent the weights that the ensemble has declined.
    """
    router = _router(ensemble, member)
    for method in _callees(ensemble, member):
        request = getattr(own, method)
        names = router._get_param_names(method=method, return_alias=True, ignore_self_request=True)
        for name in router.consumes(method, names):
            if request.requests.get(name) is None:
                request.add_request(param=name, alias=True)
    return own


def route(
    ensemble: Any, member: Any, method: str, params: dict[str, Any], **shared: Any
) -> dict[str, Any]:
    """The member's keyword arguments. `shared` is what the ensemble uses too, so may go unasked."""
    if not get_config()["enable_metadata_routing"]:
        if params:
            raise ValueError(
                f"{type(ensemble).__name__}.{method} got {sorted(params)}, which it can pass to "
                "its members only after sklearn.set_config(enable_metadata_routing=True)."
            )
        return {}
    router = _router(ensemble, member)
    router.validate_metadata(method=method, params=params)
    wanted = {name: shared[name] for name in router.consumes(method, shared)}
    given = {name: value for name, value in (params | wanted).items() if value is not None}
    routed = router.route_params(caller=method, params=given)
    return dict(routed.estimator[_callees(ensemble, member)[method]])
