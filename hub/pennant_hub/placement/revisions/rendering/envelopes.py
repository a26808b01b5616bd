"""Opens envelopes, and keeps the contents of a namespaced one inside its namespace."""

import re
from contextlib import suppress
from typing import Any

from pennant_common.api.names import API_VERSION, GROUP, VERSION
from pennant_common.api.resources import CHART_RELEASES, CLUSTER_CHART_RELEASES, CLUSTER_ENVELOPES, ENVELOPES
from pennant_common.api.work import DIRECTIVES
from pennant_common.kinds.builtin import built_in
from pennant_common.kube.objects import Identity, Obj, dig, namespace_of
from pennant_hub.placement.revisions.rendering.compression import decompressed, is_compressed
from pennant_hub.placement.revisions.rendering.model import RenderError

_RELEASES = (CHART_RELEASES.kind, CLUSTER_CHART_RELEASES.kind)
# A release is an envelope whose contents Helm gives for each cluster. Until then it is empty.
_KINDS = (ENVELOPES.kind, CLUSTER_ENVELOPES.kind, *_RELEASES)
_METADATA = ("name", "namespace", "labels", "annotations")
_REQUIRED = {
    ("apiVersion",): re.compile(r"([a-z0-9][-a-z0-9.]{0,252}/)?[a-z][-a-z0-9]{0,62}"),
    ("kind",): re.compile(r"[A-Za-z][-A-Za-z0-9]{0,62}"),
    ("metadata", "name"): re.compile(r"(?!\.\.?$)[^/%]{1,253}"),
}
_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")


def is_envelope(obj: Obj) -> bool:
    return obj["apiVersion"] == API_VERSION and obj["kind"] in _KINDS


def is_release(obj: Obj) -> bool:
    return obj["apiVersion"] == API_VERSION and obj["kind"] in _RELEASES


def selector_update(group: object, kind: object) -> dict[str, str]:
    """What must change in a selector that still names an envelope by KubeFleet's API group."""
    is_theirs = group == "placement.kubernetes-fleet.io" and kind in _KINDS
    return {"group": GROUP, "version": VERSION} if is_theirs else {}


def unwrap(envelope: Obj) -> dict[str, Obj]:
    """The manifests by their keys, in the order of the keys."""
    data = envelope.get("data") or {}
    if not isinstance(data, dict):
        raise RenderError(f"{Identity.of(envelope)}: data must map keys to manifests")
    return {key: _open(envelope, key, data[key]) for key in sorted(data)}


def readable_contents(obj: Obj) -> list[Obj]:
    """What selection may look at in an envelope. A bad one gives nothing here, and rendering reports it."""
    if is_envelope(obj):
        with suppress(RenderError):
            return list(unwrap(obj).values())
    return []


def refusal(envelope: Obj, key: str, why: str) -> RenderError:
    return RenderError(f"{Identity.of(envelope)}, key {key!r}: {why}")


def cluster_scoped(identity: Identity) -> str:
    return f"{identity.kind} is cluster-scoped; put it in a ClusterResourceEnvelope"


def metadata_problem(manifest: Obj) -> str | None:
    for field in ("labels", "annotations"):
        values = dig(manifest, "metadata", field, default={})
        if not isinstance(values, dict) or not all(isinstance(value, str) for value in values.values()):
            return f"metadata.{field} must map keys to strings; put quotes around numbers and booleans"
    return None


def _open(envelope: Obj, key: str, raw: Any) -> Obj:
    if why := _malformation(raw):
        raise refusal(envelope, key, why)
    if is_compressed(raw):
        # A few bytes can unpack to megabytes, so this is for admins alone.
        if namespace_of(envelope):
            raise refusal(envelope, key, "only a ClusterResourceEnvelope can hold a compressed manifest")
        if (raw := decompressed(raw)) is None:
            raise refusal(
                envelope,
                key,
                "its compressed body is damaged or too large; run `pennant wrap NAME -f FILE` again",
            )
    metadata = {field: raw["metadata"][field] for field in _METADATA if raw["metadata"].get(field)}
    manifest = {k: v for k, v in raw.items() if k not in ("status", DIRECTIVES)} | {"metadata": metadata}
    if home := namespace_of(envelope):
        metadata.setdefault("namespace", home)
        if why := _escape(Identity.of(manifest), home):
            raise refusal(envelope, key, why)
    elif built_in(Identity.of(manifest).group_kind).cluster_scoped:
        metadata.pop("namespace", None)
    return manifest


def _malformation(raw: Any) -> str | None:
    if dig(raw, "kind") == "List":
        return "a List cannot be placed; give each of its items a key of its own"
    for path, pattern in _REQUIRED.items():
        value = dig(raw, *path)
        if not isinstance(value, str) or not pattern.fullmatch(value):
            return f"{'.'.join(path)} is missing or not valid; each key must hold one whole manifest"
    namespace = raw["metadata"].get("namespace")
    if namespace and not (isinstance(namespace, str) and _NAMESPACE.fullmatch(namespace)):
        return "metadata.namespace is not the name of a namespace"
    if is_envelope(raw):
        return "an envelope cannot hold another; move its contents up"
    return metadata_problem(raw)


def _escape(identity: Identity, home: str) -> str | None:
    if built_in(identity.group_kind).cluster_scoped:
        return cluster_scoped(identity)
    if identity.group == GROUP:
        return f"{identity.kind} is one of Pennant's own kinds, which a ResourceEnvelope cannot carry"
    if identity.namespace != home:
        return f"{identity} is outside the namespace {home}; a ResourceEnvelope reaches only its own"
    return None
