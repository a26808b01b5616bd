"""Charts in previews: what the hub has stored of them, and Helm on this machine for the rest."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pennant_cli import programs
from pennant_cli.errors import CliError
from pennant_cli.preview.hub_state import HubState
from pennant_cli.preview.live import NO_EDITS, Edits
from pennant_common.api.names import cluster_labels
from pennant_common.kube.errors import Forbidden
from pennant_common.kube.objects import Identity, Key, Obj, dig
from pennant_common.kube.resources import Resource
from pennant_hub.preview import (
    ChartError,
    ChartStore,
    Helm,
    HelmError,
    Library,
    PlacementState,
    RenderError,
    Selection,
    forecast,
    is_release,
    resolved,
    values_files,
)
from pennant_hub.stored import ClusterView


def local_helm() -> Helm:
    """A known version comes first, because a launcher script on `PATH` cannot run in isolation."""

    def find() -> Path:
        try:
            return programs.find("helm")
        except CliError as error:
            raise HelmError(str(error)) from None

    return Helm(find)


async def resolve(
    hub_state: HubState, placement: Key, selection: Selection, edits: Edits = NO_EDITS
) -> Selection:
    """Raises ChartError."""
    objects = [await _resolved(hub_state, placement, obj, edits) for obj in selection.objects]
    return replace(selection, objects=objects)


async def resolve_where_possible(hub_state: HubState, placement: Key, selection: Selection) -> Selection:
    """Leaves out a release whose chart or values are out of the caller's reach."""
    objects = []
    for obj in selection.objects:
        with suppress(ChartError):
            objects.append(await _resolved(hub_state, placement, obj, NO_EDITS))
    return replace(selection, objects=objects)


async def render_all(hub_state: HubState, state: PlacementState, *more_clusters: str) -> None:
    """Gives the revisions every rendering that a rollout, or one of these clusters, would ask for."""
    revisions = [revision for revision in state.revisions.values() if revision.charts.releases]
    while revisions:
        library = _library(hub_state, state.placement.key)
        for revision in revisions:
            await library.complete(revision)
        _ask(hub_state, state, more_clusters)
        wanted = {key: each for revision in revisions for key, each in revision.charts.wanted.items()}
        if not wanted:
            return
        for request in wanted.values():
            try:
                await library.render(request)
            except HelmError as error:
                library.fail(request, str(error))


def _ask(hub_state: HubState, state: PlacementState, more_clusters: tuple[str, ...]) -> None:
    if state.placement.invalid or (goal := state.goal()) is None:
        return
    names = set(more_clusters)
    if hub_state.sees_works:
        with suppress(RenderError):
            forecast(goal, state.env, state.works)
    else:
        entries = dig(state.placement.status, "placementStatuses", default=())
        names |= {entry["clusterName"] for entry in entries} | {*(goal.spec.policy.cluster_names or ())}
    for name in names or ([] if hub_state.sees_works else [""]):
        cluster = state.fleet.get(name) or ClusterView(name, labels=cluster_labels(name, {}), ready=True)
        for revision in [goal.target] if hub_state.sees_works else state.revisions.values():
            revision.fingerprint(cluster, goal.settings)


def _library(hub_state: HubState, placement: Key) -> Library:
    """Without the hub's key nothing that it has stored can be read, and so counts as absent."""
    if placement not in hub_state.charts:
        store = ChartStore(hub_state.client, placement, hub_state.keys, writes=False)
        hub_state.charts[placement] = Library(store, local_helm())
    return hub_state.charts[placement]


async def _resolved(hub_state: HubState, placement: Key, obj: Obj, edits: Edits) -> Obj:
    if not is_release(obj) or "resolved" in obj or "spec" not in obj:
        return obj

    async def read(kind: Resource, key: Key) -> Obj | None:
        if (identity := Identity.at(kind, key)) in edits.objects:
            return edits.objects[identity]
        try:
            return await hub_state.client.find(kind, key.name, key.namespace)
        except Forbidden:
            raise ChartError(
                f"{Identity.of(obj)} cannot be previewed, since you may not read {identity}"
            ) from None

    library = _library(hub_state, placement)
    chart = await library.pinned(obj) or await library.fetch(obj, read)
    return resolved(obj, chart, await values_files(obj, read))
