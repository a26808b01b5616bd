"""The part of a placement that says which clusters get it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pennant_common.api.base import Count, LabelSelector, Model, Name, rules
from pennant_common.api.cluster import Taint

ClusterNames = Annotated[list[Name], Field(max_length=1000)]

# KubeFleet reports the same properties under its own prefixes, and its users' placements name those.
_KUBEFLEET = re.compile(r"^(kubernetes-fleet\.io/(?=node-count$)|resources\.kubernetes-fleet\.io/)")
PropertyName = Annotated[str, AfterValidator(lambda name: _KUBEFLEET.sub("pennant.dev/", name))]


class PropertyRequirement(Model):
    """A comparison of one cluster property with a quantity."""

    name: PropertyName
    """The property, such as `pennant.dev/node-count`."""
    operator: Literal["Gt", "Ge", "Eq", "Ne", "Lt", "Le"]
    """The comparison. A cluster without the property never matches."""
    values: Annotated[list[str], Field(min_length=1, max_length=1)]
    """One quantity, such as `"3"` or `16Gi`."""


class PropertySelector(Model):
    """Matches clusters by their properties."""

    match_expressions: Annotated[list[PropertyRequirement], Field(max_length=50)] = []
    """All must hold."""


class PropertySorter(Model):
    """Gives out a preference's weight in proportion to a property."""

    name: PropertyName
    """The property."""
    sort_order: Literal["Ascending", "Descending"] = "Descending"
    """Descending gives the whole weight to the highest value, Ascending to the lowest."""


class ClusterSelectorTerm(Model):
    """Matches the clusters for which all of its parts hold."""

    label_selector: LabelSelector | None = None
    """By labels."""
    property_selector: PropertySelector | None = None
    """By properties."""


class ClusterSelector(Model):
    """Matches the clusters that any term matches. With no terms it matches all."""

    cluster_selector_terms: Annotated[list[ClusterSelectorTerm], Field(max_length=20)] = []
    """The terms."""


class Preference(Model):
    """Which clusters gain a weight."""

    label_selector: LabelSelector | None = None
    """Only these clusters."""
    property_sorter: PropertySorter | None = None
    """In proportion to a property."""


class PreferredClusters(Model):
    """Adds to the score of some clusters."""

    weight: Annotated[int, Field(ge=-100, le=100)]
    """What is added."""
    preference: Preference
    """Which clusters."""


class ClusterAffinity(Model):
    """Which clusters may be chosen, and which are liked best."""

    required: ClusterSelector | None = Field(None, alias="requiredDuringSchedulingIgnoredDuringExecution")
    """A cluster must match to be chosen. It stays chosen if its labels or properties change later."""
    preferred: Annotated[list[PreferredClusters], Field(max_length=50)] | None = Field(
        None, alias="preferredDuringSchedulingIgnoredDuringExecution"
    )
    """PickN chooses the clusters with the highest sum of weights."""


class Affinity(Model):
    """What draws a placement to a cluster."""

    cluster_affinity: ClusterAffinity | None = None
    """Which clusters may be chosen, and which are liked best."""


class SpreadConstraint(Model):
    """Spreads PickN's clusters evenly over the values of a label."""

    topology_key: Name
    """The cluster label."""
    max_skew: Annotated[int, Field(ge=1)] = 1
    """How many more clusters one value may have than another."""
    when_unsatisfiable: Literal["DoNotSchedule", "ScheduleAnyway"] = "DoNotSchedule"
    """Choose fewer clusters, or accept the skew."""


class Toleration(Model):
    """Lets a placement use a tainted cluster."""

    model_config = rules(
        ("self.operator == 'Exists' || (has(self.key) && size(self.key) > 0)", "Equal needs a key"),
        ("self.operator == 'Equal' || !has(self.value) || size(self.value) == 0", "Exists takes no value"),
    )

    key: str | None = None
    """The taint's key. Absent with Exists: every taint."""
    operator: Literal["Equal", "Exists"] = "Equal"
    """Whether the taint's value must equal `value`."""
    value: str | None = None
    """The taint's value."""
    effect: Literal["NoSchedule", "NoExecute", ""] | None = None
    """The taint's effect. Absent: both."""
    toleration_seconds: Count | None = None
    """How long a NoExecute taint is tolerated. Absent: for ever."""

    def tolerates(self, taint: Taint) -> bool:
        if (self.effect and self.effect != taint.effect) or (self.key and self.key != taint.key):
            return False
        return self.operator == "Exists" or (self.value or "") == (taint.value or "")


class ReplicaWeight(Model):
    """The weight of some clusters."""

    model_config = rules(
        ("has(self.labelSelector) != has(self.clusterNames)", "set either labelSelector or clusterNames")
    )

    label_selector: LabelSelector | None = None
    """The clusters, by labels."""
    cluster_names: ClusterNames | None = None
    """The clusters, by name."""
    weight: Count
    """The weight of each of them."""


class ReplicaPolicy(Model):
    """How many replicas of a Deployment, StatefulSet or ReplicaSet each cluster runs."""

    model_config = rules(("self.type == 'Divided' || !has(self.weights)", "weights need type: Divided"))

    type: Literal["Duplicated", "Divided"] = "Duplicated"
    """Every cluster runs all of them, or the clusters share them."""
    weights: Annotated[list[ReplicaWeight], Field(max_length=100)] | None = None
    """A cluster takes the first weight that matches it, or else 0. Absent: by free capacity."""
    reschedule_after_seconds: Count | None = None
    """Without weights, how long replicas may be unschedulable before they move. Absent: 60."""


class ClusterGroup(Model):
    """Clusters that are liked equally well."""

    name: Annotated[str, Field(min_length=1, max_length=63)]
    """The group's name."""
    label_selector: LabelSelector | None = None
    """Its clusters. A cluster belongs to the first group that matches. Absent: all that are left."""


ClusterGroups = Annotated[
    list[ClusterGroup],
    Field(
        min_length=1,
        max_length=20,
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
    ),
]


class Rebalance(Model):
    """Moves copies and replicas to a better cluster."""

    after_seconds: Count = 600
    """How long that cluster must have been both healthy and the better one."""


class ApplicationFailover(Model):
    """Moves a copy that stays unavailable, if its revision is stable or available on another cluster."""

    after_seconds: Count = 300
    """How long the copy must be unavailable."""


_DIVIDES = "(has(self.replicas) && self.replicas.type == 'Divided')"


def _needs_a_choice(field: str) -> tuple[str, str]:
    return (
        f"!has(self.{field}) || self.placementType == 'PickN' || has(self.clusterGroups) || {_DIVIDES}",
        f"{field} needs somewhere to move to: "
        "use placementType: PickN or replicas.type: Divided, or give clusterGroups",
    )


class Failover(Model):
    """Moves a placement off a cluster that fails. It needs PickN, divided replicas or `clusterGroups`."""

    after_seconds: Count = 300
    """How long a cluster must be not Ready."""
    application: ApplicationFailover | None = None
    """Also moves a copy that fails on a healthy cluster. Absent: only a failed cluster is left."""


class Policy(Model):
    """Which clusters get the objects."""

    model_config = rules(
        (
            "(self.placementType == 'PickFixed') == (has(self.clusterNames) && size(self.clusterNames) > 0)",
            "placementType: PickFixed needs clusterNames, and clusterNames needs placementType: PickFixed",
        ),
        (
            "(self.placementType == 'PickN') == has(self.numberOfClusters)",
            "placementType: PickN needs numberOfClusters, and numberOfClusters needs placementType: PickN",
        ),
        ("self.placementType != 'PickFixed' || !has(self.affinity)", "PickFixed takes no affinity"),
        (
            "self.placementType == 'PickN' || !has(self.topologySpreadConstraints)"
            " || size(self.topologySpreadConstraints) == 0",
            "topologySpreadConstraints need placementType: PickN",
        ),
        (
            f"!has(self.clusterGroups) || self.placementType != 'PickFixed' || {_DIVIDES}",
            "PickFixed takes clusterGroups only with replicas.type: Divided",
        ),
        _needs_a_choice("failover"),
        _needs_a_choice("rebalance"),
    )

    placement_type: Literal["PickAll", "PickN", "PickFixed"] = "PickAll"
    """Every cluster that matches, the best few, or the named ones."""
    cluster_names: ClusterNames | None = None
    """The clusters for PickFixed."""
    number_of_clusters: Count | None = None
    """How many clusters PickN chooses."""
    affinity: Affinity | None = None
    """Which clusters may be chosen, and which are liked best."""
    cluster_groups: ClusterGroups | None = None
    """In order of preference. Copies and replicas fill a group before they use the next, and PickAll with
    whole copies uses one group at a time. A cluster in no group is not chosen."""
    topology_spread_constraints: Annotated[list[SpreadConstraint], Field(max_length=10)] | None = None
    """How PickN spreads its clusters."""
    tolerations: Annotated[list[Toleration], Field(max_length=100)] | None = None
    """The taints that do not keep this placement away."""
    replicas: ReplicaPolicy | None = None
    """Whether the clusters share the replicas."""
    failover: Failover | None = None
    """Moves the placement off a cluster that fails. Absent: it stays."""
    rebalance: Rebalance | None = None
    """Moves copies and replicas back to a better cluster. Absent: only `pennant rebalance` does."""
    move_volumes: bool = False
    """Let an edit, a drain, a rebalance or application failover move a copy that has volume claims without
    approval. The data does not move."""

    @property
    def groups(self) -> Sequence[ClusterGroup]:
        return self.cluster_groups or ()

    @property
    def cluster_affinity(self) -> ClusterAffinity:
        return (self.affinity and self.affinity.cluster_affinity) or ClusterAffinity()

    @property
    def divides(self) -> bool:
        return self.replicas is not None and self.replicas.type == "Divided"
