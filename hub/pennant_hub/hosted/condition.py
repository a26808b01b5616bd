"""The condition ImportSucceeded: how far an import has come, and what it waits for."""

from collections.abc import Mapping
from typing import NamedTuple

from pennant_common.api import names
from pennant_common.api.conditions import condition, find
from pennant_common.kube.objects import Obj
from pennant_common.protocol import hosting
from pennant_hub.clusters.view import ClusterView
from pennant_hub.hosted.settings import CONFIG_MAP
from pennant_hub.hosted.state import HostedState
from pennant_hub.hosted.works import AGENT

WAITING, IMPORTING, IMPORTED = "WaitForImporting", "Importing", "Imported"
FAILED, DETACHING = "ImportFailed", "Detaching"


class Verdict(NamedTuple):
    reason: str
    message: str
    stalls: bool = False  # whether someone has to act


def judge(now: HostedState, trouble: str = "") -> Verdict:
    """`trouble` is why the hub's own last attempt failed."""
    verdict = _host(now) or _prerequisites(now, trouble) or _delivery(now) or _agent(now) or _imported(now)
    if verdict.reason == FAILED and now.offer:
        return verdict._replace(message=f"{verdict.message} {hosting.offer_note(now.offer.resource_version)}")
    return verdict


def judge_detaching(now: HostedState, hosts: Mapping[str, ClusterView | None], trouble: str = "") -> Verdict:
    """`hosts` are those that the cluster's works are on."""
    way_out = f"`pennant leave {now.cluster.name} --force` skips that."
    for name, host in hosts.items():
        if host and host.ready is not True and not now.cluster.stored.forced:
            message = f"The host {name} is not Ready, so it cannot remove the agent. {way_out}"
            return Verdict(DETACHING, message, stalls=True)
    if trouble:
        return Verdict(DETACHING, f"The hub cannot go on: {trouble}.", stalls=True)
    if names.FINALIZER in now.cluster.stored.finalizers:
        refusal = f" Its kubeconfig fails: {now.report.refusal}." if now.report and now.report.refusal else ""
        return Verdict(DETACHING, f"Waiting for the agent to let go of its workloads.{refusal}")
    if work := min(now.works, key=lambda work: work.part != AGENT, default=None):
        what = "the agent" if work.part == AGENT else "the kubeconfig"
        why = f": {work.message}" if work.deleted and work.reason == "RemovalBlocked" else ""
        return Verdict(DETACHING, f"Waiting for {work.host} to remove {what}{why}. {way_out}")
    return Verdict(DETACHING, "The agent and its kubeconfig are removed.")


def unchanged(cluster: ClusterView, trouble: str) -> Verdict:
    """For a hub that has yet to list the ManifestWorks. Its start alone is no news."""
    before = find(cluster.stored.conditions, hosting.IMPORT_SUCCEEDED)
    if before and not trouble and before.get("observedGeneration") == cluster.stored.generation:
        return Verdict(before["reason"], before["message"], stalls=before["reason"] == FAILED)
    message = f"Waiting until the hub can list ManifestWorks. {trouble}".strip()
    return Verdict(DETACHING if cluster.leaving else IMPORTING, message)


def judge_host(host: str, guests: list[str]) -> Verdict:
    shown = ", ".join(guests[:5]) + (f" and {len(guests) - 5} more" if len(guests) > 5 else "")
    message = (
        f"{host} runs the agents of {shown}. Move them with `pennant import NAME --hosted-on HOST`, or let "
        f"them leave. `pennant leave {host} --force` goes ahead without that."
    )
    return Verdict("HasGuests", message, stalls=True)


def amended(conditions: list[Obj], verdict: Verdict, *, outranks: bool = False) -> list[Obj]:
    """The cluster's conditions, with this as what they wait for. A stall of membership's own stays."""
    by_type = {each["type"]: each for each in conditions}
    if verdict.reason != IMPORTED and (outranks or (find(conditions, "Stalled") or {})["status"] != "True"):
        said, quiet = ("Stalled", "Reconciling") if verdict.stalls else ("Reconciling", "Stalled")
        by_type[said] = condition(said, True, verdict.reason, verdict.message)
        by_type[quiet] = condition(quiet, False, "AsExpected")
        if by_type["Joined"]["status"] != "True":
            by_type["Joined"] = condition("Joined", False, verdict.reason, verdict.message)
    return list(by_type.values())


def import_condition(verdict: Verdict) -> Obj:
    return condition(hosting.IMPORT_SUCCEEDED, verdict.reason == IMPORTED, verdict.reason, verdict.message)


def _failed(message: str) -> Verdict:
    return Verdict(FAILED, f"{message.rstrip('.')}.", stalls=True)


def _import_command(now: HostedState) -> str:
    return f"`pennant import {now.cluster.name} --hosted-on {now.host_name} --member-kubeconfig FILE`"


def _host(now: HostedState) -> Verdict | None:
    name, other = (
        now.host_name,
        f"or choose another with `pennant import {now.cluster.name} --hosted-on HOST`",
    )
    if now.host is None:
        return Verdict(WAITING, f"The host {name} is not a member. Join it, {other}.")
    if now.host_key is None:
        state = "is leaving. Wait and join it again" if now.host.leaving else "has not joined. Join it"
        return Verdict(WAITING, f"The host {name} {state}, {other}.")
    if now.host.ready is not True:
        return Verdict(WAITING, f"The host {name} is not Ready. Bring it back, {other}.")
    return None


def _prerequisites(now: HostedState, trouble: str) -> Verdict | None:
    secret = f"{now.cluster.namespace}/{hosting.AUTO_IMPORT_SECRET}"
    if now.settings is None:
        return _failed(f"The ConfigMap {CONFIG_MAP} is missing or malformed. Run `pennant init`")
    if not now.hub_url:
        return _failed(
            f"The hub's address, as pods on {now.host_name} reach it, is not known. "
            "Run `pennant init --set hosted.hubURL=https://HOST:PORT`"
        )
    if trouble:
        return _failed(f"The hub cannot go on: {trouble}")
    if now.offer and now.offer.refusal:
        return _failed(f"The Secret {secret} is refused: {now.offer.refusal}")
    if not now.kubeconfigs:
        return Verdict(WAITING, f"Waiting for the Secret {secret}, which {_import_command(now)} creates.")
    return None


def _delivery(now: HostedState) -> Verdict | None:
    """An update on its way to an agent that works does not undo the import."""
    host = now.host_name
    for what, work in (("kubeconfig", now.kubeconfig_work), ("agent", now.agent_work)):
        if work and work.deleted:
            return Verdict(IMPORTING, f"Waiting for {host} to remove an earlier {what}.")
        if work and work.applied is False:
            return _failed(f"The host {host} cannot apply the ManifestWork {work.key.name}: {work.message}")
        if work is None or not (work.applied or now.is_proven):
            return Verdict(IMPORTING, f"Waiting for {host} to take the {what}.")
    return None


def _agent(now: HostedState) -> Verdict | None:
    report, request = now.report, now.cluster.stored.spec.join_request
    if report is None or report.tried != now.kubeconfigs[0].revision:
        look = f"`kubectl -n {hosting.hosted_namespace(now.cluster.name)} describe pods` there shows why"
        return Verdict(
            IMPORTING, f"Waiting for the agent to start on {now.host_name}. If it does not, {look}."
        )
    if report.refusal:
        falls_back = report.cluster_id and len(now.kubeconfigs) > 1
        meanwhile = " The agent carries on with the previous one." if falls_back else ""
        fix = f"Hand in another with {_import_command(now)}"
        return _failed(f"The kubeconfig does not work: {report.refusal.rstrip('.')}. {fix}.{meanwhile}")
    if request and now.invitation and now.invitation.refusal:
        return _failed(f"The agent was refused: {now.invitation.refusal.message}")
    if now.needs_join:
        return Verdict(IMPORTING, "The agent's token has expired or is lost. The hub is renewing it.")
    if not now.is_proven:
        return Verdict(IMPORTING, f"Waiting for the agent: {report.waits or 'it is joining the hub'}.")
    return None


def _imported(now: HostedState) -> Verdict:
    former = ", ".join(sorted({work.host for work in now.former_works}))
    rest = f" Its revoked predecessor is yet to be removed from {former}." if former else ""
    return Verdict(IMPORTED, f"The agent runs on {now.host_name}.{rest}")
