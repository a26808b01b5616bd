"""What to do about each reason that the hub or a member gives."""

import re

from pennant_cli.operations.placements import argument
from pennant_common.api.names import ALLOWED_CLUSTERS, TAINT_CORDONED, TAINT_DRAINED
from pennant_common.kube.objects import Key

_APPROVE = "Run `pennant approve {placement}`."
_HEALTH = "See `pennant get clusters {cluster}`, and the agent's log on that cluster."
_ADVICE = {
    "Affinity": "Label it (`kubectl label membercluster {cluster} KEY=VALUE`), or widen the affinity.",
    "ApplyFailed": "Correct the object on the hub, or clear its way on the member. The agent retries.",
    "Capacity": "Free or add capacity there, or lower the workload's requests.",
    "ChartFailed": "Correct the chart or its values. The cluster keeps what it has until then.",
    "ChartUnavailable": "Correct spec.chart of the release, or its Secret. The hub tries again by itself.",
    "ClusterUnreachable": _HEALTH,
    "CopyFailed": "Once the cause is fixed, `pennant rebalance {placement}` tries it at once.",
    "DependencyBlocked": "Repair that placement, or take it out of spec.dependsOn.",
    "Evicting": "The move ends when the new copy is available. Removing its cause cancels it.",
    "FailoverFrozen": "Check the hub's own network first. `pennant drain {cluster}` moves it regardless.",
    "InsufficientCapacity": "Add capacity or clusters, or lower the replicas or their requests.",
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
    "NotAvailable": "Fix it on the hub, or go back with `pennant rollout undo {placement}`.",
    "NotFound": "Correct spec.policy.clusterNames, or `pennant join` the cluster.",
    "NotJoined": "Run `pennant join` for it.",
    "NotNamed": "Add it to spec.policy.clusterNames.",
    "NotReady": _HEALTH,
    "NothingSelected": "Create the objects on the hub, or correct spec.resourceSelectors.",
    "NowhereToGo": "Join or uncordon a cluster that matches the policy, or free capacity on one.",
    "ObjectFailed": "Fix it on the hub, or go back with `pennant rollout undo {placement}`.",
    "OtherGroup": "`pennant rebalance {placement}` moves to the first group that can be used.",
    "Outranked": "Raise spec.policy.numberOfClusters, or add a preference that favours it.",
    "OverrideFailed": "Correct that override. The cluster keeps what it has until then.",
    "Paused": "Run `pennant rollout resume {placement}`.",
    "Preferred": "`pennant rebalance {placement}` does not wait.",
    "ProgressDeadlineExceeded": "Fix it on the hub, or go back with `pennant rollout undo {placement}`.",
    "Property": "`kubectl get membercluster {cluster} -o yaml` shows its properties.",
    "RemovalBlocked": "Remove that cause on the member. The agent tries again by itself.",
    "RemovalHeld": "If that is what you want, run `pennant approve {placement}`.",
    "RestoreHeld": "Compare with `pennant render`, then run `pennant approve {placement}`.",
    "RolledBack": "`pennant rollout history {placement}` shows what that revision changed.",
    "Spread": "Give it the topology label, raise maxSkew, or use whenUnsatisfiable: ScheduleAnyway.",
    "Taint": "Remove the taint from the MemberCluster, or add a toleration to spec.policy.",
    "WaitingForDependents": "Remove the dependent first, or take this placement out of its dependsOn.",
}
# Members write these messages, so only what is a valid name gets into a command.
_NAME = r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?"
_TROUBLE = re.compile(
    rf"(?:(?P<cluster>{_NAME}): )?\b(?P<kind>[A-Z][A-Za-z0-9]*) (?P<namespace>{_NAME})/(?P<name>{_NAME}): "
    rf"(?:the hook failed: )?(?:pod (?P<pod>{_NAME}): (?:(?:init )?container (?P<container>{_NAME}) )?)?"
    r"(?P<fault>[^;]*)"
)
_UNAVAILABLE = ("NotAvailable", "ObjectFailed", "HookFailed", "ProgressDeadlineExceeded", "RollingOut")
_HAS_LOG = ("exited", "keeps exiting", "was OOMKilled", "fails its", "is running", "has not ended")


def advice_for(reason: str, message: str, placement: Key, cluster: str = "") -> str:
    if reason == "Taint" and (TAINT_CORDONED in message or TAINT_DRAINED in message):
        return f"Run `pennant uncordon {cluster}`."
    text = _ADVICE.get(reason, "")
    # On the placement, a reason may be that of one of its clusters, which has the advice then.
    if "{cluster}" in text and not cluster:
        return ""
    look = lookup_for(message, cluster) if reason in _UNAVAILABLE else ""
    return " ".join(filter(None, [look, text.format(placement=argument(placement), cluster=cluster)]))


def names_a_pod(message: str) -> bool:
    return bool((found := _TROUBLE.search(message)) and found["pod"])


def lookup_for(message: str, cluster: str = "") -> str:
    """How to see more of the pod or the object that a message is about, if it names one and its cluster."""
    found = _TROUBLE.search(message)
    if not found or not (cluster := cluster or found["cluster"]):
        return ""
    where, pod, fault = f"-n {found['namespace']} --cluster {cluster}", found["pod"], found["fault"]
    if not pod:
        return f"See `pennant describe {found['kind'].lower()} {found['name']} {where}`."
    if not (found["container"] and fault.startswith(_HAS_LOG)):
        return f"See `pennant describe pod {pod} {where}`."
    previous = " --previous" if "CrashLoopBackOff" in fault else ""
    return f"Read `pennant logs {pod} {where} --container {found['container']}{previous}`."
