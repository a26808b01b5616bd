"""`pennant drain`: says what will move off clusters and what cannot, and sees the moves through."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from rich.text import Text

from pennant_cli.connections import connected
from pennant_cli.console import step
from pennant_cli.errors import CliError
from pennant_cli.lookup import require_cluster
from pennant_cli.membership.placed_objects import Holding, holdings_of
from pennant_cli.membership.taints import change_taints
from pennant_cli.operations.placements import all_placements
from pennant_cli.operations.text import columns, duration, line, printable, show, styled
from pennant_cli.preview.hub_state import HubState, read_hub
from pennant_cli.preview.placement_state import LivePlacement, placement_of
from pennant_cli.target import Target
from pennant_cli.wait import looks
from pennant_common.api import names
from pennant_common.api.cluster import Taint
from pennant_common.api.resources import MANIFEST_WORKS, WORKS
from pennant_common.kinds.builtin import is_built_in
from pennant_common.kube.client import Client
from pennant_common.kube.errors import NotFound
from pennant_common.kube.objects import Identity, Key, Obj, annotations_of, dig, key_of, labels_of, name_of
from pennant_common.protocol.commands import addressed
from pennant_common.protocol.reasons import counted, some
from pennant_common.protocol.removal import is_lasting, may_run_pods
from pennant_hub.preview import can_move, content_of, decide, forecast
from pennant_hub.stored import owner_of

_TAINT = Taint(key=names.TAINT_DRAINED, effect="NoExecute")
# Whether a custom object owns a claim, and so stays, shows only in the member's next cluster report.
_REPORT_SECONDS = 2.5
_STYLES = {"Moves": "green", "Stays": "yellow", "Stuck": "red"}


@dataclass(frozen=True)
class Fate:
    name: str
    fate: Literal["Moves", "Stays", "Stuck"]
    """What stays has no other place by its nature. What is stuck moves once its obstacle is gone."""
    detail: str
    remains: tuple[str, ...] = ()
    """The workloads that a move does not take off the cluster."""


@dataclass
class _Drain:
    """Of one cluster."""

    cluster: str
    answers: bool
    fates: list[Fate]
    has_custom_objects: bool
    remains: set[str]

    def named(self, fate: str) -> set[str]:
        return {each.name for each in self.fates if each.fate == fate}


async def drain(at: Target, clusters: Sequence[str], dry_run: bool, wait: bool, timeout: float) -> None:
    async with connected(at, "hub") as hub:
        for cluster in clusters:
            await require_cluster(hub, cluster)
        drains = await _preview(await read_hub(hub), clusters)
        _show_fates(drains)
        if dry_run:
            show(line(_counts(each, is_one=len(drains) == 1)) for each in drains)
            return
        await _taint(at, clusters)
        if wait and any(each.named("Moves") for each in drains):
            await _see_through(hub, drains, timeout)
            if any(each.has_custom_objects for each in drains):
                await asyncio.sleep(_REPORT_SECONDS)
        for each in drains:
            each.remains |= _still_running(await require_cluster(hub, each.cluster))
    show(line(_outcome(each, wait)) for each in drains if not each.named("Stuck"))
    if stuck := [each for each in drains if each.named("Stuck")]:
        raise CliError(
            ". ".join(
                f"{each.cluster} is tainted, but {some(each.named('Stuck'))} cannot move, for the reasons "
                f"above; `pennant uncordon {each.cluster}` calls the drain off"
                for each in stuck
            )
        )


async def _taint(at: Target, clusters: Sequence[str]) -> None:
    """The hub acts on the first taint at once, so the other clusters are cordoned until they have theirs."""
    first, *others = clusters
    cordon = Taint(key=names.TAINT_CORDONED, effect="NoSchedule").dump()
    cordoned = [name for name in others if await change_taints(at, name, add=[cordon])]
    await asyncio.gather(
        *(
            change_taints(at, name, add=[_TAINT.dump()], remove=[names.TAINT_CORDONED] * (name in cordoned))
            for name in (first, *others)
        )
    )


def _show_fates(drains: Sequence[_Drain]) -> None:
    skipped = int(len(drains) == 1)  # the column of the cluster
    rows = [(each.cluster, f.name, _verdict(f), f.detail)[skipped:] for each in drains for f in each.fates]
    if rows:
        show([*columns(("CLUSTER", "NAME", "FATE", "DETAIL")[skipped:], rows), line()])
    show(line(f"{each.cluster} is empty.") for each in drains if not each.fates)


def _counts(drain_: _Drain, *, is_one: bool) -> str:
    moving = len(drain_.named("Moves"))
    but = f" {some(drain_.remains)} would keep running there." if drain_.remains else ""
    counts = f"{moving} would move, and {len(drain_.fates) - moving} cannot.{but} Nothing was changed."
    return counts if is_one else f"{drain_.cluster}: {counts}"


def _outcome(drain_: _Drain, has_waited: bool) -> str:
    cluster, moving, left = drain_.cluster, drain_.named("Moves"), drain_.named("Stays") | drain_.remains
    done = "is drained" if has_waited or not moving else "is being drained"
    if moving and has_waited and not drain_.answers:
        done = "is not Ready, so its copies may still run. It removes them when it returns"
    apart = f", apart from {some(left)}" if left else ""
    return f"{cluster} {done}{apart}. To use it again: pennant uncordon {cluster}"


def _with_remains(fate: Fate, holdings: Sequence[Holding]) -> Fate:
    own = [held for held in holdings if held.placement == fate.name and fate.fate == "Moves"]
    staying = [held for held in own if held.stays and is_lasting(held.facts.identity)]
    notes = [f"{held.facts.identity} {held.fate}" for held in staying]
    notes += [f"{held.facts.identity} is {held.fate}" for held in own if held.has_claims and not held.stays]
    remains = tuple(str(held.facts.identity) for held in staying if may_run_pods(held.facts.identity))
    more = [f"and {len(notes) - 3} more"] if len(notes) > 3 else []
    return replace(fate, detail="; ".join([fate.detail, *notes[:3], *more]), remains=remains)


def _verdict(fate: Fate) -> Text:
    return styled("Copied", "yellow") if fate.remains else styled(fate.fate, _STYLES[fate.fate])


def _still_running(cluster: Obj) -> set[str]:
    listed = dig(cluster, "status", "leftBehind", default=())
    left = (Identity(*(each.get(field, "") for field in Identity._fields)) for each in listed)
    return {str(identity) for identity in left if may_run_pods(identity)}


async def _works_on(hub: Client, cluster: str) -> list[Obj]:
    namespace, fields = names.cluster_namespace(cluster), names.UNRESERVED_WORKS
    return await hub.list(WORKS, namespace, labels=names.NO_LOOKUPS, fields=fields, metadata_only=True)


async def _preview(hub_state: HubState, clusters: Sequence[str]) -> list[_Drain]:
    """Each placement is played with all of the clusters drained."""
    hub, fleet, drains = hub_state.client, dict(hub_state.fleet), []
    for name in clusters:
        if not any(taint.key == _TAINT.key for taint in fleet[name].taints):
            fleet[name] = replace(fleet[name], taints=(*fleet[name].taints, _TAINT))
    works = {name: await _works_on(hub, name) for name in clusters}
    owners = {owner_of(w) for each in works.values() for w in each if names.PLACEMENT in labels_of(w)}
    placements = [obj for obj in await all_placements(hub) if key_of(obj) in owners]
    all_placed = await asyncio.gather(*(placement_of(hub_state, obj) for obj in placements))
    drained = {placed.placement.key: replace(placed, fleet=fleet) for placed in all_placed}
    for name in clusters:
        holdings = await holdings_of(hub, name)
        fates = [_with_remains(fate, holdings) for fate in await _fates(hub, name, works[name], drained)]
        moving = {fate.name for fate in fates if fate.fate == "Moves"}
        is_custom = any(h.placement in moving and not is_built_in(h.facts.identity.group) for h in holdings)
        remains = {workload for fate in fates for workload in fate.remains}
        drains.append(_Drain(name, fleet[name].ready is True, fates, is_custom, remains))
    return drains


async def _fates(
    hub: Client, cluster: str, works: Sequence[Obj], placements: Mapping[Key, LivePlacement]
) -> list[Fate]:
    owners = {owner_of(work) for work in works if names.PLACEMENT in labels_of(work)}
    fates = [_fate(placements[key], cluster) for key in sorted(owners & placements.keys())]
    fates += [Fate(str(key), "Stays", "its placement is gone") for key in sorted(owners - placements.keys())]
    loose = [f"Work/{name_of(work)}" for work in works if names.PLACEMENT not in labels_of(work)]
    try:
        found = await hub.list(MANIFEST_WORKS, names.cluster_namespace(cluster), metadata_only=True)
    except NotFound:
        found = []
    loose += [f"ManifestWork/{name_of(work)}" for work in found]
    fates += [Fate(name, "Stays", "it is written for this cluster alone") for name in loose]
    return sorted(fates, key=lambda each: list(_STYLES).index(each.fate))


def _fate(placed: LivePlacement, cluster: str) -> Fate:
    name = str(placed.placement.key)
    if placed.placement.terminating:
        return Fate(name, "Moves", "it is being deleted")
    if not can_move(policy := placed.placement.spec.policy):
        return Fate(name, "Stays", f"a {policy.placement_type} placement has nowhere else to be")
    if placed.placement.invalid or (goal := placed.goal()) is None:
        return Fate(
            name, "Stuck", f"it has no revision to give another cluster; see `pennant explain {name}`"
        )
    held = decide(goal, placed.env, placed.works).plan.schedule.blocked.get(cluster)
    if held and held.reason == "RemovalHeld":
        return Fate(name, "Stuck", addressed(held.message, placed.placement.key))
    future = forecast(goal, placed.env, placed.works)
    works, end = future.end.works, future.end.plan
    if cluster not in future.end.heads:
        takers = {
            n for n in end.schedule.choice.selected if content_of(works, n) != content_of(placed.works, n)
        }
        waits = "".join(f", after waiting for {each.wait}" for each in future.steps if each.wait)
        return Fate(name, "Moves", f"to {some(takers)}{waits}" if takers else "the other copies suffice")
    why = end.schedule.blocked.get(cluster) or end.step.waits.get(cluster)
    if why is None or (cluster in end.schedule.choice.selected and cluster not in end.schedule.blocked):
        return Fate(name, "Stays", f"it tolerates {_TAINT}")
    return Fate(name, "Stuck", addressed(why.message, placed.placement.key))


async def _see_through(hub: Client, drains: Sequence[_Drain], timeout: float) -> None:
    moving = {name for each in drains for name in each.named("Moves")}
    with step(f"Moving {counted(len(moving), 'placement')}") as report:
        async for _ in looks(timeout):
            by_cluster = {each.cluster: found for each in drains if (found := await _not_gone(hub, each))}
            if not by_cluster:
                return
            left = {name for found in by_cluster.values() for name in found}
            report(printable(f"{some(left)} still on {some(by_cluster)}"))
        raise CliError(
            f"{some(left)} did not leave {some(by_cluster)} in {duration(timeout)}, and the drain goes on; "
            f"`pennant explain {min(left)}` says what it waits for"
        )


async def _not_gone(hub: Client, drain_: _Drain) -> set[str]:
    """A cluster that does not answer cannot confirm, so the order to withdraw is as far as it goes."""
    heads = [work for work in await _works_on(hub, drain_.cluster) if names.RESOURCE_INDEX in labels_of(work)]
    held = {str(owner_of(w)) for w in heads if drain_.answers or names.WITHDRAW not in annotations_of(w)}
    return drain_.named("Moves") & held
