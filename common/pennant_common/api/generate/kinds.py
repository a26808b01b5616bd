"""The table of kinds that get a CRD."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from pennant_common.api import resources
from pennant_common.api.applied_work import AppliedWork
from pennant_common.api.base import Object
from pennant_common.api.chart import ChartRelease, ClusterChartRelease
from pennant_common.api.cluster import MemberCluster
from pennant_common.api.kind_profile import KindProfile
from pennant_common.api.legacy import LegacyPlacement
from pennant_common.api.limits import CLUSTER_NAME_CHARS
from pennant_common.api.lookup import Lookup
from pennant_common.api.manifest_work import ManifestWork
from pennant_common.api.names import RESOURCE_INDEX
from pennant_common.api.override import ClusterResourceOverride, Envelope, ResourceOverride
from pennant_common.api.placement import Placement
from pennant_common.api.snapshot import PARTS, Snapshot
from pennant_common.api.virtual import ClusterVersion, VirtualCluster
from pennant_common.api.work import Work
from pennant_common.kube.resources import Resource


@dataclass(frozen=True)
class Kind:
    resource: Resource
    model: type[Object]
    columns: list[dict[str, Any]]
    short_names: list[str] = field(default_factory=list)
    rules: list[tuple[str, str]] = field(default_factory=list)
    """CEL rules on the whole object, as (rule, message) pairs."""
    chart: str = "pennant-hub"
    only_if: str | None = None
    """A Helm condition under which the chart installs the CRD."""


def column(name: str, path: str, type_: str = "string", *, wide: bool = False) -> dict[str, Any]:
    return {"name": name, "type": type_, "jsonPath": path, **({"priority": 1} if wide else {})}


def condition(type_: str, part: str = "status", *, name: str = "", wide: bool = False) -> dict[str, Any]:
    return column(name or type_, f'.status.conditions[?(@.type=="{type_}")].{part}', wide=wide)


def _key(name: str) -> str:
    return name.replace(".", r"\.")


_REVISION = column("Revision", f".metadata.labels.{_key(RESOURCE_INDEX)}")
_WHY = [condition("Ready", "reason", name="Reason"), condition("Ready", "message", name="Message", wide=True)]
_PLACEMENT = [
    column("Revision", ".status.observedResourceIndex"),
    column("Clusters", ".status.clusters.selected", "integer"),
    column("Available", ".status.clusters.available", "integer"),
    condition("Ready"),
    *_WHY,
]
_SNAPSHOT = [_REVISION, column("Parts", f".metadata.annotations.{_key(PARTS)}")]
_CHART = [column("Chart", ".spec.chart.name"), column("Version", ".spec.chart.version")]
_OVERRIDE = [column("Placement", ".spec.placement.name")]
_CLUSTER_NAME = (
    f"size(self.metadata.name) <= {CLUSTER_NAME_CHARS} && !self.metadata.name.contains('.')",
    f"a cluster name is a DNS label of at most {CLUSTER_NAME_CHARS} characters",
)
_OTHER_HOST = (
    "!has(self.spec) || !has(self.spec.hosted) || self.spec.hosted.hostingCluster != self.metadata.name",
    "a cluster cannot host its own agent",
)

KINDS = [
    Kind(
        resources.MEMBER_CLUSTERS,
        MemberCluster,
        [
            condition("Joined"),
            condition("Ready"),
            column("Kubernetes", ".status.kubernetesVersion"),
            column("Nodes", ".status.nodeSummary.readyNum", "integer"),
            *_WHY,
        ],
        rules=[_CLUSTER_NAME, _OTHER_HOST],
    ),
    Kind(resources.CLUSTER_PLACEMENTS, Placement, _PLACEMENT, ["crp"]),
    Kind(resources.PLACEMENTS, Placement, _PLACEMENT, ["rp"]),
    Kind(resources.CLUSTER_SNAPSHOTS, Snapshot, _SNAPSHOT, ["crs"]),
    Kind(resources.SNAPSHOTS, Snapshot, _SNAPSHOT),
    Kind(resources.CLUSTER_OVERRIDES, ClusterResourceOverride, _OVERRIDE, ["cro"]),
    Kind(resources.OVERRIDES, ResourceOverride, _OVERRIDE, ["ro"]),
    Kind(resources.CLUSTER_ENVELOPES, Envelope, []),
    Kind(resources.ENVELOPES, Envelope, []),
    Kind(
        resources.CLUSTER_CHART_RELEASES,
        ClusterChartRelease,
        [*_CHART, column("Namespace", ".spec.namespace")],
    ),
    Kind(resources.CHART_RELEASES, ChartRelease, _CHART),
    Kind(
        resources.KIND_PROFILES,
        KindProfile,
        [
            column("Group", ".spec.group"),
            column("Kind", ".spec.kind"),
            condition("Accepted"),
            condition("Accepted", "message", name="Message"),
        ],
    ),
    Kind(
        resources.LOOKUPS,
        Lookup,
        [
            column("Cluster", ".spec.cluster"),
            column("View", ".spec.question.view"),
            column("Resource", ".spec.question.resource"),
        ],
    ),
    Kind(resources.WORKS, Work, [_REVISION, condition("Applied"), condition("Available")]),
    Kind(
        resources.MANIFEST_WORKS,
        ManifestWork,
        [condition("Applied"), condition("Available")],
        only_if='include "pennant-hub.ownsManifestWorks" .',
    ),
    Kind(
        resources.APPLIED_WORKS,
        AppliedWork,
        [
            column("Kind", ".spec.workKind"),
            column("Placement", ".spec.placement"),
            column("Objects", ".spec.count", "integer"),
        ],
        chart="pennant-agent",
    ),
    Kind(
        resources.VIRTUAL_CLUSTERS,
        VirtualCluster,
        [
            column("Provisioner", ".spec.provisioner"),
            column("Phase", ".status.phase"),
            condition("Ready"),
            column("Endpoint", ".status.endpoint", wide=True),
            *_WHY,
        ],
        ["vc"],
        rules=[_CLUSTER_NAME],
    ),
    Kind(resources.CLUSTER_VERSIONS, ClusterVersion, []),
    Kind(
        resources.LEGACY_PLACEMENTS,
        LegacyPlacement,
        [condition("Scheduled"), condition("Applied"), condition("Applied", "reason", name="Reason")],
        only_if=".Values.legacyAPI.enabled",
    ),
]
