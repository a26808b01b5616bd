"""`pennant leave`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from pennant_cli.connections import connected
from pennant_cli.console import out, say, step, table
from pennant_cli.errors import CliError
from pennant_cli.hosted.detach import fate_of_agent, refuse_with_guests
from pennant_cli.lookup import find_cluster, require_cluster
from pennant_cli.membership import invitation
from pennant_cli.membership.placed_objects import holdings_of, on_leaving
from pennant_cli.target import Target
from pennant_cli.wait import looks
from pennant_common.api import conditions, names
from pennant_common.api.resources import MEMBER_CLUSTERS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import NotFound
from pennant_common.kube.objects import Obj, dig, finalizers_of, is_terminating, name_of, uid_of

# With --force, an agent that seems alive gets this long to let go properly.
_COURTESY_SECONDS = 2


class Row(NamedTuple):
    source: str
    kind: str
    name: str
    at_cleanup: str


@dataclass(frozen=True)
class Plan:
    cluster: Obj
    cleanup: bool
    holdings: list[Row]

    @property
    def name(self) -> str:
        return name_of(self.cluster)

    @property
    def starts_cleanup(self) -> bool:
        """One that is under way was agreed to when it began."""
        has_begun = is_terminating(self.cluster) and dig(self.cluster, "spec", "leavePolicy") == "Cleanup"
        return self.cleanup and not has_begun


async def plan(at: Target, name: str, cleanup: bool | None) -> Plan:
    async with connected(at, "hub") as hub:
        cluster = await require_cluster(hub, name)
        if cleanup is None:
            cleanup = dig(cluster, "spec", "leavePolicy") == "Cleanup"
        holdings = on_leaving(await holdings_of(hub, name))
    rows = {Row(h.source, h.facts.identity.kind, str(h.facts.identity.key), h.fate) for h in holdings}
    for orphan in dig(cluster, "status", "orphans", default=()):
        source = f"orphans of {orphan.get('placement') or orphan['name']}"
        rows.add(Row(source, "", f"{orphan.get('objects', 0)} objects", "deleted, unless protected"))
    return Plan(cluster, cleanup, sorted(rows))


def preview(plan: Plan) -> None:
    if not plan.holdings:
        say(f"Nothing is placed on {plan.name}.")
        return
    rows = [(*holding[:3], holding.at_cleanup if plan.cleanup else "stays") for holding in plan.holdings]
    _print(("FROM", "KIND", "NAME", "ON LEAVING"), rows)


async def carry_out(at: Target, plan: Plan, force: bool, timeout: float) -> None:
    async with connected(at, "hub") as hub:
        if not force:
            await refuse_with_guests(hub, plan.name)
        with step(f"Removing {plan.name}") as detail:
            await _delete(hub, plan)
            courtesy = _COURTESY_SECONDS if conditions.holds(plan.cluster, "Ready") else 0
            remaining = await _wait(hub, plan, courtesy if force else timeout, detail, patient=force)
            abandoned = force and names.FINALIZER in finalizers_of(remaining or {})
            if force and remaining is not None:
                with suppress(NotFound):
                    patch = {"metadata": {"annotations": {names.FORCE_LEAVE: "true"}}}
                    await hub.patch(MEMBER_CLUSTERS, plan.name, "", patch)
                remaining = await _wait(hub, plan, timeout, detail, patient=True)
            if remaining:
                raise CliError(f"{plan.name} is still leaving: {_wait_of(remaining)}")
        _report(plan, await fate_of_agent(hub, plan.cluster), abandoned=abandoned)


async def _delete(hub: Client, plan: Plan) -> None:
    policy = "Cleanup" if plan.cleanup else "Keep"
    with suppress(NotFound):
        patch = {"metadata": {"uid": uid_of(plan.cluster)}, "spec": {"leavePolicy": policy}}
        await hub.patch(MEMBER_CLUSTERS, plan.name, "", patch)
        await hub.delete(MEMBER_CLUSTERS, plan.name, uid=uid_of(plan.cluster))


async def _wait(
    hub: Client, plan: Plan, seconds: float, detail: Callable[[str], None], *, patient: bool
) -> Obj | None:
    """The cluster, if it is still there. Without `patient`, a silent agent ends the wait."""
    cluster = None
    async for _ in looks(seconds):
        cluster = await find_cluster(hub, plan.name)
        if cluster is None or uid_of(cluster) != uid_of(plan.cluster):
            return None
        if not patient:
            ready = conditions.current(cluster, "Ready") or {}
            stalled = conditions.current(cluster, "Stalled") or {}
            is_hopeless = ready.get("status") == "Unknown" or stalled.get("reason") == "Detaching"
            if is_hopeless and stalled.get("status") == "True":
                break
            if wait := invitation.what_it_waits_for(cluster):
                detail(wait)
    return cluster


def _wait_of(cluster: Obj) -> str:
    wait = invitation.what_it_waits_for(cluster)
    if wait is None:
        return invitation.HUB_SILENT
    return wait if "--force" in wait else f"{wait} --force does not wait."


def _report(plan: Plan, hosted_agent: str | None, *, abandoned: bool) -> None:
    if abandoned and plan.holdings:
        say(
            f"{plan.name} is off the hub. Its agent did not finish, so these are abandoned and may still run:"
        )
        _print(("FROM", "KIND", "NAME"), [holding[:3] for holding in plan.holdings])
    elif abandoned:
        say(f"{plan.name} is off the hub. Nothing was placed on it, so nothing is abandoned.")
    else:
        fate = "Its workloads are removed, but for protected ones" if plan.cleanup else "Its workloads stay"
        say(f"{plan.name} has left. {fate}, and its access is revoked.")
    uninstall = f"helm uninstall pennant-agent -n {names.SYSTEM_NAMESPACE}"
    say(hosted_agent or f"To remove the agent, run on the member: {uninstall}")


def _print(headers: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> None:
    printable = [["".join(filter(str.isprintable, cell)) for cell in row] for row in rows]
    out().print(table(headers, printable))
