"""`pennant rollout status`: follows a rollout until it is complete or stalls."""

import time
from collections.abc import Iterator

from rich.text import Text

from pennant_cli.connections import connected
from pennant_cli.console import err, out
from pennant_cli.errors import CliError
from pennant_cli.operations import summaries
from pennant_cli.operations.barrier import HUB_IS_SILENT, ask_to_sync, is_synced
from pennant_cli.operations.liveness import SilenceReader, warn_if_hub_is_down
from pennant_cli.operations.overview import cluster_table, next_steps, stage_table
from pennant_cli.operations.placements import kind_of, require_placement
from pennant_cli.operations.screen import Draw, screen
from pennant_cli.operations.summaries import Standing
from pennant_cli.operations.text import duration, line, printable, sentence, show, state, styled
from pennant_cli.operations.watches import Followed, following
from pennant_cli.target import Target
from pennant_common.api.names import SYNC
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Forbidden
from pennant_common.kube.objects import Key, Obj, annotations_of, dig, key_of
from pennant_common.protocol.commands import argument

_TICK = 1.0
_WORRY_AFTER = 5.0
_GIVE_UP_AFTER = 90.0  # a standby takes over from a dead hub well within this
_READER_SETTLES = 3.0
_BAR = 24


async def follow_rollout(at: Target, key: Key, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    async with connected(at, "hub") as hub:
        await require_placement(hub, key)
        asked, leases = await _ask(hub, key), SilenceReader(hub)
        if not asked:
            warn_if_hub_is_down(await leases.silence())
        async with following(hub, [kind_of(key)], key.namespace, fields=f"metadata.name={key.name}") as seen:
            with screen() as draw:
                end = await _Follower(hub, key, seen, asked, draw, leases).until(deadline)
    if end.state == "Ready":
        show([sentence(styled(key, "bold"), *end)])
        return
    cause = (
        f"is Stalled ({end.reason})" if end.state == "Stalled" else f"is not Ready after {duration(timeout)}"
    )
    raise CliError(printable(f"{key} {cause}: {end.message}; see `pennant explain {argument(key)}`"))


async def _ask(hub: Client, key: Key) -> bool:
    try:
        await ask_to_sync(hub, key)
    except Forbidden:
        err().print(f"You may only read {key}, so the hub cannot be asked to confirm its status.")
        return False
    return True


class _Follower:
    def __init__(
        self, hub: Client, key: Key, seen: Followed, asked: bool, draw: Draw, leases: SilenceReader
    ) -> None:
        self._hub, self._key, self._seen, self._asked, self._draw = hub, key, seen, asked, draw
        self._started, self._confirmed = time.monotonic(), False
        self._leases = leases

    async def until(self, deadline: float) -> Standing:
        while True:
            placement = self._seen.get(self._key)
            if placement is None:
                raise CliError(f"{self._key} was deleted")
            if doubt := await self._doubt(placement):
                now = Standing("Pending", doubt)
                slow = time.monotonic() - self._started > _WORRY_AFTER
                self._draw([styled(doubt, "yellow" if slow else "dim")], [line(doubt)] if slow else [])
            else:
                now = summaries.of_placement(placement)
                if now.state == "Ready":
                    now = (await self._leases.silence()).standing_of(placement)
                self._draw(_picture(placement, now), list(_log(placement, now)))
            if now.state in ("Ready", "Stalled") or (left := deadline - time.monotonic()) <= 0:
                return now
            await self._seen.change(min(left, _TICK))

    async def _doubt(self, placement: Obj) -> str | None:
        """Why the status cannot be believed yet."""
        waited = time.monotonic() - self._started
        if self._seen.error:
            return f"lost the hub, and trying again: {self._seen.error}"
        if not self._asked:
            return await self._reader_doubt(placement, waited)
        self._confirmed = self._confirmed or is_synced(placement)
        if self._confirmed:
            return None
        if waited > _GIVE_UP_AFTER:
            raise CliError(HUB_IS_SILENT)
        if SYNC not in annotations_of(placement):  # another tool has replaced the placement
            await ask_to_sync(self._hub, self._key)
        return HUB_IS_SILENT if waited > _WORRY_AFTER else "waiting for the hub to read the latest edits"

    async def _reader_doubt(self, placement: Obj, waited: float) -> str | None:
        """A reader checks for themselves that the latest revision is what the hub now holds."""
        now = summaries.of_placement(placement).state
        # A stall may be the very reason that a change is in no revision.
        if now not in ("Ready", "Stalled") or (now == "Stalled" and waited > _READER_SETTLES):
            return None
        from pennant_cli.preview.freshness import compare_with_hub

        unrecorded, is_certain = await compare_with_hub(self._hub, placement)
        if unrecorded and waited > _GIVE_UP_AFTER:
            raise CliError(f"the change of {unrecorded} is in no revision; {HUB_IS_SILENT}")
        if unrecorded:
            return f"waiting for the hub to make a revision from the change of {unrecorded}"
        return (
            None if is_certain or waited > _READER_SETTLES else "giving the hub time to notice recent edits"
        )


def _counts(placement: Obj) -> str:
    counts = dig(placement, "status", "clusters", default={})
    revision = dig(placement, "status", "observedResourceIndex")
    updated, available, selected = (counts.get(name, 0) for name in ("updated", "available", "selected"))
    return f"revision {revision}: {updated}/{selected} updated, {available} available" if revision else ""


def _picture(placement: Obj, now: Standing) -> list[Text]:
    counts = dig(placement, "status", "clusters", default={})
    done, sent = (_BAR * counts.get(n, 0) // (counts.get("selected") or 1) for n in ("available", "updated"))
    bar = line(styled("█" * done, "green"), styled("▒" * (sent - done), "cyan"), "░" * (_BAR - sent))
    head = [line(bar, "  ", _counts(placement))]
    if now.state not in ("Ready", "Stalled"):
        head.append(line(state(now.state), f": {now.message}"))
    stages, steps = stage_table(placement), list(next_steps(placement))
    room = max(out().height - len(stages) - len(steps) - 10, 2) // 2
    sections = (head, stages, cluster_table(placement, room), steps)
    return [text for section in sections if section for text in (*section, Text())]


def _log(placement: Obj, now: Standing) -> Iterator[Text]:
    if now.state == "Ready":
        return
    if counts := _counts(placement):
        yield line(counts)
    entries = dig(placement, "status", "placementStatuses", default=())
    for entry in entries:
        yield line(f"  {entry['clusterName']}: {entry.get('message') or entry['state'].lower()}")
    about_a_cluster = any(now.message.startswith(f"{entry['clusterName']}: ") for entry in entries)
    if now.state not in ("Stalled", "NeedsApproval") and not about_a_cluster:
        yield sentence(str(key_of(placement)), *now)
    yield from next_steps(placement)
