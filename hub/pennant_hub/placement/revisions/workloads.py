"""The workloads among a revision's manifests: what they ask for, and how their replicas are set."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from pennant_common.api.names import HOOK
from pennant_common.kinds.builtin import AUTOSCALER, CLAIM, CRD, built_in, is_built_in
from pennant_common.kinds.paths import Path, count_at, format_path, parse_path, with_value
from pennant_common.kinds.record import KindRecord
from pennant_common.kinds.registry import Registry
from pennant_common.kube.objects import Identity, Obj, dig, split_api_version
from pennant_common.protocol.work_state import workload_key
from pennant_hub.placement.revisions.pods import Replica, pod_of

Shares = Mapping[str, int]
"""Replicas, by `workload_key`."""
Range = tuple[int, int]
"""An autoscaler's minimum and maximum."""

_NONE: Shares = {}
_SCHEDULING_FIELDS = ("nodeSelector", "affinity", "tolerations")
_CLAIM_FIELDS = frozenset({"persistentVolumeClaim", "volumeClaimTemplate", "volumeClaimTemplates"})


class Replicas(NamedTuple):
    """One cluster's part of the divided workloads. It is empty where nothing is divided."""

    shares: Shares = _NONE
    totals: Shares = _NONE
    """What the shares are shares of."""
    ranges: Mapping[str, Range] = {}
    """Its part of the range of each workload's autoscaler."""


UNDIVIDED = Replicas()


class Scaling(NamedTuple):
    """What a revision can divide besides the built-in workloads.

    Its snapshot stores this, so that it renders the same whatever happens to CRDs and profiles.
    """

    paths: Mapping[str, str] = {}
    """The field that holds the replicas, by `Kind.group`."""
    autoscalers: bool = False
    uncounted: tuple[str, ...] = ()
    """The `workload_key` of each custom object that sets no count. Only its operator knows the default."""
    deferred: bool = False
    """The rest is left open until the user's next edit, and so the snapshot says nothing."""

    def encode(self) -> str:
        return orjson.dumps({name: value for name, value in self._asdict().items() if value}).decode()

    @classmethod
    def decode(cls, text: str) -> Scaling:
        stored = orjson.loads(text)
        if not stored:
            return BUILT_IN_SCALING
        uncounted = tuple(stored.get("uncounted", ()))
        return cls(stored.get("paths", {}), stored.get("autoscalers", False), uncounted)

    def path_of(self, identity: Identity) -> Path:
        """Empty for an object whose replicas cannot be divided."""
        custom = self.paths.get(f"{identity.kind}.{identity.group}")
        if custom and workload_key(identity) not in self.uncounted:
            return parse_path(custom)
        return built_in(identity.group_kind).replicas_path


BUILT_IN_SCALING = Scaling()
DEFERRED_SCALING = Scaling(deferred=True)


def scaling_of(manifests: Sequence[Obj], kinds: Registry) -> Scaling:
    paths = {Identity.of(m).group_kind: kinds.of(m).replicas_path for m in manifests}
    custom = {f"{k}.{g}": format_path(path) for (g, k), path in paths.items() if path and not is_built_in(g)}
    ranges, uncounted = autoscalers_in(manifests), []
    for manifest in manifests:
        identity, record = Identity.of(manifest), kinds.of(manifest)
        if record.replicas_path and not is_built_in(identity.group):
            is_scaled = workload_key(identity) in ranges and record.scale_path in ((), record.replicas_path)
            if count_at(manifest, record.replicas_path) is None and not is_scaled:
                uncounted.append(workload_key(identity))
    return Scaling(custom, bool(ranges), tuple(sorted(uncounted)))


class Workload(NamedTuple):
    """An object that runs pods."""

    replicas: int
    """1 for a kind that has no count."""
    each: Replica = ()
    lasting: bool = True
    """False for one that ends by itself, as a Job does."""
    counted: bool = True
    """Whether its kind has a count of replicas."""
    has_volumes: bool = False
    range: Range | None = None
    """Of the autoscaler that travels with it."""


def workload_of(manifest: Obj, record: KindRecord, range_: Range | None) -> Workload | None:
    specs = [spec for spec in record.pod_specs(manifest) if spec.get("containers")]
    if not (record.is_workload or specs) or manifest["kind"] == "PodTemplate":
        return None
    path = record.replicas_path or record.scale_path
    replicas = 1 if (count := count_at(manifest, path)) is None else max(count, 0)
    if record.scale_path not in ((), path):  # an autoscaler would set another count
        range_ = None
    if range_ and replicas:  # an autoscaler leaves zero alone
        replicas = min(max(replicas, range_[0]), range_[1])
    each = _replica_of(manifest, specs, is_counted=bool(path))
    return Workload(replicas, each, record.is_workload, bool(path), has_volumes(manifest), range_)


def has_volumes(manifest: Obj) -> bool:
    kind = Identity.of(manifest).group_kind
    return kind == CLAIM or (kind != CRD and _names_a_claim(manifest.get("spec")))


def autoscalers_in(manifests: Iterable[Obj]) -> dict[str, Range]:
    """By the workload that each one scales."""
    return {key: range_ for m in manifests if (key := _scaled_by(m)) and (range_ := _range_of(m))}


def with_replicas(manifest: Obj, replicas: Replicas, scaling: Scaling) -> Obj | None:
    """None for the autoscaler of a workload with no share: it could not stay at zero."""
    if (scaled := _scaled_by(manifest)) and scaled in replicas.ranges:
        low, high = replicas.ranges[scaled]
        spec = {**manifest["spec"], "minReplicas": low, "maxReplicas": high}
        return {**manifest, "spec": spec} if high else None
    identity = Identity.of(manifest)
    if (path := scaling.path_of(identity)) and isinstance(manifest.get(path[0]), dict):
        return with_value(manifest, path, replicas.shares.get(workload_key(identity), 0))
    return manifest


def without_replicas(manifest: Obj, scaling: Scaling) -> Obj:
    """The same for any count of replicas, and for any range of an autoscaler."""
    ranges = {scaled: (1, 1)} if (scaled := _scaled_by(manifest)) else {}
    return with_replicas(manifest, Replicas(ranges=ranges), scaling) or manifest


def _scaled_by(manifest: Obj) -> str | None:
    if manifest["kind"] != AUTOSCALER[1] or (identity := Identity.of(manifest)).group_kind != AUTOSCALER:
        return None
    version, kind, name = (
        str(dig(manifest, "spec", "scaleTargetRef", field, default=""))
        for field in ("apiVersion", "kind", "name")
    )
    return workload_key(Identity(split_api_version(version)[0], kind, identity.namespace, name))


def _range_of(autoscaler: Obj) -> Range | None:
    low, high = (count_at(autoscaler, ("spec", field)) for field in ("minReplicas", "maxReplicas"))
    return (max(low or 1, 1), high) if high and high >= (low or 1) else None


def _names_a_claim(value: Any) -> bool:
    """An ephemeral volume's claim dies with its pod, so a move loses nothing with it."""
    if isinstance(value, list):
        return any(map(_names_a_claim, value))
    return isinstance(value, dict) and any(
        bool(inner) if field in _CLAIM_FIELDS else field != "ephemeral" and _names_a_claim(inner)
        for field, inner in value.items()
    )


def _replica_of(manifest: Obj, specs: list[Obj], *, is_counted: bool) -> Replica:
    identity = Identity.of(manifest)
    if is_built_in(identity.group):
        # A hook's pod is gone before the workloads start. A CronJob's and a DaemonSet's have no count.
        runs_once = identity.kind in ("Job", "Pod") and not dig(manifest, "metadata", "annotations", HOOK)
        return (pod_of(specs[0]),) if specs and (is_counted or runs_once) else ()
    if specs or not isinstance(spec := manifest.get("spec"), dict):
        return tuple(map(pod_of, specs))
    # Many operators take the fields of their one container and its pod in place of a pod template.
    pod = pod_of({"containers": [spec], **{field: spec.get(field) for field in _SCHEDULING_FIELDS}})
    return (pod,) if pod.requests else ()
