"""What to do about each reason that the hub or a member gives."""

from pennant_common.api.names import ALLOWED_CLUSTERS, TAINT_CORDONED, TAINT_DRAINED
from pennant_common.api.placement_status import RolloutStatus
from pennant_common.kube.objects import Obj, dig, key_of
from pennant_common.protocol.causes import cause_in
from pennant_common.protocol.commands import argument

_APPROVE = "Run `pennant approve {placement}`."
_HEALTH = "See `pennant get clusters {cluster}`, and the agent's log on that cluster."
_ADVICE = {
    "Affinity": "Label it (`kubectl label membercluster {cluster} KEY=VALUE`), or widen the affinity.",
    "ApprovalPolicyMissing": "An admin can restore the policy with `pennant init`.",
    "ApplyFailed": "Correct the object on the hub, or clear its way on the member. The agent retries.",
    "Capacity": "Add room there, or change the pods' requests, tolerations or node selector.",
    "ChartFailed": "Correct the chart or its values. The cluster keeps what it has until then.",
    "ChartUnavailable": "Correct spec.chart of the release, or its Secret. The hub tries again by itself.",
    "ClusterUnreachable": _HEALTH,
    "CopyFailed": "Once the cause is fixed, `pennant rebalance {placement}` tries it at once.",
    "DependencyBlocked": "Repair that placement, or take it out of spec.dependsOn.",
    "Evicting": "The move ends when the new copy is available. Removing its cause cancels it.",
    "FailoverFrozen": "Check the hub's own network first. `pennant drain {cluster}` moves it regardless.",
    "InsufficientCapacity": "Add capacity or clusters, or lower the replicas or their requests.",
    "InvalidWindow": "Correct that field. Until then, no change starts on the clusters that it concerns.",
    "KeptChoice": "`pennant rebalance {placement}` chooses again.",
    "Handover": "Let the other placement's rollout reach this cluster.",
    "HasVolumes": "Set spec.policy.moveVolumes, if the new copy may start with empty volumes.",
    "HeartbeatMissed": "See `pennant doctor`, and the agent's log on that cluster.",
    "HookFailed": "Push a fix, or run `pennant rollout retry {placement}`.",
    "HubSilent": "See `pennant doctor`, and `kubectl -n pennant-system get pods`.",
    "LabelChangeHeld": "Put the label back, or run `pennant approve {placement}`.",
    "LastServingCopy": "Repair the failing clusters first, or run `pennant approve {placement}`.",
    "MaxSurge": "Wait, or raise spec.strategy.rollingUpdate.maxSurge.",
    "MaxUnavailable": "Wait, or repair the clusters it waits for, or raise maxUnavailable.",
    "MissingAPI": "Install that API on the cluster, or add its CRD to the placement.",
    "NeedsApproval": _APPROVE,
    "NoCanary": "Give the stage a cluster that runs the workload, or run `pennant approve {placement}`.",
    "NoGroup": "Label it (`kubectl label membercluster {cluster} KEY=VALUE`), or add a group for it.",
    "NoReadyNode": "Repair that cluster's nodes, or run `pennant drain {cluster}`.",
    "NotAllowed": f"An admin can add it to the hub Namespace's annotation {ALLOWED_CLUSTERS}.",
    "NotAvailable": "Fix it on the hub{or_undo}.",
    "NotFound": "Correct spec.policy.clusterNames, or run `pennant join {cluster} --member-kubeconfig FILE`.",
    "NotJoined": "Run `pennant join {cluster} --member-kubeconfig FILE`.",
    "NotNamed": "Add it to spec.policy.clusterNames.",
    "NotReady": _HEALTH,
    "NothingSelected": "Create the objects on the hub, or correct spec.resourceSelectors.",
    "NowhereToGo": "Join or uncordon a cluster that matches the policy, or free capacity on one.",
    "ObjectFailed": "Fix it on the hub{or_undo}.",
    "OtherGroup": "`pennant rebalance {placement}` moves to the first group that can be used.",
    "Outranked": "Raise spec.policy.numberOfClusters, or add a preference that favours it.",
    "OverrideFailed": "Correct that override. The cluster keeps what it has until then.",
    "Paused": "Run `pennant rollout resume {placement}`.",
    "Preferred": "`pennant rebalance {placement}` does not wait.",
    "ProgressDeadlineExceeded": "Fix it on the hub{or_undo}.",
    "Property": "`kubectl get membercluster {cluster} -o yaml` shows its properties.",
    "RemovalBlocked": "Remove that cause on the member. The agent tries again by itself.",
    "RemovalHeld": "If that is what you want, run `pennant approve {placement}`.",
    "RestoreHeld": (
        "Compare with `pennant render {placement} --cluster CLUSTER`, then run `pennant approve {placement}`."
    ),
    "RolledBack": "`pennant rollout history {placement}` shows what that revision changed.",
    "Spread": "Give it the topology label, raise maxSkew, or use whenUnsatisfiable: ScheduleAnyway.",
    "Taint": "Remove the taint from the MemberCluster, or add a toleration to spec.policy.",
    "WaitingForDependents": "Remove the dependent first, or take this placement out of its dependsOn.",
    "WindowClosed": "Wait, or let this revision through with `pennant approve {placement}`.",
}
_UNAVAILABLE = ("NotAvailable", "ObjectFailed", "HookFailed", "ProgressDeadlineExceeded", "RollingOut")
_HAS_LOG = ("exited", "keeps exiting", "was OOMKilled", "fails its", "is running", "has not ended")


def advice_for(reason: str, message: str, placement: Obj, cluster: str = "") -> str:
    if reason == "Taint" and (TAINT_CORDONED in message or TAINT_DRAINED in message):
        return f"Run `pennant uncordon {cluster}`."
    text, name = _ADVICE.get(reason, ""), argument(key_of(placement))
    # On the placement, a reason may be that of one of its clusters, which has the advice then.
    if "{cluster}" in text and not cluster:
        return ""
    or_undo = f", or go back with `pennant rollout undo {name}`" if _can_undo(placement) else ""
    look = lookup_for(message, cluster) if reason in _UNAVAILABLE else ""
    return " ".join(filter(None, [look, text.format(placement=name, cluster=cluster, or_undo=or_undo)]))


def lookup_for(message: str, cluster: str = "") -> str:
    """How to see more of the pod or the object that a message is about, if it names one and its cluster."""
    cause = cause_in(message)
    if cause is None or not (cluster := cluster or cause.cluster):
        return ""
    where = f"-n {cause.namespace} --cluster {cluster}"
    if not cause.pod:
        return f"See `pennant describe {cause.kind.lower()} {cause.name} {where}`."
    if not (cause.container and cause.fault.startswith(_HAS_LOG)):
        return f"See `pennant describe pod {cause.pod} {where}`."
    previous = " --previous" if "CrashLoopBackOff" in cause.fault else ""
    return f"Read `pennant logs {cause.pod} {where} --container {cause.container}{previous}`."


def _can_undo(placement: Obj) -> bool:
    """A first rollout has nothing to go back to, and one that was rolled back has gone back."""
    rollout = RolloutStatus.parse(dig(placement, "status", "rollout"))
    return (
        rollout.last_available is not None
        and bool(rollout.target_revision)
        and rollout.rolled_back_from is None
    )
