"""`pennant drain`: says what will move off a cluster and what cannot, and sees the moves through."""

import asyncio
from collections.abc import Sequence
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


async def drain(at: Target, cluster: str, dry_run: bool, wait: bool, timeout: float) -> None:
    async with connected(at, "hub") as hub:
        await require_cluster(hub, cluster)
        hub_state = await read_hub(hub)
        holdings = await holdings_of(hub, cluster)
        fates = [_with_remains(fate, holdings) for fate in await _fates(hub_state, cluster)]
        rows = [(fate.name, _verdict(fate), fate.detail) for fate in fates]
        show([*columns(("NAME", "FATE", "DETAIL"), rows), line()] if rows else [line(f"{cluster} is empty.")])
        moving, staying, stuck = ({f.name for f in fates if f.fate == fate} for fate in _STYLES)
        remains = {workload for fate in fates for workload in fate.remains}
        if dry_run:
            but = f" {some(remains)} would keep running there." if remains else ""
            counts = f"{len(moving)} would move, and {len(staying | stuck)} cannot."
            show([line(f"{counts}{but} Nothing was changed.")])
            return
        await change_taints(at, cluster, add=[_TAINT.dump()])
        if moving and wait:
            await _see_through(hub, cluster, moving, hub_state.fleet[cluster].ready is True, timeout)
            if any(
                held.placement in moving and not is_built_in(held.facts.identity.group) for held in holdings
            ):
                await asyncio.sleep(_REPORT_SECONDS)
        remains |= _still_running(await require_cluster(hub, cluster))
    if stuck:
        raise CliError(
            f"{cluster} is tainted, but {some(stuck)} cannot move, for the reasons above; "
            f"`pennant uncordon {cluster}` calls the drain off"
        )
    done = "is drained" if wait or not moving else "is being drained"
    left = f", apart from {some(staying | remains)}" if staying or remains else ""
    if moving and wait and hub_state.fleet[cluster].ready is not True:
        done = "is not Ready, so its copies may still run. It removes them when it returns"
    show([line(f"{cluster} {done}{left}. To use it again: pennant uncordon {cluster}")])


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
    fields = names.UNRESERVED_WORKS
    return await hub.list(WORKS, names.cluster_namespace(cluster), fields=fields, metadata_only=True)


async def _fates(hub_state: HubState, cluster: str) -> list[Fate]:
    hub, works = hub_state.client, await _works_on(hub_state.client, cluster)
    owners = {owner_of(work) for work in works if names.PLACEMENT in labels_of(work)}
    placements = {key_of(obj): obj for obj in await all_placements(hub)}
    known = sorted(owners & placements.keys())
    all_placed = await asyncio.gather(*(placement_of(hub_state, placements[key]) for key in known))
    fates = [_fate(placed, cluster) for placed in all_placed]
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
    name, view = str(placed.placement.key), placed.fleet[cluster]
    if placed.placement.terminating:
        return Fate(name, "Moves", "it is being deleted")
    if not can_move(policy := placed.placement.spec.policy):
        return Fate(name, "Stays", f"a {policy.placement_type} placement has nowhere else to be")
    if not any(taint.key == _TAINT.key for taint in view.taints):
        placed = replace(
            placed, fleet={**placed.fleet, cluster: replace(view, taints=(*view.taints, _TAINT))}
        )
    if placed.placement.invalid or (goal := placed.goal()) is None:
        return Fate(
            name, "Stuck", f"it has no revision to give another cluster; see `pennant explain {name}`"
        )
    held = decide(goal, placed.env, placed.works).plan.schedule.blocked.get(cluster)
    if held and held.reason == "RemovalHeld":
        return Fate(name, "Stuck", held.message.replace("`pennant approve`", f"`pennant approve {name}`"))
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
    return Fate(name, "Stuck", why.message)


async def _see_through(hub: Client, cluster: str, moving: set[str], answers: bool, timeout: float) -> None:
    """A cluster that does not answer cannot confirm, so the order to withdraw is as far as it goes."""
    with step(f"Moving {counted(len(moving), 'placement')}") as report:
        async for _ in looks(timeout):
            heads = [
                work for work in await _works_on(hub, cluster) if names.RESOURCE_INDEX in labels_of(work)
            ]
            held: set[Key] = {
                owner_of(w) for w in heads if answers or names.WITHDRAW not in annotations_of(w)
            }
            if not (left := moving & set(map(str, held))):
                return
            report(printable(f"{some(left)} still on {cluster}"))
        raise CliError(
            f"{some(left)} did not leave {cluster} in {duration(timeout)}, and the drain goes on; "
            f"`pennant explain {min(left)}` says what it waits for"
        )
