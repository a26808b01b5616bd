"""What `plan` and `explain` say about the room on a cluster."""

from __future__ import annotations

from collections.abc import Mapping

from pennant_common.protocol.reasons import counted, some
from pennant_hub.placement.decision import Decision
from pennant_hub.placement.plan.model import Slot
from pennant_hub.placement.plan.unschedulable import due_at, movable
from pennant_hub.placement.revisions.pods import Need, demand_of
from pennant_hub.placement.revisions.workloads import Shares
from pennant_hub.placement.works.view import WorkSet


def shortages_after(end: Decision, before: Mapping[str, WorkSet]) -> list[str]:
    """Where a rollout that starts from the Works `before` adds pods that there is no room for."""
    clusters: dict[str, list[str]] = {}
    for name, copy in end.plan.inputs.observed.items():
        head, cluster, given = (
            before[name].live if name in before else None,
            end.env.fleet[name],
            copy.assignment,
        )
        had: Shares = {}
        if head and head.revision is not None:
            revision = end.goal.revisions.get(head.revision, end.goal.target)
            workloads = revision.fingerprint(cluster, end.goal.settings._replace(divides=False)).workloads
            had = {key: each.replicas for key, each in workloads.items()} | dict(head.stamp.shares)
        pods = {**given.pods, **given.replicas.shares}
        needs = [
            Need(key, each.each, max(pods.get(key, 0) - had.get(key, 0), 0))
            for key, each in given.content.workloads.items()
        ]
        if shortage := end.env.room(cluster).shortage(demand_of(needs)):
            clusters.setdefault(shortage, []).append(name)
    return [f"on {some(names)} there is {shortage}" for shortage, names in sorted(clusters.items())]


def room_note(decision: Decision, slot: Slot) -> str:
    """Why a chosen cluster runs fewer replicas than one would expect. Empty if room is not the cause."""
    copy, inputs = slot.copy, decision.plan.inputs
    if copy is None or not slot.cluster.ready:
        return ""
    if waiting := movable(inputs, slot):
        what = some(f"{counted(count, 'replica')} of {key}" for key, count in waiting.items())
        if (wait := due_at(inputs.goal.spec.policy, slot.cluster, copy) - inputs.env.now) > 0:
            return f"no node takes {what}; in {wait:.0f}s Pennant looks for room on another cluster"
        return f"no node takes {what}; Pennant moves that as soon as another chosen cluster has room"
    given, needs = copy.assignment, []
    for key, workload in given.content.workloads.items():
        missing = given.pods.get(key, 0) - copy.reported.get(key, given.pods.get(key, 0))
        has_no_share = given.replicas.totals.get(key, 0) > 0 and given.replicas.shares.get(key) == 0
        is_pending = key in slot.cluster.capacity.unschedulable
        needs.append(Need(key, workload.each, 1 if has_no_share else max(missing, 0) * is_pending))
    shortage = decision.env.room(slot.cluster).shortage(demand_of(needs))
    return f"it has {shortage}" if shortage else ""
