"""A cluster's conditions and health taints, from what the hub knows of it."""

from dataclasses import dataclass
from typing import NamedTuple

import orjson

from pennant_common.api import names
from pennant_common.api.cluster import Taint
from pennant_common.api.conditions import condition, find, timestamp
from pennant_common.kube.objects import Obj, dig
from pennant_common.protocol.joining import join_account
from pennant_hub.clusters.liveness import Pulse
from pennant_hub.clusters.membership_work import Exchange
from pennant_hub.clusters.report import Report
from pennant_hub.clusters.view import ClusterView

_SILENT_REASONS = ("Unreachable", "CredentialExpired")
_HEALTH_TAINTS = (names.TAINT_UNREACHABLE, names.TAINT_NOT_READY)
_MOST_TAINTS = 100


class Problem(NamedTuple):
    """Why membership makes no progress."""

    reason: str
    message: str
    stalls: bool = True  # whether someone has to act


@dataclass(frozen=True)
class Evidence:
    cluster: ClusterView
    exchange: Exchange
    has_spoken: bool
    pulse: Pulse
    lease_seconds: float
    now: float
    problem: Problem | None = None

    @property
    def joined(self) -> bool:
        """A member stays joined while it changes its key."""
        return self.cluster.public_key is not None and (self.has_spoken or self.cluster.joined)

    @property
    def report(self) -> Report | None:
        report = self.exchange.report
        return report if self.joined and report and report.cluster_id == self.cluster.cluster_id else None


def is_silent(conditions: tuple[Obj, ...] | list[Obj]) -> bool:
    return (find(conditions, "Ready") or {}).get("reason") in _SILENT_REASONS


def conditions_of(evidence: Evidence) -> list[Obj]:
    ready = _ready(evidence)
    wait = _leaving(evidence, ready) or evidence.problem or _joining(evidence)
    if evidence.joined:
        joined = condition("Joined", True, "AgentJoined", "The agent has joined.")
    else:
        joined = condition("Joined", False, *(wait or _not_invited(evidence))[:2])
    if wait is None and ready["status"] != "True":
        wait = Problem(ready["reason"], ready["message"], stalls=False)
    return [
        joined,
        ready,
        *_nodes_ready(evidence),
        _flag("Reconciling", wait if wait and not wait.stalls else None),
        _flag("Stalled", wait if wait and wait.stalls else None),
    ]


def taints_of(taints: tuple[Taint, ...], conditions: list[Obj], now: float) -> tuple[Taint, ...]:
    """A NoExecute taint with a health key is the user's own, and stays."""
    failing = (find(conditions, "Ready") or {}).get("status") == "False"
    wanted = names.TAINT_UNREACHABLE if is_silent(conditions) else names.TAINT_NOT_READY if failing else None
    kept = [t for t in taints if t.effect != "NoSchedule" or t.key not in _HEALTH_TAINTS or t.key == wanted]
    if (
        wanted
        and len(kept) < _MOST_TAINTS
        and (wanted, "NoSchedule") not in [(t.key, t.effect) for t in kept]
    ):
        kept.append(Taint(key=wanted, effect="NoSchedule"))
    dated = {"time_added": timestamp(now)}
    return tuple(
        t.model_copy(update=dated) if t.effect == "NoExecute" and not t.time_added else t for t in kept
    )


def _flag(type_: str, wait: Problem | None) -> Obj:
    return (
        condition(type_, True, wait.reason, wait.message) if wait else condition(type_, False, "AsExpected")
    )


def _ready(evidence: Evidence) -> Obj:
    report, before = evidence.report, find(evidence.cluster.stored.conditions, "Ready")
    if not evidence.joined:
        return condition("Ready", None, "NotJoined", "No agent has joined yet.")
    if evidence.pulse is Pulse.SILENT:
        return _silent(evidence)
    if evidence.pulse is Pulse.EXCUSED:
        if before is None or before.get("reason") == "NotJoined":
            return condition("Ready", None, "WaitingForHeartbeat", "Waiting for the agent's next heartbeat.")
        return condition("Ready", evidence.cluster.ready, before.get("reason", ""), before.get("message", ""))
    if report is None or report.healthy is None:
        return condition("Ready", None, "WaitingForReport", "Waiting for the agent to report on its cluster.")
    if report.healthy:
        return condition("Ready", True, "ClusterReady", "The agent is alive, and the API server is ready.")
    return condition("Ready", False, "ClusterNotReady", f"The API server is not ready: {report.message}")


def _nodes_ready(evidence: Evidence) -> list[Obj]:
    """Absent until a node has been Ready: a new cluster may need a placement, such as its CNI, for that."""
    stored = evidence.cluster.stored
    facts = orjson.loads(evidence.report.facts if evidence.report else stored.facts)
    if dig(facts, "nodeSummary", "readyNum"):
        return [condition("NodesReady", True, "NodesReady", "At least one node is Ready.")]
    if "nodeSummary" not in facts or not find(stored.conditions, "NodesReady"):
        return []
    return [condition("NodesReady", False, "NoReadyNode", "No node is Ready, so no pod can run.")]


def _silent(evidence: Evidence) -> Obj:
    report = evidence.report
    if report and (expiry := report.credential_expiry) and expiry <= evidence.now:
        fix = (
            "It fetches a new one by itself, so check the agent, and its route to the hub."
            if report.has_recovery_token
            else f"Run `pennant join {evidence.cluster.name} --member-kubeconfig FILE` again; workloads stay."
        )
        message = f"The agent's token expired at {timestamp(expiry)}. {fix}"
        return condition("Ready", None, "CredentialExpired", message)
    message = f"No heartbeat for {evidence.lease_seconds:g} s. Check the agent, and its route to the hub."
    return condition("Ready", None, "Unreachable", message)


def _not_invited(evidence: Evidence) -> Problem:
    name = evidence.cluster.name
    ways = f"`pennant join {name} --member-kubeconfig FILE` or `pennant token create {name}`"
    return Problem("NotInvited", f"No join token is valid. Run {ways}.", stalls=False)


def _joining(evidence: Evidence) -> Problem | None:
    order, request = evidence.exchange.order, evidence.cluster.stored.spec.join_request
    if request is None:
        return None if evidence.joined else _not_invited(evidence)
    invitation = order.invitation if order else None
    if invitation and invitation.refusal and invitation.account == join_account(request.id):
        return Problem("JoinRefused", f"An agent was refused: {invitation.refusal.message}.")
    return Problem("WaitingForAgent", "Waiting for an agent to use the join token.", stalls=False)


def _leaving(evidence: Evidence, ready: Obj) -> Problem | None:
    cluster = evidence.cluster
    if not cluster.leaving or evidence.problem:
        return None
    way_out = f"`pennant leave {cluster.name} --force` clears the hub without waiting."
    if names.FINALIZER not in cluster.stored.finalizers:
        return Problem("Leaving", f"Waiting for {', '.join(cluster.stored.finalizers)}.", stalls=False)
    if is_silent([ready]):
        return Problem(
            "LeaveBlocked", f"The agent is silent, so it cannot let go of its workloads. {way_out}"
        )
    if blockers := evidence.exchange.blockers:
        return Problem("LeaveBlocked", f"{'; '.join(b.rstrip('.') for b in blockers)}. {way_out}")
    return Problem("Leaving", "Waiting for the agent to let go of its workloads.", stalls=False)
