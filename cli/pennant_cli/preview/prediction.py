"""What a change does to one placement's clusters, as plain data. Pure."""

from dataclasses import dataclass, field, replace

from pennant_cli.membership.placed_objects import DELETED, in_work
from pennant_cli.preview.changes import Change, changes_between
from pennant_cli.preview.placement_state import LivePlacement
from pennant_common.api.work import DIRECTIVES
from pennant_common.kube.objects import Identity, Key, Obj, dig
from pennant_common.protocol import sealing
from pennant_common.protocol.commands import addressed
from pennant_common.protocol.reasons import some
from pennant_hub.preview import (
    Forecast,
    RenderError,
    Step,
    content_of,
    rows_of,
    shortages_after,
    unscheduled,
    with_labels,
)


@dataclass(frozen=True)
class Group:
    """Clusters that change alike."""

    clusters: list[str]
    changes: list[Change]


@dataclass(frozen=True)
class Prediction:
    placement: str
    action: str = "change"
    """create, change or delete."""
    revision: int | None = None
    """The one that the change makes, if it makes one."""
    gained: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    """Those with deletions first."""
    waiting: dict[str, str] = field(default_factory=dict)
    """The clusters that the rollout would not get to, and why."""
    problems: list[str] = field(default_factory=list)
    """What would stall the placement."""
    notes: list[str] = field(default_factory=list)


def predict(before: LivePlacement, after: LivePlacement, future: Forecast, *, whole: bool) -> Prediction:
    works = future.end.works
    old, new = ({name: content_of(side, name) for name in after.fleet} for side in (before.works, works))
    changing = [name for name in sorted(old) if old[name] != new[name]]
    diffs: dict[object, list[Change]] = {}
    for name in changing:
        if (old[name], new[name]) not in diffs:
            diffs[old[name], new[name]] = manifest_changes(
                _held(before, name), _given(after, future, name), whole
            )
    rows = rows_of(future.end, {})
    shortfall = unscheduled(future.end)
    return Prediction(
        str(after.placement.key),
        gained=[name for name in changing if old[name] is None],
        lost=[name for name in changing if new[name] is None],
        steps=future.steps,
        groups=grouped({name: _with_fates(diffs[old[name], new[name]], before, name) for name in changing}),
        waiting={
            name: addressed(why.message, after.placement.key)
            for name, why in sorted(future.end.plan.step.waits.items())
        }
        | {
            name: "it is not Ready or is suspended, and follows later"
            for name in changing
            if _is_deaf(after, name)
        },
        problems=sorted({row.render_error for row in rows if row.render_error})
        + ([invalid.why.message] if (invalid := future.end.plan.restricted.invalid) else []),
        notes=([shortfall.message] if shortfall else [])
        + shortages_after(future.end, before.works)
        + _moves_to_come(future),
    )


def _moves_to_come(future: Forecast) -> list[str]:
    """What a rebalance or a failover does later, or is kept from doing."""
    plan, clusters = future.end.plan, dict[str, list[str]]()
    stays = {name: why for name, why in plan.schedule.blocked.items() if why.reason != "CannotMove"}
    for name, why in {**plan.rebalance.notes, **stays}.items():
        clusters.setdefault(why.message, []).append(name)
    return sorted(f"{some(names)}: {message}" for message, names in clusters.items())


def predict_deletion(placed: LivePlacement) -> Prediction:
    holding = sorted(name for name in placed.fleet if content_of(placed.works, name))
    deletion = Prediction(str(placed.placement.key), "delete", lost=holding)
    if placed.placement.spec.strategy.delete_strategy.propagation_policy == "Abandon":
        return replace(deletion, notes=["its objects stay on the members, since the policy is Abandon"])
    diffs = {
        name: _with_fates(changes_between(placed.manifests_on(name), []), placed, name) for name in holding
    }
    return replace(deletion, steps=[Step(withdraw=holding)] if holding else [], groups=grouped(diffs))


def manifest_changes(held: list[Obj], given: list[Obj], whole: bool) -> list[Change]:
    """Directives never reach the member, but a new executor changes what an object may do there."""
    sides = ([{k: v for k, v in obj.items() if k != DIRECTIVES} for obj in side] for side in (held, given))
    changes = {change.object: change for change in changes_between(*sides, whole=whole)}
    old, new = ({str(Identity.of(o)): dig(o, DIRECTIVES, "executor") for o in side} for side in (held, given))
    for title, executor in new.items():
        if executor != old.get(title):
            who = f"the ServiceAccount {Key(**executor)}" if executor else "the agent itself"
            changes[title] = replace(changes.get(title, Change("change", title)), note=f"applied by {who}")
    return list(changes.values())


def _is_deaf(placed: LivePlacement, cluster: str) -> bool:
    return not placed.fleet[cluster].ready or placed.fleet[cluster].suspended


def _held(placed: LivePlacement, cluster: str) -> list[Obj]:
    """What its Works hold. Only the member can open a Secret there, so that comes from the revision."""
    manifests = placed.manifests_on(cluster)
    head, secrets = placed.works[cluster].live if manifests else None, {}
    if head and head.revision in placed.revisions and any(map(sealing.is_secret, manifests)):
        try:
            rendered = placed.revisions[head.revision].manifests(
                with_labels(placed.fleet[cluster], head.stamp.labels), placed.settings
            )
        except RenderError:
            rendered = []
        secrets = {Identity.of(obj): obj for obj in rendered if sealing.is_secret(obj)}
    return [secrets.get(Identity.of(obj), obj) for obj in manifests]


def _given(placed: LivePlacement, future: Forecast, cluster: str) -> list[Obj]:
    copy = future.end.plan.inputs.observed.get(cluster)
    if copy is None:
        return []
    given = copy.assignment
    view = with_labels(placed.fleet[cluster], given.labels)
    return placed.revisions[given.revision].manifests(view, given.settings, given.replicas)


def _with_fates(changes: list[Change], placed: LivePlacement, cluster: str) -> list[Change]:
    """A member does not delete everything that leaves a Work."""
    manifests = placed.manifests_on(cluster)
    watched = {str(Identity.of(obj)) for obj in manifests if dig(obj, DIRECTIVES, "readOnly")}
    if not watched and all(change.action != "remove" for change in changes):
        return changes
    work = {"spec": {"workload": {"manifests": manifests}}}
    holdings = {str(held.facts.identity): held for held in in_work(work, placed.heads[cluster])}

    def with_fate(change: Change) -> Change:
        if change.action != "remove" and change.object not in watched:
            return change
        held = holdings[change.object]
        stays = held.stays and change.action == "remove"
        return change if held.fate == DELETED else replace(change, note=held.fate, stays=stays)

    return list(map(with_fate, changes))


def grouped(diffs: dict[str, list[Change]]) -> list[Group]:
    groups: dict[str, Group] = {}
    for name, changes in diffs.items():
        groups.setdefault(repr(changes), Group([], changes)).clusters.append(name)
    return sorted(groups.values(), key=lambda group: all(c.action != "remove" for c in group.changes))
