"""`pennant rebalance`: says what will move, asks the hub for it, and sees the moves through."""

import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from pennant_cli.connections import connected
from pennant_cli.console import step
from pennant_cli.errors import CliError
from pennant_cli.lookup import find_on_hub
from pennant_cli.operations.liveness import silence_on, warn_if_hub_is_down
from pennant_cli.operations.placements import (
    kind_of,
    patch_placement,
    readable_placements,
    require_placement,
)
from pennant_cli.operations.text import columns, duration, line, printable, show, styled
from pennant_cli.preview.hub_state import HubState, read_what_is_allowed
from pennant_cli.preview.placement_state import placement_of
from pennant_cli.target import Target
from pennant_cli.wait import looks
from pennant_common.api.names import REBALANCE
from pennant_common.api.placement_status import RebalanceStatus
from pennant_common.api.resources import PLACEMENTS
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Key, Obj, annotations_of, dig, key_of
from pennant_common.protocol.commands import addressed, argument
from pennant_common.protocol.reasons import counted, some
from pennant_hub.preview import WorkSet, can_move, decide, forecast, placement_view

_STYLES = {"Moves": "green", "Waits": "yellow", "Unknown": "yellow", "Stays": "dim"}


@dataclass(frozen=True)
class Fate:
    key: Key
    fate: Literal["Moves", "Waits", "Unknown", "Stays"]
    detail: str
    is_asked: bool = True
    """Only the hub sees all placements' moves, so it is asked even where the preview finds none."""


async def rebalance(
    at: Target, key: Key | None, namespace: str | None, dry_run: bool, wait: bool, timeout: float
) -> None:
    """With no `key`, those of the namespace, or else all that the caller may list."""
    token = secrets.token_hex(8)
    async with connected(at, "hub") as hub:
        placements = await _placements(hub, key, namespace)
        hub_state = await read_what_is_allowed(hub, {key_of(obj).namespace for obj in placements})
        fates = [await _fate(hub_state, obj, token) for obj in placements]
        fates.sort(key=lambda each: (list(_STYLES).index(each.fate), each.key))
        rows = [(str(each.key), styled(each.fate, _STYLES[each.fate]), each.detail) for each in fates]
        show([*columns(("NAME", "FATE", "DETAIL"), rows), line()] if rows else ())
        moving = counted(sum(each.fate == "Moves" for each in fates), "placement")
        asked = [each.key for each in fates if each.is_asked]
        if dry_run or not asked:
            is_known = all(each.fate != "Unknown" for each in fates)
            show([line(f"{f'{moving} would move. ' * is_known}Nothing was changed.")])
            return
        warn_if_hub_is_down(await silence_on(hub, of_members=False))
        for each in asked:
            await patch_placement(hub, each, {"metadata": {"annotations": {REBALANCE: token}}})
        if not wait:
            show([line(f"Asked the hub to rebalance {counted(len(asked), 'placement')}.")])
            return
        moved = await _see_through(hub, asked, timeout)
    if cancelled := {each: status.cancelled for each, status in moved.items() if status.cancelled}:
        reasons = (f"the rebalance of {each} was given up, since {why}" for each, why in cancelled.items())
        raise CliError(printable(some(reasons)))
    show([line(f"Moved {some(map(str, moved))}." if moved else "Nothing moved.")])
    if unmoved := [str(each.key) for each in fates if each.fate == "Moves" and each.key not in moved]:
        show(
            [line(f"The hub found no better place for {some(unmoved)}, since the fleet had changed by then.")]
        )


async def _placements(hub: Client, key: Key | None, namespace: str | None) -> list[Obj]:
    if key:
        return [await require_placement(hub, key)]
    if namespace:
        found = await hub.list(PLACEMENTS, namespace)
    else:
        found, _ = await readable_placements(hub, [hub.credentials.namespace])
    return [obj for obj in found if can_move(placement_view(obj).spec.policy)]


async def _fate(hub_state: HubState, obj: Obj, token: str) -> Fate:
    view = placement_view(obj)
    key, policy = view.key, view.spec.policy
    if view.terminating or view.invalid:
        return Fate(key, "Stays", view.invalid or "it is being deleted", is_asked=False)
    if not can_move(policy):
        return Fate(
            key, "Stays", f"a {policy.placement_type} placement has nowhere else to be", is_asked=False
        )
    if not hub_state.sees_works:
        return Fate(key, "Unknown", "there is no preview, since you may not list MemberClusters and Works")
    placed = replace(await placement_of(hub_state, obj), placement=replace(view, rebalance=token))
    if (goal := placed.goal()) is None:
        return Fate(
            key, "Stays", f"it has no revision; see `pennant explain {argument(key)}`", is_asked=False
        )
    future = forecast(goal, placed.env, placed.works)
    before, after = _shares(placed.works), _shares(future.end.works)
    if before != after:
        waits = "".join(f", after waiting for {each.wait}" for each in future.steps if each.wait)
        return Fate(key, "Moves", _moves(before, after) + waits)
    notes = decide(goal, placed.env, placed.works).plan.rebalance.notes
    name, why = min(notes.items(), default=("", None))
    if future.end.goal.asks_to_rebalance and why:
        return Fate(key, "Waits", addressed(why.message, key))
    return Fate(key, "Stays", f"{name}: {why.message}" if why else "no cluster that can take it is better")


def _shares(works: Mapping[str, WorkSet]) -> dict[str, Mapping[str, int]]:
    """For each cluster with a copy."""
    heads = ((name, each.live) for name, each in works.items())
    return {name: head.stamp.shares for name, head in heads if head and head.revision is not None}


def _moves(before: Mapping[str, Mapping[str, int]], after: Mapping[str, Mapping[str, int]]) -> str:
    def gains(old: Mapping[str, Mapping[str, int]], new: Mapping[str, Mapping[str, int]]) -> dict[str, int]:
        found = {
            name: sum(max(share - old.get(name, {}).get(key, 0), 0) for key, share in shares.items())
            for name, shares in new.items()
        }
        return {name: count for name, count in found.items() if count or name not in old}

    gained, lost = gains(before, after), gains(after, before)
    count = sum(gained.values())
    parts = [
        count and counted(count, "replica"),
        lost and f"from {some(lost)}",
        gained and f"to {some(gained)}",
    ]
    return " ".join(str(part) for part in parts if part)


async def _see_through(hub: Client, keys: Collection[Key], timeout: float) -> dict[Key, RebalanceStatus]:
    """Gives those for which the hub began a move."""
    left, moved = set(keys), dict[Key, RebalanceStatus]()
    with step(f"Rebalancing {counted(len(keys), 'placement')}") as report:
        async for _ in looks(timeout):
            for key in sorted(left):
                obj = await find_on_hub(hub, kind_of(key), key.name, key.namespace) or {"metadata": {}}
                status = RebalanceStatus.parse(dig(obj, "status", "rollout", "rebalance"))
                # Another caller's request is a later one, and as good.
                if annotations_of(obj).get(REBALANCE) in (None, status.request) and not status.move:
                    left.remove(key)
                    moved |= {key: status} if status.moved else {}
            if not left:
                return moved
            report(printable(f"waiting for {some(map(str, left))}"))
        raise CliError(
            f"{some(map(str, left))} did not move in {duration(timeout)}, and the rebalance goes on; "
            f"`pennant explain {argument(min(left))}` says what it waits for"
        )
