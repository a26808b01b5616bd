"""One placement as the hub's reconciler would see it now."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from pennant_cli.preview import charts
from pennant_cli.preview.archive import Archive, Contents
from pennant_cli.preview.hub_state import HubState
from pennant_cli.work_manifests import manifests_of
from pennant_common.api.resources import WORKS
from pennant_common.kube.objects import Identity, Obj, dig
from pennant_hub.preview import (
    BUILT_IN_SCALING,
    InvalidSelection,
    PlacementState,
    PlacementView,
    Revision,
    SelectionUnavailable,
    Tenancies,
    WorkSet,
    by_cluster,
    is_release,
    placement_view,
    revisions_needed,
    with_labels,
    work_view,
)
from pennant_hub.stored import Unreadable, owner_selector

_WORKS_A_PAGE = 50


@dataclass(frozen=True, kw_only=True)
class LivePlacement(PlacementState):
    archive: Archive
    delivered: dict[tuple[str, str], list[Obj]] = field(default_factory=dict)
    """The manifests in Works, by name and delivery hash, so that equal Works share them."""
    heads: dict[str, Obj] = field(default_factory=dict)
    """By cluster: the head Work, without its manifests."""
    closed: set[Identity] = field(default_factory=set)
    """Objects of its revisions that the caller cannot read."""

    @property
    def last_objects(self) -> list[Obj]:
        last = None if self.latest is None else self.revisions.get(self.latest)
        return [*last.objects, *last.overrides] if last else []

    @property
    def reported_revisions(self) -> dict[str, int]:
        """What each cluster was given, by the placement's status."""
        entries = dig(self.placement.status, "placementStatuses", default=())
        return {e["clusterName"]: int(index) for e in entries if (index := e.get("observedResourceIndex"))}

    def manifests_on(self, cluster: str) -> list[Obj]:
        """What the cluster's Works hold, with Secrets sealed."""
        head = self.works[cluster].live if cluster in self.works else None
        parts = [(head.key.name, head.hash), *head.further_parts.items()] if head else []
        return [obj for part in parts for obj in self.delivered.get(part, ())]


async def placement_of(hub_state: HubState, obj: Obj, *more_revisions: int | None) -> LivePlacement:
    placement = placement_view(obj)
    archive = await Archive.of(hub_state.client, placement.key, hub_state.hub_keys)
    latest = archive.history.latest.index if archive.history.latest else None
    tenancies = Tenancies.read(hub_state.namespaces.values())
    placed = LivePlacement(
        placement=placement,
        fleet=hub_state.fleet,
        hub_id=hub_state.hub_id,
        tenancies=tenancies,
        latest=latest,
        now=hub_state.now,
        reserving=hub_state.reserving,
        archive=archive,
    )
    if hub_state.sees_works:
        placed = replace(placed, works=await _read_works(hub_state, placed))
    held = (
        works.head.revision
        for works in placed.works.values()
        if works.head and works.head.revision is not None
    )
    wanted = {latest, placement.spec.strategy.revision, *revisions_needed(placement.rollout, held)}
    if not hub_state.sees_works:
        wanted.update(placed.reported_revisions.values())
    await _read_revisions(hub_state, placed, archive.history.whole.keys() & {*wanted, *more_revisions})
    await charts.render_all(hub_state, placed)
    if hub_state.hub_keys is None:
        _restamp(placed)
    return placed


async def _read_works(hub_state: HubState, placed: LivePlacement) -> dict[str, WorkSet]:
    views, selector = [], owner_selector(placed.placement.key)
    async for page in hub_state.client.pages(WORKS, labels=selector, page_size=_WORKS_A_PAGE):
        for work in page.items:
            views.append(view := work_view(work))
            if (view.key.name, view.hash) not in placed.delivered:
                placed.delivered[view.key.name, view.hash] = manifests_of(work)
            if view.cluster and view.part == 0:
                placed.heads[view.cluster] = work | {"spec": {**work.get("spec", {}), "workload": {}}}
    return by_cluster([view for view in views if view.cluster])


async def _read_revisions(hub_state: HubState, placed: LivePlacement, indexes: set[int]) -> None:
    stand_ins = None
    for index in sorted(indexes, reverse=True):
        try:
            contents = await placed.archive.contents(index)
        except Unreadable:
            continue  # pruned since the list, so no cluster needs it
        if contents.closed:
            stand_ins = stand_ins or await _stand_ins(hub_state, placed.placement, contents)
            # A release may be another version of the chart by now, which would say nothing of an old one.
            usable = {i: obj for i, obj in stand_ins.items() if index == placed.latest or not is_release(obj)}
            contents = contents.completed(usable)
        placed.closed.update(contents.closed)
        master, kinds = (
            placed.archive.history.whole[index],
            await hub_state.objects.kinds.registry_for(contents.objects),
        )
        placed.revisions[index] = Revision(
            placed.placement.key,
            index,
            master.hash,
            contents.objects,
            contents.overrides,
            hub_state.keys,
            kinds,
            master.scaling or BUILT_IN_SCALING,
        )


async def _stand_ins(hub_state: HubState, placement: PlacementView, last: Contents) -> dict[Identity, Obj]:
    """Without the hub's key, the live objects are the best guess at what is encrypted."""
    with suppress(InvalidSelection, SelectionUnavailable):
        readable = [obj for obj in last.everything if Identity.of(obj) not in last.closed]
        selection = await hub_state.objects.select(placement.key, placement.spec, readable)
        selection = await charts.resolve_where_possible(hub_state, placement.key, selection)
        return {Identity.of(obj): obj for obj in (*selection.objects, *selection.overrides)}
    return {}


def _restamp(placed: LivePlacement) -> None:
    """Hashes over Secrets are keyed. Under another key, every such Work would look out of date."""
    for name, works in placed.works.items():
        head = works.head
        if head and head.revision in placed.revisions and name in placed.fleet:
            stamp, revision = head.stamp, placed.revisions[head.revision]
            if not (stamp.key or any(map(is_release, revision.objects))):
                continue
            settings = (
                placed.settings._replace(divides=bool(stamp.totals)) if revision.totals else placed.settings
            )
            settings = settings._replace(work_fields=stamp.fields.encode()) if stamp.fields else settings
            fingerprint = revision.fingerprint(with_labels(placed.fleet[name], stamp.labels), settings)
            head.stamp = head.stamp._replace(content=fingerprint.hash)
