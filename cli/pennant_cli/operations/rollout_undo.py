"""`pennant rollout undo`: pins an earlier revision."""

from collections.abc import Collection

from pennant_cli.connections import connected
from pennant_cli.errors import CliError
from pennant_cli.operations.barrier import fresh_placement
from pennant_cli.operations.history import compare, summary_lines
from pennant_cli.operations.placements import patch_placement, require_placement
from pennant_cli.operations.text import line, show
from pennant_cli.preview.archive import Archive
from pennant_cli.preview.hub_state import hub_keys
from pennant_cli.target import Target
from pennant_common.api.placement_status import RolloutStatus
from pennant_common.kube.objects import Key, Obj, dig
from pennant_common.protocol.commands import argument


async def undo(at: Target, key: Key, revision: int | None, dry_run: bool) -> None:
    async with connected(at, "hub") as hub:
        # Which revision came before depends on an edit that the hub may not have seen yet.
        read = fresh_placement if revision is None and not dry_run else require_placement
        placement = await read(hub, key)
        archive = await Archive.of(hub, key, await hub_keys(hub))
        stored, current = archive.history.whole, dig(placement, "status", "rollout", "targetRevision")
        if revision is None:
            revision = revision_before(key, dig(placement, "status", "rollout", default={}), stored)
        contents = await archive.contents(revision)
        changes = compare(await archive.contents(current), contents) if current in stored else ([], [])
        if not dry_run:
            await patch_placement(hub, key, {"spec": {"strategy": {"revision": revision}}})
    verb = "would be" if dry_run else "is"
    undone = f", in place of {current}:" if any(changes) else "."
    show([line(f"{key} {verb} pinned to revision {revision}{undone}"), *summary_lines(*changes)])
    show(map(line, ["Nothing was changed."] if dry_run else _after_undo(key, placement)))


def revision_before(key: Key, rollout: Obj, stored: Collection[int]) -> int:
    """The last one that was available everywhere. If that is the current one, the one before it."""
    current, known = rollout.get("targetRevision"), RolloutStatus.parse(rollout)
    if "rolledBackFrom" in rollout:
        raise CliError(f"{key} has gone back to revision {current} by itself; for another, use --to-revision")
    earlier = [index for index in stored if current is not None and index < current]
    if not earlier:
        raise CliError(f"{key} has no earlier revision; see `pennant rollout history {argument(key)}`")
    return next((index for index in earlier if index == known.last_available), max(earlier))


def _after_undo(key: Key, placement: Obj) -> list[str]:
    name = argument(key)
    paused = dig(placement, "spec", "strategy", "paused")
    return [
        "",
        "The objects on the hub are as they were, and no edit of them rolls out while the pin stays.",
        *([f"The rollout is paused. Continue it:   pennant rollout resume {name}"] if paused else []),
        f"Follow the rollout:                   pennant rollout status {name}",
        f"Unpin, once the hub's copy is fixed:  pennant rollout undo {name} --unpin",
    ]
