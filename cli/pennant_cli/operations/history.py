"""`pennant rollout history`: what changed in each revision, and who approved it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from rich.text import Text

from pennant_cli.connections import connected
from pennant_cli.errors import CliError
from pennant_cli.operations.approvers import approval_lines, approvals_of
from pennant_cli.operations.formats import emit
from pennant_cli.operations.placements import require_placement
from pennant_cli.operations.text import age, line, show, styled
from pennant_cli.preview.archive import Archive, Contents
from pennant_cli.preview.change_text import change_lines
from pennant_cli.preview.changes import Change, changes_between
from pennant_cli.preview.hub_state import hub_keys
from pennant_cli.target import Target
from pennant_common.kube.objects import Identity, Key, Obj, dig
from pennant_common.protocol.commands import argument
from pennant_common.protocol.reasons import counted, some
from pennant_hub.preview import as_written

_MOST_CHANGES = 12


@dataclass(frozen=True)
class Entry:
    revision: int
    created: str
    marks: list[str]
    objects: int
    since: int | None
    """The revision that `changes` start from. None for the oldest that is kept, which only adds."""
    changes: list[Change]
    encrypted: list[str]
    """Objects that may have changed too, and that the caller cannot read."""
    approvals: list[Obj]


def compare(before: Contents, after: Contents, *, whole: bool = False) -> tuple[list[Change], list[str]]:
    """The changes, and the objects in both that cannot be compared."""
    old, new = ({Identity.of(obj): as_written(obj) for obj in side.everything} for side in (before, after))
    closed = (before.closed | after.closed) & old.keys() & new.keys()
    sides = ([obj for identity, obj in side.items() if identity not in closed] for side in (old, new))
    return changes_between(*sides, whole=whole), sorted(map(str, closed))


async def print_history(at: Target, key: Key, revision: int | None, output: str | None) -> None:
    whole = output == "wide" or revision is not None
    async with connected(at, "hub") as hub:
        placement = await require_placement(hub, key)
        archive = await Archive.of(hub, key, await hub_keys(hub))
        if revision is not None and revision not in archive.history.whole:
            raise CliError(archive.absence(revision))
        entries = await _entries(archive, placement, revision)
    if output in ("json", "yaml"):
        emit([asdict(entry) for entry in entries], output)
    elif entries:
        show([text for entry in entries for text in (Text(), *_lines(entry, whole))][1:])
    else:
        show([line(f"{key} has no revision yet; `pennant explain {argument(key)}` says why.")])


async def _entries(archive: Archive, placement: Obj, only: int | None) -> list[Entry]:
    indexes = sorted(archive.history.whole)
    if only is not None:
        indexes = [index for index in indexes if index <= only][-2:]
    entries: list[Entry] = []
    before, since = Contents([], []), None
    for index in indexes:
        contents = await archive.contents(index)
        created, marks = archive.history.whole[index].created, _marks(placement, index)
        changes = compare(before, contents, whole=only is not None)
        approvals = approvals_of(placement, index)
        entries.append(Entry(index, created, marks, len(contents.objects), since, *changes, approvals))
        before, since = contents, index
    return entries if only is None else entries[-1:]


def _marks(placement: Obj, index: int) -> list[str]:
    rollout = dig(placement, "status", "rollout", default={})
    marks = {
        "current": rollout.get("targetRevision"),
        "pinned": dig(placement, "spec", "strategy", "revision"),
        "stable": rollout.get("stableRevision"),
        "rolled back": rollout.get("rolledBackFrom"),
    }
    return [mark for mark, marked in marks.items() if marked == index]


def _lines(entry: Entry, whole: bool) -> Iterator[Text]:
    facts = [f"{age(entry.created)} ago", counted(entry.objects, "object")]
    if entry.since is None and entry.revision:
        facts.append("the oldest that is kept")
    elif entry.since not in (None, entry.revision - 1):
        facts.append(f"changes since revision {entry.since}")
    marks = styled(f" ({', '.join(entry.marks)})" if entry.marks else "", "cyan")
    yield line(styled(f"Revision {entry.revision}", "bold"), marks, styled(f"  {', '.join(facts)}", "dim"))
    yield from approval_lines(entry.approvals, 2)
    yield from summary_lines(entry.changes, entry.encrypted, whole=whole)


def summary_lines(changes: list[Change], encrypted: list[str], *, whole: bool = False) -> Iterator[Text]:
    shown = changes if whole else changes[:_MOST_CHANGES]
    yield from change_lines(shown, 2, whole=whole)
    if len(changes) > len(shown):
        yield styled(f"  ... {len(changes) - len(shown)} more; `rollout history -o wide` shows all", "dim")
    if encrypted:
        yield styled(f"  ? {some(encrypted)}: encrypted, so not compared", "dim")
