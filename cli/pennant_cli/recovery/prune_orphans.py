"""Prunes orphans through the ordinary withdraw order.

An empty Work takes the name of the one that vanished, and carries the order. Creating it fails if the
real Work has come back, so what a placement has claimed since the preview is never removed.
"""

from collections.abc import Callable
from contextlib import suppress

from pennant_cli.connections import connected
from pennant_cli.console import say, step
from pennant_cli.errors import CliError
from pennant_cli.operations.text import printable
from pennant_cli.recovery.orphans import KINDS, PRUNING, Plan
from pennant_cli.target import Target
from pennant_cli.wait import looks
from pennant_common.api import conditions, names
from pennant_common.api.cluster import Orphan
from pennant_common.api.work import WITHDRAWN
from pennant_common.kube.client import Client
from pennant_common.kube.errors import AlreadyExists, NotFound
from pennant_common.kube.objects import Obj, dig, generation_of, name_of, namespace_of, uid_of


async def carry_out(at: Target, plan: Plan, keep: bool, timeout: float) -> None:
    cluster, mode = name_of(plan.cluster), names.WITHDRAW_ORPHAN if keep else names.WITHDRAW_DELETE
    async with connected(at, "hub") as hub:
        works = list(plan.unfinished)
        try:
            for orphan in plan.orphans:
                try:
                    works.append(await hub.create(KINDS[orphan.kind], _stand_in(cluster, orphan, mode)))
                except AlreadyExists:
                    say(f"{orphan.placement or orphan.name} is no longer orphaned, and is left alone.")
            for work in works:
                await _approve(hub, work, names.WITHDRAW_ORPHAN if keep else None)
            with step(f"Waiting for the agent of {cluster}") as detail:
                answers = await _answers(hub, works, timeout, detail)
        finally:
            for work in works:
                await _hand_to_hub(hub, work)
    _report(cluster, answers, keep)


def _stand_in(cluster: str, orphan: Orphan, mode: str) -> Obj:
    metadata = {
        "name": orphan.name,
        "namespace": names.cluster_namespace(cluster),
        "labels": {PRUNING: "true"},
        "annotations": {names.WITHDRAW: mode, PRUNING: orphan.placement or ""},
        "finalizers": [names.FINALIZER],
    }
    return {"metadata": metadata, "spec": {"workload": {"manifests": []}}}


async def _approve(hub: Client, work: Obj, mode: str | None = None) -> None:
    """To the member this Work has a new UID, which it takes for a restored hub's."""
    annotations = {names.APPROVED: f"{uid_of(work)}/{generation_of(work)}"}
    annotations |= {names.WITHDRAW: mode} if mode else {}
    patch = {"metadata": {"uid": uid_of(work), "annotations": annotations}}
    with suppress(NotFound):
        await hub.patch(KINDS[work["kind"]], name_of(work), namespace_of(work), patch)


async def _hand_to_hub(hub: Client, work: Obj) -> None:
    """The hub lets a deleted Work go once the agent has answered. Deleting raises the generation."""
    await hub.delete(
        KINDS[work["kind"]], name_of(work), namespace_of(work), uid=uid_of(work), missing_ok=True
    )
    if deleted := await _reread(hub, work):
        await _approve(hub, deleted)


async def _reread(hub: Client, work: Obj) -> Obj | None:
    found = await hub.find(KINDS[work["kind"]], name_of(work), namespace_of(work))
    return found if found and uid_of(found) == uid_of(work) else None


async def _answers(hub: Client, works: list[Obj], timeout: float, detail: Callable[[str], None]) -> list[Obj]:
    """The Works that are still there, as they are when all are answered or the time is up."""
    async for _ in looks(timeout):
        works = [found for work in works if (found := await _reread(hub, work))]
        if not (waiting := _unanswered(works)):
            break
        detail(f"{len(waiting)} to go")
    return works


def _unanswered(works: list[Obj]) -> list[Obj]:
    return [work for work in works if not conditions.holds(work, WITHDRAWN)]


def _report(cluster: str, answers: list[Obj], keep: bool) -> None:
    for work in answers:
        for kept in dig(work, "status", "kept", default=()):
            what = "/".join(filter(None, (dig(kept, "identifier", key) for key in ("namespace", "name"))))
            say(printable(f"{dig(kept, 'identifier', 'kind')} {what} stays: {kept.get('message')}"))
    if waiting := _unanswered(answers):
        why = (conditions.current(waiting[0], WITHDRAWN) or {}).get("message") or "the agent has not answered"
        again = f"pennant prune {cluster} --only {name_of(waiting[0])}{' --keep' if keep else ''} --yes"
        raise CliError(
            f"{name_of(waiting[0])} is not pruned yet: {printable(why)}. The agent keeps trying; "
            f"`{again}` waits again, and with --keep lets go"
        )
    if answers:
        say(f"The objects stay on {cluster}, without Pennant's marks." if keep else f"{cluster} is pruned.")
