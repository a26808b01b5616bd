"""`pennant plan`: what applying and deleting some objects on the hub would do to the fleet."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import ValidationError

from pennant_cli.connections import connected
from pennant_cli.errors import CliError
from pennant_cli.files.document import Document
from pennant_cli.lint.reach import intercepts_on_hub, never_placed
from pennant_cli.operations.placements import kind_of, readable_placements
from pennant_cli.preview import charts, restrictions, team
from pennant_cli.preview.affected import may_concern
from pennant_cli.preview.changes import Change, changes_between
from pennant_cli.preview.handovers import with_handovers
from pennant_cli.preview.hub_state import HubState, read_what_is_allowed
from pennant_cli.preview.overridden import Results
from pennant_cli.preview.placement_state import LivePlacement, placement_of
from pennant_cli.preview.prediction import Prediction, predict, predict_deletion
from pennant_cli.preview.proposal import Proposal, propose
from pennant_cli.target import Target
from pennant_common.api import resources
from pennant_common.api.base import describe_invalid
from pennant_common.api.names import ALLOWED_CLUSTERS, GROUP, REQUIRE_APPROVAL, SERVICE_ACCOUNT
from pennant_common.api.placement_status import PendingApproval
from pennant_common.kinds.registry import Registry
from pennant_common.kube.objects import (
    Identity,
    Key,
    Obj,
    annotations_of,
    is_terminating,
    key_of,
    namespace_of,
)
from pennant_common.kube.resources import CRDS, NAMESPACES, Resource
from pennant_common.protocol.commands import argument
from pennant_common.protocol.reasons import some
from pennant_hub.preview import (
    BUILT_IN_SCALING,
    ChartError,
    Goal,
    InvalidSelection,
    RenderError,
    Revision,
    Selection,
    Step,
    Tenancies,
    TooLarge,
    as_written,
    check_limits,
    content_of,
    forecast,
    may_rescale,
    nothing_selected,
    objects_hold,
    placement_view,
    scaling_to_keep,
    selectors_in_force,
    strip,
    with_defaults_noted,
)
from pennant_hub.stored import view_of

_NOT_PREVIEWED = (resources.WORKS, resources.MANIFEST_WORKS, resources.LEGACY_PLACEMENTS)
_LIMITS = (ALLOWED_CLUSTERS, REQUIRE_APPROVAL, SERVICE_ACCOUNT)
_NO_WORKS = (
    "you may not list Works, so the clusters come from each placement's status, and neither the order nor "
    "what a member keeps is shown"
)
_OWN_ONLY = "you may not list all placements, so a ClusterResourcePlacement may carry these objects too"


@dataclass(frozen=True)
class Plan:
    hub: list[Change]
    """What changes on the hub itself."""
    placements: list[Prediction]
    notes: list[str]
    reaches_members: bool
    """Whether a placement is affected, or something that is not previewed changes."""


async def plan(
    at: Target, applying: Sequence[Document], deleting: Sequence[Document], namespace: str | None, whole: bool
) -> Plan:
    async with connected(at, "hub") as hub:
        namespace = namespace or hub.credentials.namespace
        homes = {namespace_of(document.value) or namespace for document in (*applying, *deleting)}
        placements, sees_all = await readable_placements(hub, homes)
        existing = {key_of(obj): obj for obj in placements}
        hub_state = await read_what_is_allowed(hub, homes)
        proposal = await propose(hub_state, applying, deleting, namespace)
        planner = _Planner(hub_state, proposal, whole)
        proposed = planner.proposed(resources.CLUSTER_PLACEMENTS) | planner.proposed(resources.PLACEMENTS)
        predictions = [
            await planner.predict(key, existing.get(key), proposed.get(key, existing.get(key)))
            for key in sorted(existing | proposed)
        ]
        found = await with_handovers(hub, [prediction for prediction in predictions if prediction])
    found.sort(key=lambda p: all(c.action != "remove" for group in p.groups for c in group.changes))
    notes = [
        *planner.notes(),
        *([] if hub_state.sees_works else [_NO_WORKS]),
        *([] if sees_all else [_OWN_ONLY]),
    ]
    return Plan(planner.on_the_hub, found, notes, bool(found or planner.not_previewed))


class _Planner:
    def __init__(self, hub_state: HubState, proposal: Proposal, whole: bool) -> None:
        self._hub_state, self._proposal, self._whole = hub_state, proposal, whole
        self._edits, self._results = proposal.edits, Results(hub_state)
        before, after = (
            {i: o and _essence(o) for i, o in s.items()} for s in (proposal.before, proposal.after)
        )
        self._changed = {i for i in after if before[i] != after[i] or i in proposal.unread}
        self.on_the_hub = changes_between(filter(None, before.values()), filter(None, after.values()))
        edited = self.proposed(NAMESPACES)
        self._namespaces = [*hub_state.namespaces.values(), *filter(None, edited.values())]
        self._tenancies = Tenancies.read(self._namespaces)
        self._fleet = dict(hub_state.fleet)
        for (_, name), cluster in self.proposed(resources.MEMBER_CLUSTERS).items():
            if cluster is None and name in self._fleet:
                raise CliError(
                    f"to see what taking {name} out would do, run `pennant leave {name} --dry-run`"
                )
            try:
                self._fleet |= {name: view_of(cluster)} if cluster else {}
            except ValidationError as error:
                raise CliError(f"MemberCluster {name}: {describe_invalid(error)}") from None

    def proposed(self, kind: Resource) -> dict[Key, Obj | None]:
        after = self._proposal.after
        return {Key(*i[2:]): after[i] for i in self._changed if (i.group, i.kind) == (kind.group, kind.kind)}

    async def predict(self, key: Key, old: Obj | None, new: Obj | None) -> Prediction | None:
        """None if the change leaves this placement alone."""
        if old and is_terminating(old):
            return None
        if new is None or self._edits.deletes_namespace(key.namespace):
            return await self._deletion(old, held=new is not None) if old else None
        view = placement_view(new)
        is_edited = old is None or placement_view(old).spec != view.spec
        reaching = self._changed - {Identity(GROUP, kind_of(key).kind, *key)}
        is_reached = is_edited or may_concern(view, reaching, self._namespaces)
        if not is_reached and self._fleet == self._hub_state.fleet:
            return None
        before = await placement_of(self._hub_state, old or new, view.spec.strategy.revision)
        after = replace(before, placement=view, fleet=self._fleet, tenancies=self._tenancies)
        await charts.render_all(self._hub_state, after)
        if not is_reached and self._end_alike(before, after):
            return None
        action = "change" if old else "create"
        was = await self._selection(before, edited=False) if old else None
        selection = await self._selection(after, edited=True)
        if isinstance(selection, str):
            is_news = is_edited or selection != was
            return replace(self._stall(before, after, selection), action=action) if is_news else None
        if not is_edited and selection == was and self._end_alike(before, after):
            return None
        kinds = await self._hub_state.objects.kinds.registry_for(selection.objects)
        await self._results.prepare(selection)
        try:
            return replace(await self._roll_out(before, after, selection, kinds), action=action)
        except (RenderError, TooLarge) as error:
            return replace(self._stall(before, after, str(error)), action=action)

    def _end_alike(self, before: LivePlacement, after: LivePlacement) -> bool:
        if self._hub_state.sees_works:
            return _end_of(before) == _end_of(after)
        home = after.placement.key.namespace
        return before.fleet == after.fleet and before.tenancies.of(home) == after.tenancies.of(home)

    def _prediction(self, before: LivePlacement, after: LivePlacement, goal: Goal) -> Prediction:
        if self._hub_state.sees_works:
            found = predict(before, after, forecast(goal, after.env, after.works), whole=self._whole)
        else:
            found = team.predict(before, after, goal)
            found = replace(found, notes=[*found.notes, *restrictions.notes(after, goal, found)])
        changing = {name for group in found.groups for name in group.clusters} - {*found.lost}
        return replace(
            found, problems=[*found.problems, *self._results.problems(after, goal, sorted(changing))]
        )

    def _stall(self, before: LivePlacement, after: LivePlacement, problem: str) -> Prediction:
        """A pinned revision rolls out whatever is wrong with the hub's objects."""
        placement = after.placement
        if placement.spec.strategy.revision is not None and not placement.invalid:
            with suppress(RenderError):
                if goal := after.goal():
                    found = self._prediction(before, after, goal)
                    return replace(found, notes=[f"without its pin it would stall: {problem}", *found.notes])
        return Prediction(str(placement.key), problems=[problem])

    async def _selection(self, placed: LivePlacement, *, edited: bool) -> Selection | str:
        """Or what is wrong with the placement."""
        placement, edits = placed.placement, (self._edits,) if edited else ()
        if placement.invalid:
            return placement.invalid
        try:
            selection = await self._hub_state.objects.select(
                placement.key, placement.spec, placed.last_objects, *edits
            )
            return await charts.resolve(self._hub_state, placement.key, selection, *edits)
        except (InvalidSelection, ChartError) as error:
            return str(error)

    async def _roll_out(
        self, before: LivePlacement, after: LivePlacement, selection: Selection, kinds: Registry
    ) -> Prediction:
        key, pinned = after.placement.key, after.placement.spec.strategy.revision
        notes = [f"it waits for {some(selection.missing)} on the hub"] if selection.missing else []
        if not selection.objects and before.latest is None:
            return Prediction(str(key), notes=[nothing_selected(selection.missing).why.message])
        after = self._with_revision(after, selection, kinds)
        await charts.render_all(self._hub_state, after)
        if (goal := after.goal()) is None:
            return Prediction(str(key), problems=[after.archive.absence(pinned or 0)])
        if invalid := after.tenancies.problem_in(goal.target.namespaces):
            return Prediction(str(key), problems=[invalid])
        found = self._prediction(before, after, goal)
        for whole in goal.target.undivided[:5] if goal.settings.divides else ():
            notes.append(f"{whole.identity} runs in full on every cluster: {whole.why}")
        is_new = after.latest != before.latest
        if is_new and pinned is not None:
            notes.append(f"it is pinned to revision {pinned}, so revision {after.latest} does not roll out")
        if (
            is_new
            and (found.steps or found.groups)
            and pinned is None
            and (hold := self._hold(before, after, selection))
        ):
            wait = f"`pennant approve {argument(after.placement.key)}`: {hold.message}"
            found = replace(found, steps=[Step(wait=wait), *found.steps])
        return replace(found, revision=after.latest if is_new else None, notes=[*notes, *found.notes])

    def _with_revision(self, placed: LivePlacement, selection: Selection, kinds: Registry) -> LivePlacement:
        """With a new revision, if the hub would make one."""
        check_limits([*selection.objects, *selection.overrides])
        known = [
            placed.placement.rollout.latest_revision,
            *(w.head and w.head.revision for w in placed.works.values()),
        ]
        index = max([-1, *placed.archive.history.masters, *(n for n in known if isinstance(n, int))]) + 1
        key, keys, latest = placed.placement.key, self._hub_state.keys, placed.archive.history.latest
        kept = scaling_to_keep(placed.placement, latest, placed.last_objects, selection.objects, kinds)
        revision = Revision(key, index, "", selection.objects, selection.overrides, keys, kinds, kept)
        rescales = (
            latest
            and may_rescale(placed.placement, latest)
            and revision.scaling != (latest.scaling or BUILT_IN_SCALING)
        )
        if not rescales and [*selection.objects, *selection.overrides] == placed.last_objects:
            return placed
        return replace(placed, latest=index, revisions=placed.revisions | {index: revision})

    def _hold(
        self, before: LivePlacement, after: LivePlacement, selection: Selection
    ) -> PendingApproval | None:
        is_delivered = before.reported_revisions or any(
            content_of(before.works, name) for name in before.works
        )
        if before.latest is None or not is_delivered:
            return None
        lost = {*map(Identity.of, before.last_objects)} - {
            *map(Identity.of, [*selection.objects, *selection.overrides])
        }
        homes = {each.name if each.kind == NAMESPACES.kind else each.namespace for each in lost}
        hold = objects_hold(
            after.placement,
            selection,
            in_force=selectors_in_force(before.placement),
            latest=before.latest,
            lost=lost,
            lost_sources=[
                f"the namespace {name}" for name in sorted(homes) if self._edits.deletes_namespace(name)
            ],
        )
        return hold.approval if hold and lost else None

    async def _deletion(self, placement: Obj, *, held: bool) -> Prediction:
        placed = await placement_of(self._hub_state, placement)
        found = predict_deletion(placed) if self._hub_state.sees_works else team.predict_deletion(placed)
        hold = (
            [Step(wait=f"`pennant approve {argument(key_of(placement))}`: its hub namespace is deleted")]
            if held and found.steps
            else []
        )
        waits = restrictions.deletion_steps(placed, found) if found.groups else []
        return replace(found, steps=[*hold, *waits, *found.steps])

    @property
    def not_previewed(self) -> list[str]:
        swept = [
            f"the instances that go with the CRD {k}" for k, crd in self.proposed(CRDS).items() if not crd
        ]
        return [f"{kind.kind} {key}" for kind in _NOT_PREVIEWED for key in self.proposed(kind)] + swept

    def notes(self) -> list[str]:
        proposal, unread = self._proposal, self._hub_state.objects.unread
        notes = {
            "not previewed beyond the hub: {}": self.not_previewed,
            "the hub did not try {}, so its defaults and validation are missing": proposal.unchecked,
            "you may not read {}, so it counts as changed": proposal.unread,
            "you may not list {} objects, so they are taken to be as in the last revision": unread,
        }
        alike: dict[str, list[str]] = {}
        for identity, obj in proposal.after.items():
            if obj and (
                warning := intercepts_on_hub(obj) or never_placed(obj, self._hub_state.objects.rules)
            ):
                alike.setdefault(warning, []).append(str(identity))
        return [
            *(f"{some(titles)}: {warning}" for warning, titles in alike.items()),
            *(text.format(some(map(str, found))) for text, found in notes.items() if found),
        ]


def _essence(obj: Obj) -> Obj:
    """A Namespace's limits do not travel to members, but decide what does."""
    stripped = as_written(with_defaults_noted(strip(obj), obj))
    limits = {k: v for k, v in annotations_of(obj).items() if k in _LIMITS}
    if not limits or obj["kind"] != NAMESPACES.kind:
        return stripped
    return stripped | {"metadata": stripped["metadata"] | {"annotations": annotations_of(stripped) | limits}}


def _end_of(placed: LivePlacement) -> object:
    """Where the placement would end up, to tell a change of the fleet that matters to it."""
    if (goal := placed.goal()) is None:
        return None
    end = forecast(goal, placed.env, placed.works).end
    errors = {slot.name: slot.target.content.error for slot in end.plan.slots}
    contents = {name: content_of(end.works, name) for name in end.heads}
    return contents, errors, placed.tenancies.problem_in(goal.target.namespaces)
