"""What a revision's charts add to its content on each cluster. Pure."""

import re
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from pennant_common.api.names import KEEP
from pennant_common.api.work import DIRECTIVES
from pennant_common.kinds.builtin import CRD, built_in, is_built_in
from pennant_common.kube.objects import Identity, Key, Obj, annotations_of, dig, namespace_of
from pennant_common.protocol.ordering import from_helm
from pennant_common.protocol.sealing import is_secret
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.revisions.charts.expiry import Expiry
from pennant_hub.placement.revisions.charts.release import (
    RENDERING,
    RESOLVED,
    ChartError,
    Release,
    Rendering,
    Request,
)
from pennant_hub.placement.revisions.rendering.envelopes import is_release, readable_contents
from pennant_hub.placement.revisions.rendering.model import RenderError
from pennant_hub.placement.revisions.rendering.render import Content
from pennant_hub.placement.revisions.snapshots.encryption import Keyring

Renderings = Mapping[tuple[str, str], Rendering | str]
"""By the key of their request. A text says why there is none."""

_Scopes = Mapping[tuple[str, str], bool | None]
"""Whether a custom kind is namespaced. None if the cluster does not serve it, and then its name decides."""


class ChartContent(NamedTuple):
    content: Content
    generated: Mapping[Identity, tuple[Obj, list[Obj]]] = {}
    """Each object as Helm gave it, and its generated fields."""
    created: frozenset[Identity] = frozenset()
    """The Namespaces that only have to exist."""

    def directives_for(self, manifest: Obj) -> Obj:
        """A field that an override has changed or moved is not generated any more."""
        if not (self.generated or self.created):
            return {}
        identity = Identity.of(manifest)
        if identity in self.created:
            return {"createOnly": True} if manifest["metadata"].keys() == {"name"} else {}
        original, fields = self.generated.get(identity) or ({}, [])
        kept = [each for each in fields if dig(manifest, *each["path"]) == dig(original, *each["path"])]
        if is_secret(manifest):  # it travels with all of its values under data
            kept = [
                e | {"path": ["data", *e["path"][1:]]} if e["path"][0] == "stringData" else e for e in kept
            ]
        return {"generated": kept} if kept else {}


class Charts:
    def __init__(self, placement: Key, objects: list[Obj], overrides: list[Obj], keys: Keyring) -> None:
        self.releases = [Release(obj, keys) for obj in objects if is_release(obj) and RESOLVED in obj]
        self.label_keys = frozenset(key for release in self.releases for key in release.label_keys)
        self.renderings: Renderings = {}
        self.wanted: dict[tuple[str, str], Request] = {}
        """The renderings that were asked for and are missing."""
        self.expiry: tuple[Expiry, str] | None = None
        """Of the generated certificate that must be renewed first, with its release."""
        self._placement, self._overrides = placement, overrides
        self._others = [obj for obj in objects if not is_release(obj)]
        self._contents: dict[Hashable, ChartContent | str] = {}
        self._custom: dict[Rendering, list[tuple[str, str, str]]] = {}

    def use(self, renderings: Renderings) -> None:
        self.renderings, self.wanted = renderings, {}
        names = {release.digest: str(release) for release in self.releases}
        made = (
            (each, names[owner]) for (owner, _), each in renderings.items() if isinstance(each, Rendering)
        )
        self.expiry = min(((each.expiry, name) for each, name in made if each.expiry), default=None)
        gone = self._custom.keys() - set(renderings.values())
        if gone:
            self._contents, self._custom = {}, {}

    @property
    def references(self) -> list[str]:
        """What must stay stored for as long as the revision does."""
        return sorted({key for release in self.releases for key in (release.source, release.digest)})

    def manifests(self) -> Iterator[Obj]:
        """Those of all renderings, so an object may come more than once. Each is whole."""
        for release in self.releases:
            for (owner, _), rendering in sorted(self.renderings.items(), key=lambda entry: entry[0]):
                if owner == release.digest and isinstance(rendering, Rendering):
                    yield from readable_contents(_envelope(release, _placed(release, rendering, {})))

    def are_rendered_for(self, cluster: ClusterView) -> bool:
        try:
            return all(release.request_for(cluster).key in self.renderings for release in self.releases)
        except ChartError:
            return False

    def content_for(self, cluster: ClusterView) -> ChartContent:
        """Raises ChartError."""
        requests = [release.request_for(cluster) for release in self.releases]
        self.wanted |= {each.key: each for each in requests if each.key not in self.renderings}
        found = [self._rendering(request) for request in requests]
        scopes = {
            kind[::2]: _is_namespaced(kind, cluster) for each in found for kind in self._custom_kinds(each)
        }
        variant = (*found, *scopes.values())
        if variant not in self._contents:
            self._contents[variant] = self._combined(found, scopes)
        if isinstance(content := self._contents[variant], str):
            raise ChartError(content)
        return content

    def without_scope(self, manifest: Obj) -> Obj:
        """The same before and after the cluster has reported whether a custom kind is namespaced."""
        identity = Identity.of(manifest)
        if is_built_in(identity.group) or all(identity.namespace != each.namespace for each in self.releases):
            return manifest
        return manifest | {"metadata": {k: v for k, v in manifest["metadata"].items() if k != "namespace"}}

    def _rendering(self, request: Request) -> Rendering:
        found = self.renderings.get(request.key)
        if found is None:
            raise ChartError(f"{request.release} is being rendered", RENDERING)
        if isinstance(found, str):
            raise ChartError(f"{request.release} cannot be rendered: {found}")
        return found

    def _custom_kinds(self, rendering: Rendering) -> list[tuple[str, str, str]]:
        if rendering not in self._custom:
            kinds = {(*obj["apiVersion"].rpartition("/")[::2], obj["kind"]) for obj in rendering.objects}
            self._custom[rendering] = sorted(kind for kind in kinds if not is_built_in(kind[0]))
        return self._custom[rendering]

    def _combined(self, renderings: list[Rendering], scopes: _Scopes) -> ChartContent | str:
        """Or why the objects cannot be placed."""
        others = [each for obj in self._others for each in readable_contents(obj) or [obj]]
        scopes = {**scopes, **_defined([*others, *(obj for each in renderings for obj in each.objects)])}
        placed = [_placed(*pair, scopes) for pair in zip(self.releases, renderings, strict=True)]
        present = {Identity.of(obj) for obj in (*others, *(o for each in placed for o in each.values()))}
        generated, created = {}, set[Identity]()
        for release, rendering, objects in zip(self.releases, renderings, placed, strict=True):
            for position, fields in rendering.generated.items():
                if obj := objects.get(int(position)):
                    generated[Identity.of(obj)] = obj, fields
            home: Obj = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": release.namespace}}
            if not release.identity.namespace and Identity.of(home) not in present | created:
                objects[-1] = home
                created.add(Identity.of(home))
        envelopes = [_envelope(*pair) for pair in zip(self.releases, placed, strict=True)]
        try:
            content = Content(self._placement, [*self._others, *envelopes], self._overrides)
        except RenderError as error:
            advice = (
                "put it in a ClusterResourceEnvelope",
                "use a ClusterChartRelease, or turn it off in the values",
            )
            return str(error).replace(*advice).replace("a ResourceEnvelope", "a ChartRelease")
        return ChartContent(content, generated, frozenset(created))


def chart_directives_in(manifests: list[Obj]) -> tuple[str, ...]:
    """An agent that lacks one must refuse the whole revision, or it would leave out some objects."""
    used = {name for manifest in manifests for name in manifest.get(DIRECTIVES, ())}
    return tuple(name for name in ("createOnly", "generated") if name in used)


def _placed(release: Release, rendering: Rendering, scopes: _Scopes) -> dict[int, Obj]:
    """By position. Of two objects with one name the later counts, as when a template repeats a CRD."""
    found: dict[Identity, tuple[int, Obj]] = {}
    for position, given in enumerate(rendering.objects):
        if (obj := from_helm(given)) is None:
            continue
        identity = Identity.of(obj)
        metadata = dict(obj["metadata"]) if isinstance(obj.get("metadata"), dict) else {}
        is_namespaced = scopes.get(identity.group_kind, not built_in(identity.group_kind).cluster_scoped)
        if is_namespaced is False:
            metadata.pop("namespace", None)
        elif not namespace_of(obj) and (is_namespaced or not re.match("Cluster[A-Z]", identity.kind)):
            metadata["namespace"] = release.namespace
        if dig(obj, "metadata", "annotations", "helm.sh/resource-policy") == "keep":
            metadata["annotations"] = {KEEP: "true", **annotations_of(obj)}
        # An envelope would unpack a compressed body, in the hub's own memory.
        obj = {field: value for field, value in obj.items() if field != DIRECTIVES} | {"metadata": metadata}
        if (earlier := found.get(Identity.of(obj))) and identity.group_kind != CRD and earlier[1] != obj:
            identity = Identity.of(obj)._replace(group=str(position))  # both stay, and are refused by name
        else:
            identity = Identity.of(obj)
        found[identity] = position, obj
    return dict(found.values())


def _envelope(release: Release, objects: dict[int, Obj]) -> Obj:
    data: dict[str, Obj] = {}
    for position, obj in objects.items():
        key = str(Identity.of(obj))
        data[f"{key} ({position})" if key in data else key] = obj
    return {field: release.obj[field] for field in ("apiVersion", "kind", "metadata")} | {"data": data}


def _defined(manifests: list[Obj]) -> _Scopes:
    specs = [obj.get("spec") for obj in manifests if Identity.of(obj).group_kind == CRD]
    return {(str(dig(s, "group")), str(dig(s, "names", "kind"))): dig(s, "scope") != "Cluster" for s in specs}


def _is_namespaced(kind: tuple[str, str, str], cluster: ClusterView) -> bool | None:
    return kind[::2] not in cluster.cluster_scoped if kind in cluster.kinds or not cluster.kinds else None
