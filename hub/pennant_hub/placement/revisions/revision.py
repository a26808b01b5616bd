"""One revision in memory, and what it comes to on each cluster. Pure."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import orjson

from pennant_common.api.applying import ApplyStrategy
from pennant_common.api.placement import PlacementSpec
from pennant_common.api.work import DIRECTIVES
from pennant_common.kinds.builtin import is_built_in
from pennant_common.kinds.record import KindRecord
from pennant_common.kinds.registry import Registry
from pennant_common.kube.objects import Identity, Key, Obj, dig, namespace_of, split_api_version
from pennant_common.protocol import sealing
from pennant_common.protocol.ordering import HOOKS, abilities_for
from pennant_common.protocol.work_state import workload_key
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.parts import TooLarge, check_limits
from pennant_hub.placement.revisions.charts.content import (
    ChartContent,
    Charts,
    Renderings,
    chart_directives_in,
)
from pennant_hub.placement.revisions.charts.release import ChartError
from pennant_hub.placement.revisions.orphans import Orphan
from pennant_hub.placement.revisions.pods import Demand, Need, Replica, demand_of
from pennant_hub.placement.revisions.rendering.privileges import check_edits, executor_of
from pennant_hub.placement.revisions.rendering.render import Content, Rendered, RenderError
from pennant_hub.placement.revisions.restarts import with_config_hashes
from pennant_hub.placement.revisions.selection.exclusions import holds_hub_token
from pennant_hub.placement.revisions.snapshots.encryption import Keyring
from pennant_hub.placement.revisions.undivided import Undivided, undivided_in
from pennant_hub.placement.revisions.workloads import (
    UNDIVIDED,
    Replicas,
    Scaling,
    Shares,
    Workload,
    autoscalers_in,
    has_volumes,
    scaling_of,
    with_replicas,
    without_replicas,
    workload_of,
)
from pennant_hub.placement.tenancy.model import NO_TENANCIES, Tenancies

GroupVersionKind = tuple[str, str, str]
NO_KINDS = Registry()
_REMEMBERED_VARIANTS = 20_000
_DEFAULT_STRATEGY = ApplyStrategy()


class Settings(NamedTuple):
    """What a placement's spec adds to a revision. A change rolls out like a change of content."""

    work_fields: bytes
    """The fields of the Work's spec, as JSON."""
    divides: bool
    hub_id: str
    """The hub's own cluster ID."""
    tenancies: Tenancies = NO_TENANCIES

    @classmethod
    def of(cls, spec: PlacementSpec, hub_id: str, tenancies: Tenancies = NO_TENANCIES) -> Settings:
        strategy = spec.strategy
        fields: Obj = {}
        if strategy.apply_strategy != _DEFAULT_STRATEGY:  # every field of a Work costs on each of its writes
            fields["applyStrategy"] = strategy.apply_strategy.dump()
        if spec.manifest_configs:
            fields["manifestConfigs"] = [config.dump() for config in spec.manifest_configs]
        if strategy.report_back_strategy.type != "Disabled":
            fields["reportBackStrategy"] = {"type": strategy.report_back_strategy.type}
        return cls(orjson.dumps(fields), spec.policy.divides, hub_id, tenancies)


class RenderedWorkload(NamedTuple):
    """A workload as one cluster gets it, after overrides."""

    digest: bytes
    """Of all but its count of replicas."""
    replicas: int
    divided: bool
    each: Replica = ()


@dataclass(frozen=True, slots=True, eq=False)
class Fingerprint:
    """Identifies what one cluster gets, apart from its share of replicas."""

    hash: str = ""
    has_secrets: bool = False
    error: str | None = None
    """Why it gets nothing."""
    reason: str = field(default="OverrideFailed", kw_only=True)
    """Of that error."""
    workloads: Mapping[str, RenderedWorkload] = field(default_factory=dict)
    demand: Demand = ()
    """What needs room: all replicas of a workload, or one if they are divided."""
    objects: frozenset[Identity] = frozenset()
    has_volumes: bool = False
    requires: tuple[str, ...] = ()
    """What the agent must be able to do."""
    change: str | None = None
    """With hooks, the hash of all but the replicas and the settings."""


class Revision:
    """Raises RenderError for an envelope that cannot be opened."""

    def __init__(
        self,
        placement: Key,
        index: int,
        hash_: str,
        objects: list[Obj],
        overrides: list[Obj],
        keys: Keyring,
        kinds: Registry = NO_KINDS,
        scaling: Scaling | None = None,
        *,
        with_hub_tokens: bool = False,
    ) -> None:
        """`scaling` is that of a stored revision. A new one works it out from `kinds`."""
        self.index, self.hash = index, hash_
        self.objects, self.overrides = objects, overrides
        self.orphans: tuple[Orphan, ...] = ()
        # A revision may have been stored before selection knew that one of its Secrets holds such a token.
        delivered = [obj for obj in objects if with_hub_tokens or not holds_hub_token(obj)]
        self._content = Content(placement, delivered, overrides)
        self._keys, self._kinds = keys, kinds.with_crds_in(self._content.manifests)
        self._without_charts = ChartContent(self._content)
        self.charts = Charts(placement, objects, overrides, keys)
        self._manifests = self._content.manifests
        """With those of its charts, as far as they are rendered."""
        self.scaling = scaling_of(self._manifests, self._kinds) if scaling is None else scaling
        if self.charts.releases and scaling is None:
            self.scaling = self.scaling._replace(autoscalers=True)
        self._fingerprints: dict[Hashable, Fingerprint] = {}
        self._digests: dict[int, bytes] = {}

    def use(self, renderings: Renderings) -> None:
        """Takes in what Helm has made of its charts so far. It must not happen during a decision."""
        if renderings != self.charts.renderings:
            self.charts.use(renderings)
            self._manifests = [*self._content.manifests, *self.charts.manifests()]
            self._kinds, self._fingerprints = self._kinds.with_crds_in(self._manifests), {}
            for name in ("records", "workloads", "totals", "undivided", "identities"):
                vars(self).pop(name, None)

    def with_kinds(self, kinds: Registry) -> Revision:
        """The same revision once CRDs or profiles have changed. What it divides stays as it is."""
        manifests, known = self._manifests, kinds.with_crds_in(self._manifests)
        if all(known.of(manifest) == self._kinds.of(manifest) for manifest in manifests):
            return self
        revision = copy(self)
        revision._kinds, revision._fingerprints = known, {}
        for derived in ("records", "workloads", "totals", "undivided"):
            vars(revision).pop(derived, None)
        return revision

    @cached_property
    def records(self) -> dict[Identity, KindRecord]:
        """Of each manifest, also of those in envelopes."""
        return {Identity.of(manifest): self._record(manifest) for manifest in self._manifests}

    @cached_property
    def undivided(self) -> list[Undivided]:
        return sorted(set(undivided_in(self._manifests, self.records, self.workloads, self.scaling)))

    @cached_property
    def workloads(self) -> dict[str, Workload]:
        """Where the renderings of a chart differ, the one with the most replicas counts."""
        ranges = autoscalers_in(self._manifests) if self.scaling.autoscalers else {}
        found: dict[str, Workload] = {}
        for manifest in self._manifests:
            key = workload_key(Identity.of(manifest))
            if workload := workload_of(manifest, self._record(manifest), ranges.get(key)):
                found[key] = max(found.get(key, workload), workload, key=lambda each: each.replicas)
        return found

    @cached_property
    def totals(self) -> Shares:
        """The replicas of each workload that can be divided."""
        keys = (workload_key(i) for i in map(Identity.of, self._manifests) if self.scaling.path_of(i))
        return {key: self.workloads[key].replicas for key in keys}

    @cached_property
    def identities(self) -> frozenset[Identity]:
        return frozenset(map(Identity.of, self._manifests))

    @property
    def label_keys(self) -> frozenset[str]:
        """The cluster labels that its overrides and its charts' values read."""
        return self._content.label_keys | self.charts.label_keys

    @cached_property
    def namespaces(self) -> frozenset[str]:
        """The hub namespaces whose tenancy bears on it."""
        return frozenset({self._content.key.namespace, *map(namespace_of, self.objects)} - {""})

    @cached_property
    def kinds(self) -> frozenset[GroupVersionKind]:
        """What a cluster must serve already: every kind whose API the revision does not bring along."""
        manifests = self._content.manifests
        crds = NO_KINDS.with_crds_in(manifests).definitions
        groups = {dig(m, "spec", "group") for m in _of(manifests, "APIService")}
        used = {(*split_api_version(m["apiVersion"]), m["kind"]) for m in manifests}
        if self.charts.releases:  # a chart may bring any API along
            return frozenset(kind for kind in used if is_built_in(kind[0]))
        return frozenset((g, v, kind) for g, v, kind in used if (g, kind) not in crds and g not in groups)

    def fingerprint(self, cluster: ClusterView, settings: Settings) -> Fingerprint:
        try:
            content = self._content_for(cluster).content
        except ChartError as error:
            return Fingerprint(error=str(error), reason=error.reason)
        variant = (
            content,
            content.variant(cluster.name, cluster.labels),
            cluster.cluster_id == settings.hub_id,
            settings,
        )
        if known := self._fingerprints.get(variant) or self._fingerprints.get((variant, cluster.name)):
            return known
        try:
            manifests = self.manifests(cluster, settings)
            if self.overrides or self.charts.releases:
                check_limits(manifests)
        except (RenderError, TooLarge) as error:
            # The message names the cluster, so other clusters of this variant cannot share it.
            return self._fingerprints.setdefault((variant, cluster.name), Fingerprint(error=str(error)))
        if len(self._fingerprints) > _REMEMBERED_VARIANTS:
            self._fingerprints.clear()
        digest = hashlib.sha256(b"".join([settings.work_fields, *map(self.digest, manifests)]))
        is_whole = not self.charts.releases and len(manifests) == len(self.identities)
        requires = abilities_for(manifests) + chart_directives_in(manifests)
        workloads = self._rendered_workloads(manifests, settings)
        known = self._fingerprints[variant] = Fingerprint(
            digest.hexdigest()[:24],
            any(map(sealing.is_secret, manifests)),
            workloads=workloads,
            demand=self._demand(workloads, settings),
            objects=self.identities if is_whole else frozenset(map(Identity.of, manifests)),
            has_volumes=any(map(has_volumes, manifests)),
            requires=requires,
            change=self._change(manifests) if HOOKS in requires else None,
        )
        return known

    def demand(self, cluster: ClusterView, settings: Settings) -> Demand:
        """After the cluster's overrides. Asking renders no chart, so other clusters' renderings stand in."""
        if self.workloads and (not self.charts.releases or self.charts.are_rendered_for(cluster)):
            content = self.fingerprint(cluster, settings)
            if not content.error:
                return content.demand
        return self._demand(self.workloads, settings)

    def was_written_as(self, hash_: str, cluster: ClusterView, settings: Settings) -> bool:
        """Whether a Work with this hash holds the revision, with or without the hub's tokens."""
        forms = filter(None, (self, self._with_hub_tokens))
        return any(form.fingerprint(cluster, settings).hash == hash_ for form in forms)

    @cached_property
    def _with_hub_tokens(self) -> Revision | None:
        if not any(map(holds_hub_token, self.objects)):
            return None
        stored = self._content.key, self.index, self.hash, self.objects, self.overrides
        return Revision(*stored, self._keys, self._kinds, self.scaling, with_hub_tokens=True)

    def manifests(
        self, cluster: ClusterView, settings: Settings, replicas: Replicas = UNDIVIDED
    ) -> list[Obj]:
        """Exactly what the cluster gets, before Secrets are sealed. Raises RenderError."""
        is_hub = cluster.cluster_id == settings.hub_id
        found = self._content_for(cluster)
        edits = found.content.tenant_edits(cluster.name, cluster.labels)
        check_edits(self._content.key, edits, settings.tenancies)
        rendered = found.content.render(cluster.name, cluster.labels)
        whole = [_with_directives(each, is_hub, settings.tenancies, found) for each in rendered]
        whole = with_config_hashes(whole, self._kinds, self._keys.digest)
        if not settings.divides:
            return whole
        return [shared for m in whole if (shared := with_replicas(m, replicas, self.scaling))]

    def overridden(self, cluster: ClusterView) -> list[tuple[Obj, Obj]]:
        """Each object that overrides change for the cluster, before and after. Raises RenderError."""
        content = self._content_for(cluster).content
        before = {Identity.of(manifest): manifest for manifest in content.shared}
        after = (each.manifest for each in content.render(cluster.name, cluster.labels))
        return [(old, new) for new in after if (old := before[Identity.of(new)]) is not new]

    def _content_for(self, cluster: ClusterView) -> ChartContent:
        return self.charts.content_for(cluster) if self.charts.releases else self._without_charts

    def _rendered_workloads(self, manifests: list[Obj], settings: Settings) -> dict[str, RenderedWorkload]:
        found = {}
        for manifest in manifests if self.workloads else ():
            if (key := workload_key(Identity.of(manifest))) in self.workloads:
                workload = workload_of(manifest, self._record(manifest), self.workloads[key].range)
                found[key] = RenderedWorkload(
                    self.digest(with_replicas(manifest, UNDIVIDED, self.scaling) or manifest),
                    workload.replicas if workload else 0,
                    divided=settings.divides and key in self.totals,
                    each=workload.each if workload else (),
                )
        return found

    def _demand(self, workloads: Mapping[str, Workload | RenderedWorkload], settings: Settings) -> Demand:
        divided = self.totals if settings.divides else {}
        return demand_of(
            [
                Need(key, workload.each, min(divided[key], 1) if key in divided else workload.replicas)
                for key, workload in workloads.items()
            ]
        )

    def _change(self, manifests: list[Obj]) -> str:
        bare = ({key: value for key, value in m.items() if key != DIRECTIVES} for m in manifests)
        unscoped = map(self.charts.without_scope, bare)
        digests = sorted(self._keys.digest(without_replicas(m, self.scaling)) for m in unscoped)
        return hashlib.sha256(b"".join(digests)).hexdigest()[:24]

    def _record(self, manifest: Obj) -> KindRecord:
        record, path = self._kinds.of(manifest), self.scaling.path_of(Identity.of(manifest))
        return replace(record, replicas_path=path, is_workload=True) if path else record

    def digest(self, manifest: Obj) -> bytes:
        """Most manifests are the same objects for every cluster, and are hashed once."""
        if not self._digests:
            self._digests = {id(shared): self._keys.digest(shared) for shared in self._content.shared}
        return self._digests.get(id(manifest)) or self._keys.digest(manifest)


def _with_directives(rendered: Rendered, is_hub: bool, tenancies: Tenancies, charts: ChartContent) -> Obj:
    manifest = rendered.manifest
    directives: Obj = {"readOnly": True} if is_hub and not rendered.enveloped else {}
    directives |= charts.directives_for(manifest)
    if executor := executor_of(rendered, tenancies):
        directives["executor"] = executor._asdict()
    return {**manifest, DIRECTIVES: directives} if directives else manifest


def _of(manifests: Sequence[Obj], kind: str) -> list[Obj]:
    return [manifest for manifest in manifests if manifest["kind"] == kind]
