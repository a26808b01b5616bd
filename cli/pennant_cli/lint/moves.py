"""Cluster groups, rebalancing and application failover that would not do what their author expects."""

from collections.abc import Iterator

from pennant_cli.lint.findings import Finding
from pennant_common.api.base import LabelSelector
from pennant_common.api.policy import Policy
from pennant_common.kube.objects import Obj, dig

_POLICY = ("spec", "policy")
_SHORTEST_START = 30


def move_findings(spec: Obj) -> Iterator[Finding]:
    policy = Policy.parse(spec.get("policy"))
    for index, group in enumerate(policy.groups):
        for earlier in policy.groups[:index]:
            if _covers(earlier.label_selector or LabelSelector(), group.label_selector or LabelSelector()):
                message = f"gets no cluster, since the earlier group {earlier.name} matches all that it does"
                yield Finding((*_POLICY, "clusterGroups", index), message, "warning")
                break
    if policy.rebalance:
        yield from (Finding((*_POLICY, "rebalance"), why, "warning") for why in _rebalance(policy, spec))
    application = policy.failover and policy.failover.application
    if application and application.after_seconds < _SHORTEST_START:
        message = (
            "also counts while pods start, so a healthy copy may move; allow the time that a start takes"
        )
        yield Finding((*_POLICY, "failover", "application", "afterSeconds"), message, "warning")


def _rebalance(policy: Policy, spec: Obj) -> Iterator[str]:
    if policy.divides:
        return
    by_labels = any(not each.preference.property_sorter for each in policy.cluster_affinity.preferred or ())
    if not (len(policy.groups) > 1 or by_labels or policy.topology_spread_constraints):
        yield "moves nothing, since no cluster is better; add clusterGroups or a preference by labels"
    if str(dig(spec, "strategy", "rollingUpdate", "maxSurge", default=1)).strip("0%") == "":
        yield "stops a copy that serves before it starts the new one, since maxSurge is 0"


def _covers(wide: LabelSelector, narrow: LabelSelector) -> bool:
    """Whether `narrow` has every test that `wide` has."""
    tests = narrow.match_expressions or ()
    has_labels = (wide.match_labels or {}).items() <= (narrow.match_labels or {}).items()
    return has_labels and all(test in tests for test in wide.match_expressions or ())
