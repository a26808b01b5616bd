"""Doubt removes nothing: the changes that wait for `pennant approve`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from pennant_common.api.names import short_hash
from pennant_common.api.placement_status import PendingApproval
from pennant_common.api.policy import Policy
from pennant_common.kube.objects import Identity
from pennant_common.protocol.reasons import Why, counted, some
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.model import Claim, Inputs, Observed, with_labels
from pennant_hub.placement.plan.replicas import Division, weight_of
from pennant_hub.placement.plan.schedule.failover import Schedule
from pennant_hub.placement.plan.schedule.scheduler import Fleet
from pennant_hub.placement.plan.stages import stage_at, stage_of
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.view import PlacementView

_VOLUMES = "Pennant moves no data, so the new copy would start with empty volumes"


def unmatched(policy: Policy, fleet: Fleet) -> list[str]:
    """The cluster names and labels in a policy that no member has."""
    weights = (policy.replicas and policy.replicas.weights) or ()
    required = policy.cluster_affinity.required
    names = {*(policy.cluster_names or ()), *(name for each in weights for name in each.cluster_names or ())}
    selectors = [each.label_selector for each in weights]
    selectors += [group.label_selector for group in policy.groups]
    selectors += [term.label_selector for term in (required.cluster_selector_terms if required else ())]
    selectors += [each.preference.label_selector for each in policy.cluster_affinity.preferred or ()]
    labels = (
        f"the label {key}" if value is None else f"the label {key}={value}"
        for key, value in {term for selector in selectors if selector for term in selector.terms()}
        if not any(key in c.labels and value in (None, c.labels[key]) for c in fleet.values())
    )
    return sorted([*(f"the name {name}" for name in names - fleet.keys()), *labels])


def removal_hold(inputs: Inputs, schedule: Schedule, division: Division) -> Problem | None:
    """Holds an edit that takes copies or replicas away, if it looks like a slip or leaves data behind."""
    goal, choice, request = inputs.goal, schedule.choice, schedule.request
    chosen = set(choice.selected)
    leaving = [
        name
        for name, copy in inputs.observed.items()
        if name not in chosen
        and name not in request.evicting
        and not (copy.replacement and name in request.sticky and choice.fulfilled)
        # A namespace's limits are the admin's word, which its team cannot put off.
        and (request.tenancy.allows(name) or not chosen)
    ]
    changes = {
        name: [n - copy.assignment.replicas.shares.get(key, n) for key, n in after.replicas.shares.items()]
        for name, after in division.assignments.items()
        if after.replicas.shares and (copy := inputs.observed.get(name))
    }
    is_move = not chosen <= inputs.observed.keys() or any(n > 0 for each in changes.values() for n in each)
    giving = [name for name, each in changes.items() if is_move and min(each) < 0 and not request.evicting]
    losing = [*leaving, *giving]
    if not losing or choice.wanted == 0 or _edit_token(inputs) in goal.placement.approved:
        return None
    known = goal.rollout.unmatched or ()
    if unknown := [term for term in unmatched(goal.spec.policy, inputs.env.fleet) if term not in known]:
        doubt = f"no member has {some(unknown)}"
    elif leaving and not chosen:
        doubt = "the policy now chooses no cluster"
    elif leaving and not choice.fulfilled:
        doubt = f"the policy finds only {len(chosen)} of {counted(choice.wanted or 0, 'cluster')}"
    elif leaving and division.unschedulable:
        doubt = division.unschedulable
    elif is_move and any(leaves_data(inputs, inputs.observed[name]) for name in losing):
        doubt = f"{_VOLUMES} (policy.moveVolumes allows that)"
    else:
        return None
    what = [f"remove {counted(len(goal.target.objects), 'object')} from {some(leaving)}"] * bool(leaving)
    what += [f"take replicas from {some(giving)}"] * bool(giving)
    message = f"{doubt}, and the change would {' and '.join(what)}"
    return Problem.held(PendingApproval(type="Removal", token=_edit_token(inputs), message=message))


def volume_hold(inputs: Inputs, cluster: str) -> Problem | None:
    """For a drain or application failover. An approval covers that one drain, or that one failure."""
    copy = inputs.observed.get(cluster)
    if copy is None or not leaves_data(inputs, copy):
        return None
    taints = [
        taint.time_added or "" for taint in inputs.env.fleet[cluster].taints if taint.effect == "NoExecute"
    ]
    began = ",".join(taints or [str(copy.since)])
    if (token := f"volumes:{short_hash(copy.uid + began)}") in inputs.goal.placement.approved:
        return None
    message = f"the copy on {cluster} has volume claims. {_VOLUMES}"
    why = Why("RemovalHeld", f"{message}; to move it anyway, run `pennant approve` or set policy.moveVolumes")
    return Problem(why, True, PendingApproval(type="Removal", token=token, message=message))


def label_hold(inputs: Inputs, cluster: ClusterView, copy: Observed) -> Problem | None:
    """A change of labels that alters what a cluster runs needs the approval of its old or its new stage."""
    goal, before = inputs.goal, with_labels(cluster, copy.assignment.labels)
    stages = goal.spec.strategy.stages or ()
    if before is cluster:
        return None
    old, new = (stage_at(stages, stage_of(stages, each.labels)) for each in (before, cluster))
    guard = next((stage for stage in (old, new) if stage.require_approval), None)
    then, now = (goal.assignment(goal.target, each) for each in (before, cluster))
    weights = (goal.spec.policy.replicas and goal.spec.policy.replicas.weights) or ()
    lags = (copy.content, copy.assignment.replicas.totals) != (now.content.hash, now.replicas.totals)
    alters = lags and (old is not new or then.content.hash != now.content.hash)
    if guard is None or not (alters or weight_of(weights, before) != weight_of(weights, cluster)):
        return None
    changes = some(
        f"{key} from {was or 'nothing'} to {cluster.labels.get(key) or 'nothing'}"
        for key, was in copy.assignment.labels.items()
        if cluster.labels.get(key) != was
    )
    token = f"labels:{short_hash(f'{copy.uid}:{copy.content}:{changes}')}"
    if token in goal.placement.approved:
        return None
    message = f"change what {cluster.name} runs, since its labels changed ({changes})"
    why = Why(
        "LabelChangeHeld",
        f"stage {guard.name} needs approval to {message}; undo that, or run `pennant approve`",
    )
    return Problem(why, True, PendingApproval(type="Stage", token=token, message=message))


def floor_hold(inputs: Inputs, clusters: Iterable[str]) -> Problem:
    message = f"too few would serve without what {some(clusters)} runs, and no more are coming"
    return Problem.held(PendingApproval(type="Removal", token=_floor_token(inputs), message=message))


def is_waived(inputs: Inputs, *, is_emptied: bool) -> bool:
    """Whether the user has approved going below the floor, as with an edit that leaves no place to run."""
    approved = inputs.goal.placement.approved
    if is_emptied and _edit_token(inputs) in approved:
        return True
    return any(token.startswith("floor:") for token in approved) and _floor_token(inputs) in approved


def claimed(objects: frozenset[Identity], claims: Sequence[Claim]) -> Why | None:
    for claim in claims:
        if wanted := objects & claim.objects:
            return Why(
                "Handover",
                f"keeps {some(map(str, wanted), 3)} until the placement {claim.placement} takes over",
            )
    return None


def handover_token(placement: PlacementView, target: int | None = None) -> str:
    return f"handover:{placement.generation}:{placement.uid[:8]}:{target}"


def handover_hold(
    placement: PlacementView, waits: Mapping[str, Why], waited: float, target: int | None = None
) -> Problem | None:
    """Two placements that swap objects wait for each other, so past the deadline a person decides."""
    if not waits or waited < placement.spec.strategy.progress_deadline_seconds:
        return None
    name, why = min(waits.items())
    message = f"{name} {why.message}, which has not happened in time; going on would delete them"
    return Problem.held(
        PendingApproval(type="Removal", token=handover_token(placement, target), message=message)
    )


def leaves_data(inputs: Inputs, copy: Observed) -> bool:
    """A revision that cannot be read any more is judged by the target."""
    content = copy.assignment.content
    has_volumes = content.has_volumes or bool(
        content.error and any(w.has_volumes for w in inputs.goal.target.workloads.values())
    )
    return has_volumes and not inputs.goal.spec.policy.move_volumes


def _edit_token(inputs: Inputs) -> str:
    """A Namespace's annotation can empty a placement with no new generation, so the token covers that too."""
    placement = inputs.goal.placement
    tenancy = inputs.goal.settings.tenancies.of(placement.key.namespace)
    revoked = sorted(
        copy.uid
        for name, copy in inputs.observed.items()
        if tenancy.clusters is not None and not tenancy.allows(name)
    )
    return f"clusters:{placement.generation}:{short_hash(','.join([placement.uid, *revoked]))}"


def _floor_token(inputs: Inputs) -> str:
    """It names the copies, so it is used up once one of them has gone."""
    copies = sorted(
        f"{copy.uid}{sorted(copy.assignment.replicas.shares.items())}" for copy in inputs.observed.values()
    )
    return f"floor:{inputs.goal.placement.generation}:{short_hash(','.join(copies))}"
