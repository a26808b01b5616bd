"""Where each of Pennant's kinds is served. Cheap to import: it needs no models."""

from pennant_common.api.names import GROUP, VERSION
from pennant_common.kube.resources import Resource

MEMBER_CLUSTERS = Resource(GROUP, VERSION, "memberclusters", "MemberCluster", False)
CLUSTER_PLACEMENTS = Resource(GROUP, VERSION, "clusterresourceplacements", "ClusterResourcePlacement", False)
PLACEMENTS = Resource(GROUP, VERSION, "resourceplacements", "ResourcePlacement", True)
CLUSTER_SNAPSHOTS = Resource(GROUP, VERSION, "clusterresourcesnapshots", "ClusterResourceSnapshot", False)
SNAPSHOTS = Resource(GROUP, VERSION, "resourcesnapshots", "ResourceSnapshot", True)
CLUSTER_OVERRIDES = Resource(GROUP, VERSION, "clusterresourceoverrides", "ClusterResourceOverride", False)
OVERRIDES = Resource(GROUP, VERSION, "resourceoverrides", "ResourceOverride", True)
CLUSTER_ENVELOPES = Resource(GROUP, VERSION, "clusterresourceenvelopes", "ClusterResourceEnvelope", False)
ENVELOPES = Resource(GROUP, VERSION, "resourceenvelopes", "ResourceEnvelope", True)
CLUSTER_CHART_RELEASES = Resource(GROUP, VERSION, "clusterchartreleases", "ClusterChartRelease", False)
CHART_RELEASES = Resource(GROUP, VERSION, "chartreleases", "ChartRelease", True)
KIND_PROFILES = Resource(GROUP, VERSION, "kindprofiles", "KindProfile", False)
LOOKUPS = Resource(GROUP, VERSION, "lookups", "Lookup", True)
WORKS = Resource(GROUP, VERSION, "works", "Work", True)
APPLIED_WORKS = Resource(GROUP, VERSION, "appliedworks", "AppliedWork", False)
MANIFEST_WORKS = Resource("work.open-cluster-management.io", "v1", "manifestworks", "ManifestWork", True)
LEGACY_PLACEMENTS = Resource(
    "fleet.azure.com", "v1alpha1", "clusterresourceplacements", "ClusterResourcePlacement", False
)
CLUSTER_PROFILES = Resource("multicluster.x-k8s.io", "v1alpha1", "clusterprofiles", "ClusterProfile", True)
VIRTUAL_CLUSTERS = Resource(GROUP, VERSION, "virtualclusters", "VirtualCluster", True)
CLUSTER_VERSIONS = Resource(GROUP, VERSION, "clusterversions", "ClusterVersion", False)
