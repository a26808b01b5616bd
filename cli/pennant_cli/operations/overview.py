"""`pennant status`: how one placement is doing, cluster by cluster."""

from collections.abc import Iterator

from rich.text import Text

from pennant_cli.operations.approvers import approval_lines, approvals_of, pending_lines
from pennant_cli.operations.summaries import Standing
from pennant_cli.operations.tables import policy_of, revision_of
from pennant_cli.operations.text import Cell, columns, line, sentence, state, styled
from pennant_common.api import conditions
from pennant_common.kube.objects import Obj, dig, key_of
from pennant_common.protocol.commands import argument
from pennant_common.protocol.reasons import counted

_MOST_DETAILS = 20


def overview(placement: Obj, now: Standing, *, wide: bool = False) -> list[Text]:
    sections = (
        _heading(placement, now),
        stage_table(placement),
        cluster_table(placement),
        _details(placement, wide),
        _objects(placement) if wide else [],
        approval_lines(approvals_of(placement, dig(placement, "status", "rollout", "targetRevision"))),
        list(next_steps(placement)),
    )
    return [text for section in sections if section for text in (Text(), *section)][1:]


def title_of(identifier: Obj) -> str:
    name = "/".join(filter(None, (identifier.get("namespace"), identifier.get("name"))))
    return f"{identifier.get('kind', '')} {name}"


def stage_table(placement: Obj) -> list[Text]:
    stages = dig(placement, "status", "rollout", "stages", default=())
    rows = [(s["name"], state(s["state"]), f"{s.get('available', 0)}/{s.get('clusters', 0)}") for s in stages]
    return columns(("STAGE", "STATE", "AVAILABLE"), rows)


def cluster_table(placement: Obj, most: int = 100) -> list[Text]:
    entries = _entries(placement)[:most]
    lines = columns(("CLUSTER", "STATE", "REVISION", "STAGE", "REPLICAS", "MESSAGE"), map(_row, entries))
    counts = dig(placement, "status", "clusters", default={})
    if (more := counts.get("selected", 0) + counts.get("removing", 0) - len(entries)) > 0:
        command = f"`pennant explain {argument(key_of(placement))}`"
        lines.append(styled(f"... and {more} more, none of them worse; {command} lists all", "dim"))
    return lines


def next_steps(placement: Obj) -> Iterator[Text]:
    name, strategy = argument(key_of(placement)), dig(placement, "spec", "strategy", default={})
    yield from pending_lines(placement)
    for type_ in ("Divided", "Mirrored"):
        if (found := conditions.current(placement, type_)) and found["status"] == "False":
            yield line(styled(f"Not {type_.lower()}: ", "yellow"), found.get("message", ""))
    if strategy.get("paused"):
        yield line(styled("Paused. ", "yellow"), f"To continue: pennant rollout resume {name}")
    if (pinned := strategy.get("revision")) is not None:
        yield line(
            styled(f"Pinned to revision {pinned}. ", "yellow"),
            f"To follow the hub again: pennant rollout undo {name} --unpin",
        )
    if stranded := dig(placement, "status", "rollout", "stranded"):
        yield line(styled("Cannot move off: ", "yellow"), ", ".join(stranded))


def _heading(placement: Obj, now: Standing) -> list[Text]:
    count = dig(placement, "status", "selectedResourceCount")
    facts = [placement["kind"], policy_of(placement)]
    if count is not None:
        facts += [f"revision {revision_of(placement)}", counted(count, "object")]
    return [
        sentence(styled(key_of(placement), "bold"), *now),
        styled(", ".join(facts), "dim"),
    ]


def _entries(placement: Obj) -> list[Obj]:
    return list(dig(placement, "status", "placementStatuses", default=()))


def _row(entry: Obj) -> list[Cell]:
    shares = entry.get("replicas") or {}
    replicas = [
        str(share) if len(shares) == 1 else f"{workload.rpartition('/')[2]}={share}"
        for workload, share in shares.items()
    ]
    return [
        entry["clusterName"],
        state(entry["state"]),
        entry.get("observedResourceIndex", "-"),
        entry.get("stage", ""),
        ",".join(replicas),
        entry.get("message", ""),
    ]


def findings(entry: Obj) -> Iterator[tuple[str, str, str]]:
    """What a member says about single objects: the object, a word, and the detail."""
    for failed in entry.get("failedPlacements") or ():
        condition = failed.get("condition", {})
        yield title_of(failed), condition.get("reason", ""), condition.get("message", "")
    for field, differences, word in (
        ("driftedPlacements", "observedDrifts", "Drifted"),
        ("diffedPlacements", "observedDiffs", "Differs"),
    ):
        for item in entry.get(field) or ():
            for found in item.get(differences) or [{}]:
                hub, member = found.get("valueInHub", "absent"), found.get("valueInMember", "absent")
                yield title_of(item), word, found and f"{found['path']} is {member} there, {hub} on the hub"
    for kept in entry.get("keptPlacements") or ():
        yield title_of(kept["identifier"]), "Kept", kept.get("message", "")


def _details(placement: Obj, wide: bool) -> list[Text]:
    rows = [
        (entry["clusterName"], title, word, detail)
        for entry in _entries(placement)
        for title, word, detail in findings(entry)
        if wide or entry.get("message") != f"{title}: {detail}"
    ]
    shown = rows if wide else rows[:_MOST_DETAILS]
    lines = columns(
        ("CLUSTER", "OBJECT", "REASON", "DETAIL"), [[cell or "" for cell in row] for row in shown]
    )
    if len(rows) > len(shown):
        lines.append(styled(f"... and {len(rows) - len(shown)} more; -o wide shows them", "dim"))
    return lines


def _objects(placement: Obj) -> list[Text]:
    selected = dig(placement, "status", "selectedResources", default=())
    return columns(("SELECTED",), [[title_of(identifier)] for identifier in selected])
