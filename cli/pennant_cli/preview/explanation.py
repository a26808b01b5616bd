"""Each cluster's verdict on one placement, as plain data."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from pennant_cli.operations.liveness import Silence, silence_on
from pennant_cli.operations.overview import findings
from pennant_cli.operations.placements import require_placement
from pennant_cli.operations.tables import policy_of
from pennant_cli.preview.advice import advice_for
from pennant_cli.preview.hub_state import HubState, read_hub
from pennant_cli.preview.live import LiveObjects
from pennant_cli.preview.placement_state import LivePlacement, placement_of
from pennant_common.api.placement_status import RolloutStatus
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Forbidden
from pennant_common.kube.objects import Key, Obj, dig, generation_of, is_terminating
from pennant_common.protocol.commands import addressed
from pennant_hub.preview import (
    Decision,
    Goal,
    InvalidSelection,
    Revision,
    SelectionUnavailable,
    decide,
    entries,
    filtered,
    group_of,
    left_out,
    placement_view,
    room_note,
    rows_of,
    scores,
    worst_first,
)

NOT_CHOSEN = "NotChosen"
_ONLY_CHOSEN = "Only chosen clusters are shown, since you may not list MemberClusters, Namespaces and Works."


@dataclass(frozen=True)
class Verdict:
    cluster: str
    state: str
    """A state of `status.placementStatuses`, or NotChosen."""
    reason: str = ""
    message: str = ""
    advice: str = ""
    revision: str | None = None
    stage: str | None = None
    group: str | None = None
    """Of the policy's `clusterGroups`."""
    score: int | None = None
    scores: dict[str, int] = field(default_factory=dict)
    """The points that each preference gives."""
    findings: list[dict[str, str]] = field(default_factory=list)
    """What the member says about single objects: `object`, `reason` and `detail`."""
    room: str = ""
    """Which replicas a chosen cluster has no room for."""


@dataclass(frozen=True)
class LeftOut:
    """Something that the placement reaches, and that stays on the hub."""

    object: str
    field: str
    """Empty if it is the whole object."""
    why: str


@dataclass(frozen=True)
class Explanation:
    placement: str
    policy: str
    state: str
    message: str
    reason: str
    advice: str
    clusters: list[Verdict]
    """The chosen ones, worst first, and then the others."""
    note: str = ""
    left_out: list[LeftOut] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)
    """The kinds that `left_out` says nothing about, because the caller cannot list them."""


async def explain(
    hub: Client, key: Key, *, with_objects: bool = False, silence: Silence | None = None
) -> Explanation:
    """It only reads. Messages may hold text from members, which is not to be trusted."""
    placement, note = await require_placement(hub, key), ""
    reported = {e["clusterName"]: e for e in dig(placement, "status", "placementStatuses", default=())}
    verdicts, stored = [_verdict(entry) for entry in reported.values()], list[Obj]()
    try:
        hub_state = await read_hub(hub)
        placed = await placement_of(hub_state, placement)
    except Forbidden:
        note = _ONLY_CHOSEN
    else:
        stored = placed.last_objects
        if not (is_terminating(placement) or placed.placement.invalid):
            is_current = dig(placement, "status", "observedGeneration") == generation_of(placement)
            verdicts = list(_verdicts(hub_state, placed, reported if is_current else {}))
    now = (silence or await silence_on(hub)).standing_of(placement)
    advised = [
        replace(
            v, message=addressed(v.message, key), advice=advice_for(v.reason, v.message, placement, v.cluster)
        )
        for v in verdicts
    ]
    advice = advice_for(now.reason, now.message, placement)
    found = Explanation(str(key), policy_of(placement), *now, advice, advised, note)
    if with_objects and not (view := placement_view(placement)).invalid:
        live = LiveObjects(hub)
        with suppress(InvalidSelection, SelectionUnavailable):  # the placement's own state says that
            omissions = await live.omissions(key, view.spec, stored)
            listed = [LeftOut(str(each.identity), each.field, each.why) for each in omissions]
            return replace(found, left_out=listed, unlisted=sorted(live.unread))
    return found


def _verdicts(hub_state: HubState, placed: LivePlacement, reported: dict[str, Obj]) -> Iterator[Verdict]:
    """The hub's own word on a cluster counts where its status, which is capped, has one."""
    goal = placed.goal()
    decision = decide(goal or _without_revision(hub_state, placed), placed.env, placed.works)
    points, rows = _points(decision), worst_first(rows_of(decision, {}))
    totals = {name: sum(given.values()) for name, given in points.items()}

    def scored(verdict: Verdict) -> Verdict:
        name, policy = verdict.cluster, placed.placement.spec.policy
        groups = policy.groups[group_of(policy, placed.fleet[name]) :] if name in placed.fleet else ()
        group = groups[0].name if groups else None
        return replace(verdict, group=group, score=totals.get(name), scores=points.get(name, {}))

    notes = {slot.name: room_note(decision, slot) for slot in decision.plan.slots}
    for row in rows:
        if goal is None:
            has = row.head.revision if row.head else None
            what = "it would be chosen" if has is None else f"it keeps revision {has}"
            yield scored(Verdict(row.cluster, "Waiting", "NoRevision", f"{what}; there is none to roll out"))
            continue
        computed = entries([row], {}, placed.placement.generation, placed.now)[0]
        verdict = _verdict(reported.get(row.cluster, computed))
        if verdict.state == row.state and row.why:
            verdict = replace(verdict, reason=row.why.reason)
        if not row.selected:
            cause = left_out(decision.plan, placed.fleet[row.cluster], totals).message
            verdict = replace(verdict, message=f"{cause}; {verdict.message}")
        yield scored(replace(verdict, room=notes.get(row.cluster, "")))
    refused = decision.plan.choice.refused
    for name in sorted({*placed.fleet, *refused} - {row.cluster for row in rows}):
        why = left_out(decision.plan, placed.fleet[name], totals) if name in placed.fleet else refused[name]
        yield scored(Verdict(name, NOT_CHOSEN, *why))


def _without_revision(hub_state: HubState, placed: LivePlacement) -> Goal:
    """The scheduler can still say which clusters it would choose."""
    placement = placed.placement
    nothing = Revision(placement.key, -1, "", [], [], hub_state.keys)
    return Goal(placement, RolloutStatus(target_revision=-1), {-1: nothing}, placed.settings)


def _points(decision: Decision) -> dict[str, dict[str, int]]:
    request = decision.plan.request
    if request.policy.placement_type != "PickN":
        return {}
    pool, _ = filtered(request, decision.env.fleet.values())
    given = scores(request.policy, pool)
    return {c.name: {score.why: score.points.get(c.name, 0) for score in given} for c in pool if given}


def _failure(entry: Obj) -> str:
    """The conditions of a cluster carry the member's own reasons, and advice goes by the hub's."""
    worst = dig(entry, "failedPlacements", 0, "condition")
    if not worst or entry["state"] not in ("Failed", "Progressing"):
        return ""
    if dig(entry, "hook", "state") == "Failed":
        return "HookFailed"
    if worst.get("type") == "Available":
        return "NotAvailable"
    return "ApplyFailed" if worst.get("status") == "False" else "RollingOut"


def _verdict(entry: Obj) -> Verdict:
    unmet = (c.get("reason", "") for c in entry.get("conditions", ()) if c.get("status") != "True")
    return Verdict(
        entry["clusterName"],
        entry["state"],
        _failure(entry) or next(unmet, ""),
        entry.get("message", ""),
        revision=entry.get("observedResourceIndex"),
        stage=entry.get("stage"),
        findings=[dict(zip(("object", "reason", "detail"), found, strict=True)) for found in findings(entry)],
    )
