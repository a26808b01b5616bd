"""Each filter refuses a cluster for one reason."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import lru_cache

from pennant_common.api.names import ALLOWED_CLUSTERS
from pennant_common.api.policy import ClusterSelectorTerm, PropertyRequirement
from pennant_common.kube.quantity import parse_quantity
from pennant_common.protocol.reasons import Why, some
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.schedule.request import Request, can_move, group_of

Filter = Callable[[Request, ClusterView], Why | None]

_COMPARE = {
    "Gt": operator.gt,
    "Ge": operator.ge,
    "Eq": operator.eq,
    "Ne": operator.ne,
    "Lt": operator.lt,
    "Le": operator.le,
}
_quantity = lru_cache(maxsize=1024)(parse_quantity)
_NOT_ALLOWED = Why("NotAllowed", f"the Namespace's annotation {ALLOWED_CLUSTERS} does not allow it")
_NO_LABELS = Why("Affinity", "its labels do not match the required affinity")
_NO_GROUP = Why("NoGroup", "its labels match none of the clusterGroups")


def leaving(request: Request, cluster: ClusterView) -> Why | None:
    return Why("Leaving", "it is leaving the fleet") if cluster.leaving else None


def not_allowed(request: Request, cluster: ClusterView) -> Why | None:
    return None if request.tenancy.allows(cluster.name) else _NOT_ALLOWED


def being_evicted(request: Request, cluster: ClusterView) -> Why | None:
    return Why("Evicting", "the placement is moving off it") if cluster.name in request.evicting else None


def being_rebalanced(request: Request, cluster: ClusterView) -> Why | None:
    is_left = cluster.name in request.rebalancing
    return Why("Rebalancing", "a rebalance is moving its copy to a better cluster") if is_left else None


def no_group(request: Request, cluster: ClusterView) -> Why | None:
    groups = request.policy.cluster_groups
    return _NO_GROUP if groups and group_of(request.policy, cluster) == len(groups) else None


def copy_failed(request: Request, cluster: ClusterView) -> Why | None:
    return request.avoided.get(cluster.name)


def affinity(request: Request, cluster: ClusterView) -> Why | None:
    required = request.policy.cluster_affinity.required
    refusal = None
    for term in required.cluster_selector_terms if required else ():
        unmet = _unmet(term, cluster)
        if unmet is None:
            return None
        if refusal in (None, _NO_LABELS):
            refusal = unmet
    return refusal


def _unmet(term: ClusterSelectorTerm, cluster: ClusterView) -> Why | None:
    if term.label_selector and not term.label_selector.matches(cluster.labels):
        return _NO_LABELS
    for test in term.property_selector.match_expressions if term.property_selector else ():
        if refusal := _unmet_property(test, cluster):
            return refusal
    return None


def _unmet_property(test: PropertyRequirement, cluster: ClusterView) -> Why | None:
    value = cluster.properties.get(test.name)
    if value is None:
        return Why("Property", f"it does not report {test.name}")
    if _COMPARE[test.operator](value, _quantity(test.values[0])):
        return None
    return Why("Property", f"its {test.name} is not {test.operator} {test.values[0]}")


def not_joined(request: Request, cluster: ClusterView) -> Why | None:
    return None if cluster.joined else Why("NotJoined", "it has not joined")


def untolerated_taint(request: Request, cluster: ClusterView) -> Why | None:
    policy = request.policy
    for taint in cluster.taints:
        if policy.placement_type == "PickFixed" and taint.effect == "NoSchedule":
            continue
        # A toleration that runs out would only have the placement move off again.
        timed = taint.effect == "NoExecute" and policy.failover is not None
        if not any(
            t.tolerates(taint) and not (timed and t.toleration_seconds is not None)
            for t in policy.tolerations or ()
        ):
            return Why("Taint", f"its taint {taint} is not tolerated")
    return None


def failed(request: Request, cluster: ClusterView) -> Why | None:
    if request.policy.failover and request.failed_since(cluster) is not None:
        return Why("NotReady", "it is not Ready, and the placement fails over")
    return None


def no_ready_node(request: Request, cluster: ClusterView) -> Why | None:
    """Where the placement could not go elsewhere it is sent anyway, since it may be what the nodes need."""
    policy = request.policy
    has_choice = can_move(policy) and policy.placement_type != "PickFixed"
    if has_choice and request.has_pods and cluster.nodes_lost_at is not None:
        return Why("NoReadyNode", "none of its nodes is Ready")
    return None


def missing_api(request: Request, cluster: ClusterView) -> Why | None:
    if not cluster.kinds or request.kinds <= cluster.kinds:
        return None
    missing = (
        f"{kind} ({f'{group}/' if group else ''}{version})"
        for group, version, kind in request.kinds - cluster.kinds
    )
    return Why("MissingAPI", f"it does not serve {some(missing)}")


def missing_topology(request: Request, cluster: ClusterView) -> Why | None:
    for spread in request.policy.topology_spread_constraints or ():
        if spread.when_unsatisfiable == "DoNotSchedule" and spread.topology_key not in cluster.labels:
            return Why("Spread", f"it has no label {spread.topology_key} to spread by")
    return None


def cannot_replace(request: Request, cluster: ClusterView) -> Why | None:
    if request.evicting and not request.renders(cluster):
        return Why("OverrideFailed", "an override or a chart fails for it")
    return None


def no_room(request: Request, cluster: ClusterView) -> Why | None:
    """A first copy goes to a full cluster if there is no other. A move waits, since it would gain nothing."""
    return request.lack_of_room(cluster) if request.evicting and not request.policy.divides else None


# Labels, properties and health only ever add clusters, so a cluster in use faces fewer filters.
_STICKY: tuple[Filter, ...] = (leaving, not_allowed, being_evicted, being_rebalanced)
_IN_USE = (*_STICKY, affinity, no_group, missing_topology)
_NEW = (
    *_IN_USE,
    not_joined,
    untolerated_taint,
    no_ready_node,
    failed,
    copy_failed,
    missing_api,
    cannot_replace,
    no_room,
)


def refusal_as_new(request: Request, cluster: ClusterView) -> Why | None:
    return next(filter(None, (check(request, cluster) for check in _NEW)), None)


def refusal_of(request: Request, cluster: ClusterView) -> Why | None:
    name = cluster.name
    for check in _STICKY if name in request.sticky else _IN_USE if name in request.in_use else _NEW:
        if refusal := check(request, cluster):
            return refusal
    return None


def filter_for(request: Request) -> Callable[[ClusterView], Why | None]:
    """`refusal_of` for a whole fleet. It leaves out the filters of features that the request does not use."""
    policy = request.policy
    needs: dict[Filter, object] = {
        not_allowed: request.tenancy.clusters is not None,
        being_evicted: request.evicting,
        being_rebalanced: request.rebalancing,
        affinity: policy.cluster_affinity.required,
        no_group: policy.groups,
        missing_topology: policy.topology_spread_constraints,
        no_ready_node: request.has_pods,
        failed: policy.failover,
        copy_failed: request.avoided,
        cannot_replace: request.evicting,
        no_room: request.evicting,
    }
    sticky, in_use, new = ([f for f in each if needs.get(f, True)] for each in (_STICKY, _IN_USE, _NEW))

    def refusal(cluster: ClusterView) -> Why | None:
        name = cluster.name
        for check in sticky if name in request.sticky else in_use if name in request.in_use else new:
            if found := check(request, cluster):
                return found
        return None

    return refusal
