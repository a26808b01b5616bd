"""Whether each member is in touch, holds a good token, and runs a matching version."""

from collections.abc import AsyncIterator

from pennant_cli.doctor.hub_state import Finding, HubState
from pennant_cli.doctor.installation import HUB
from pennant_cli.operations.leases import renewed_at
from pennant_cli.operations.summaries import of_cluster
from pennant_cli.operations.text import duration
from pennant_common import __version__
from pennant_common.api import names
from pennant_common.api.conditions import find, seconds_of
from pennant_common.api.resources import MEMBER_CLUSTERS, VIRTUAL_CLUSTERS, WORKS
from pennant_common.kube.objects import Obj, dig, is_terminating, key_of, labels_of, name_of, namespace_of
from pennant_common.kube.resources import LEASES, ROLE_BINDINGS, SERVICE_ACCOUNTS, Resource
from pennant_common.protocol.commands import argument
from pennant_common.protocol.joining import RECOVERY_SECRET
from pennant_hub.stored import MEMBER_ROLE

_RENEWS_ITSELF = (
    "Make sure that pennant-hub runs and that the agent reaches it; the token then renews itself."
)
_SETTLING_SECONDS = 60  # a new member reports its recovery token a moment after it has joined


def _rejoin(cluster: Obj) -> str:
    host = dig(cluster, "spec", "hosted", "hostingCluster")
    command = f"import {name_of(cluster)} --hosted-on {host}" if host else f"join {name_of(cluster)}"
    return f"run `pennant {command} --member-kubeconfig FILE` again; workloads stay"


async def _staying(state: HubState) -> list[Obj]:
    return [cluster for cluster in await state.all(MEMBER_CLUSTERS) if not is_terminating(cluster)]


async def _by_cluster(state: HubState, kind: Resource, name: str) -> dict[str | None, Obj]:
    found = await state.all(kind, fields=f"metadata.name={name}")
    return {names.cluster_of(namespace_of(each)): each for each in found}


async def heartbeats(state: HubState) -> AsyncIterator[Finding]:
    leases = await _by_cluster(state, LEASES, names.HEARTBEAT_LEASE)
    bindings = await _by_cluster(state, ROLE_BINDINGS, MEMBER_ROLE)
    for cluster in await _staying(state):
        name, standing = name_of(cluster), of_cluster(cluster)
        stalled = find(dig(cluster, "status", "conditions"), "Stalled") or {}
        if stalled.get("status") == "True":
            yield Finding(
                "error", name, stalled.get("message", ""), f"Remove the cause, then {_rejoin(cluster)}."
            )
        elif standing.state == "Joining":
            fix = f"Finish the join, or drop the name with `pennant leave {name} --force`."
            yield Finding("warning", name, f"it has not joined. {standing.message}".strip(), fix)
        elif name not in bindings:
            message = f"its agent has no access to the hub: the RoleBinding {MEMBER_ROLE} is missing"
            yield Finding("error", name, message, f"To restore it, {_rejoin(cluster)}.")
        elif standing.state == "Unreachable":
            last = f"{duration(state.now - renewed_at(leases[name]))} ago" if name in leases else "never"
            fix = (
                f"Read the log of its pennant-agent. If the agent has lost its token, {_rejoin(cluster)}. "
                f"If the cluster is gone for good, run `pennant leave {name} --force`."
            )
            yield Finding("error", name, f"it is silent; its last heartbeat: {last}", fix)
        elif standing.state == "NotReady":
            yield Finding(
                "error", name, standing.message, "Read `kubectl get --raw '/readyz?verbose'` on it."
            )
        elif standing.state != "Ready":
            yield Finding("warning", name, standing.message, "If this lasts, read the log of its agent.")
        elif dig(cluster, "spec", "suspend"):
            fix = "Set spec.suspend to false on its MemberCluster."
            yield Finding("warning", name, "it is suspended, so its agent changes nothing", fix)


async def virtual_clusters(state: HubState) -> AsyncIterator[Finding]:
    for cluster in await state.all(VIRTUAL_CLUSTERS):
        stalled = find(dig(cluster, "status", "conditions"), "Stalled") or {}
        if stalled.get("status") == "True":
            fix = f"Read `kubectl describe {VIRTUAL_CLUSTERS} {argument(key_of(cluster))}`."
            yield Finding("error", str(key_of(cluster)), stalled.get("message", ""), fix)
        else:
            for approval in dig(cluster, "status", "pendingApprovals", default=()):
                fix = f"Run `pennant approve --virtual-cluster {argument(key_of(cluster))}` if you want that."
                yield Finding("warning", str(key_of(cluster)), f"once approved, {approval['message']}", fix)


async def credentials(state: HubState) -> AsyncIterator[Finding]:
    orders = await _by_cluster(state, WORKS, names.MEMBERSHIP_WORK)
    for cluster in await _staying(state):
        issued = dig(orders.get(name_of(cluster)), "spec", "membership", "credential")
        if finding := judge_credential(cluster, issued, state.now):
            yield finding


def judge_credential(cluster: Obj, issued: Obj | None, now: float) -> Finding | None:
    """The hub renews long before the end, so a token in its last fifth has missed a renewal."""
    expiry = dig(cluster, "status", "credentialExpiry")
    if expiry is None:
        return None
    name, left = name_of(cluster), seconds_of(expiry) - now
    can_recover = dig(cluster, "status", "hasRecoveryToken")
    if left <= 0:
        fix = _RENEWS_ITSELF if can_recover else f"To renew it, {_rejoin(cluster)}."
        return Finding("error", name, f"its token expired {duration(-left)} ago", fix)
    if issued and left < (seconds_of(issued["expires"]) - seconds_of(issued["issued"])) / 5:
        return Finding("warning", name, f"its token expires in {duration(left)}", _RENEWS_ITSELF)
    if not can_recover and issued and now - seconds_of(issued["issued"]) > _SETTLING_SECONDS:
        secret = f"{RECOVERY_SECRET} -n {names.cluster_namespace(name)}"
        fix = (
            "Upgrade its agent if that is old. Otherwise look for the Event NoRecoveryToken, or have the hub "
            f"issue another with `kubectl delete secret {secret}`."
        )
        return Finding(
            "warning", name, "it has no recovery token, so an expired token would lock it out", fix
        )
    return None


async def versions(state: HubState) -> AsyncIterator[Finding]:
    account = await state.hub.find(SERVICE_ACCOUNTS, HUB, names.SYSTEM_NAMESPACE)
    hub = labels_of(account or {}).get("app.kubernetes.io/version")
    if hub is None:
        yield Finding("warning", HUB, "its version is not known", "Run `pennant init`.")
        return
    if hub != __version__:
        fix = f"Upgrade the hub with `pennant init`, or use pennant {hub}."
        yield Finding("warning", HUB, f"it is {hub}, and this command is {__version__}", fix)
    for cluster in await _staying(state):
        if (agent := dig(cluster, "status", "agentVersion", default=hub)) != hub:
            message = f"its agent is {agent}, and the hub is {hub}"
            yield Finding("warning", name_of(cluster), message, f"With pennant {hub}, {_rejoin(cluster)}.")
