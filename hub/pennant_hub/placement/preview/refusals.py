"""Why the scheduler left a cluster out, in more detail than a status has room for."""

from collections.abc import Iterator, Mapping

from pennant_common.api.base import LabelSelector
from pennant_common.protocol.reasons import Why, counted
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.planner import Plan
from pennant_hub.placement.plan.schedule.filters import refusal_of
from pennant_hub.placement.plan.schedule.request import group_of

_TESTS = {
    "In": "{key} in ({values})",
    "NotIn": "{key} notin ({values})",
    "Exists": "a label {key}",
    "DoesNotExist": "no label {key}",
}


def left_out(plan: Plan, cluster: ClusterView, totals: Mapping[str, int]) -> Why:
    policy, choice = plan.request.policy, plan.choice
    if policy.placement_type == "PickFixed" and cluster.name not in (policy.cluster_names or ()):
        return Why("NotNamed", "the policy does not name it")
    if cluster.name not in plan.inputs.policies and (note := plan.rebalance.notes.get(cluster.name)):
        return note
    why = choice.refused.get(cluster.name) or refusal_of(plan.request, cluster)
    if why and why.reason == "Affinity" and (required := policy.cluster_affinity.required):
        terms = [term.label_selector for term in required.cluster_selector_terms if term.label_selector]
        needs = ", or ".join(" and ".join(_unmet(term, cluster.labels)) for term in terms)
        return Why("Affinity", f"the policy needs {needs}")
    return why or _passed_over(plan, cluster.name, totals)


def _unmet(selector: LabelSelector, labels: dict[str, str]) -> Iterator[str]:
    def has(key: str) -> str:
        return f" (it has {key}={labels[key]})" if key in labels else f" (it has no label {key})"

    for key, value in (selector.match_labels or {}).items():
        if labels.get(key) != value:
            yield f"{key}={value}{has(key)}"
    for test in selector.match_expressions or ():
        if not LabelSelector(match_expressions=[test]).matches(labels):
            wanted = _TESTS[test.operator].format(key=test.key, values=",".join(test.values or ()))
            yield wanted + ("" if test.operator == "Exists" else has(test.key))


def _passed_over(plan: Plan, name: str, totals: Mapping[str, int]) -> Why:
    policy, chosen = plan.request.policy, plan.choice.selected
    full = f"it qualifies, but the policy wants {counted(policy.number_of_clusters or 0, 'cluster')}"
    score, lowest = totals.get(name, 0), min((totals.get(other, 0) for other in chosen), default=0)
    if not chosen:
        return Why("Outranked", full)
    cluster = plan.inputs.env.fleet[name]
    no_room = plan.request.lack_of_room(cluster)
    if policy.groups:
        own, last = group_of(policy, cluster), max(group_of(policy, plan.inputs.env.fleet[n]) for n in chosen)
        group = f"its group {policy.groups[own].name}"
        if own > last:
            return Why("LaterGroup", f"{full}, and those are in groups before {group}")
        if own < last and not no_room:
            return Why("KeptChoice", f"{full}, and keeps those that it has, although {group} comes first")
    if no_room:
        return no_room
    if score < lowest:
        return Why("Outranked", f"{full}, and those score {lowest} or more")
    if policy.topology_spread_constraints:
        return Why("Outranked", f"{full}, and those spread as well or were there first")
    if score > lowest:
        return Why("KeptChoice", f"{full}, and keeps those that it has, although this one now scores more")
    return Why("Outranked", f"{full}, and it lost a tie")
