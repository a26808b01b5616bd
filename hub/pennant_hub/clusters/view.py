"""The thin view of a MemberCluster that the hub caches."""

from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

import orjson

from pennant_common.api import conditions, names
from pennant_common.api.cluster import MemberClusterSpec, Pinned, Taint
from pennant_common.api.virtual import VIRTUAL_CLUSTER
from pennant_common.api.window import Window
from pennant_common.kube import objects
from pennant_common.kube.objects import Obj
from pennant_common.kube.quantity import parse_quantity
from pennant_common.protocol.packed import PACKED
from pennant_hub.clusters.apis import Apis, Kind, apis_of
from pennant_hub.clusters.capacity import NOT_REPORTED, Capacity, capacity_of

_NOT_FACTS = ("conditions", "observedGeneration", "apiEnablements", "pinned")


@dataclass(frozen=True, slots=True)
class Stored:
    """What only the controllers that write a MemberCluster need of it."""

    spec: MemberClusterSpec = field(default_factory=MemberClusterSpec)  # with what is pinned put back
    pinned: Pinned = field(default_factory=Pinned)
    is_recorded: bool = True  # whether the status has all that is pinned
    is_intact: bool = True  # whether the spec and the annotations do
    generation: int = 0
    resource_version: str = ""
    finalizers: tuple[str, ...] = ()
    forced: bool = False
    conditions: tuple[Obj, ...] = ()
    facts: bytes = b"{}"  # the rest of the status, as JSON with sorted keys
    apis: Apis | None = None


@dataclass(frozen=True, slots=True)
class ClusterView:
    """Two views are equal when they are the same to a placement."""

    name: str
    uid: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    taints: tuple[Taint, ...] = ()
    joined: bool = False
    ready: bool | None = None  # None is Unknown
    ready_since: float = 0.0  # when Ready last changed, in seconds since the epoch
    nodes_lost_at: float | None = None  # since when none of its nodes is Ready
    leaving: bool = False
    suspended: bool = False
    windows: tuple[Window, ...] = field(default=(), kw_only=True)
    time_zone: str | None = field(default=None, kw_only=True)
    cluster_id: str | None = None
    public_key: str | None = None
    properties: dict[str, Decimal] = field(default_factory=dict)
    capacity: Capacity = NOT_REPORTED
    scale_up_seconds: int | None = None  # None for a cluster that adds no nodes by itself
    kinds: frozenset[Kind] = frozenset()  # empty if not reported
    orphans: frozenset[str] = frozenset()  # the placements whose objects run there with no Work
    cluster_scoped: frozenset[tuple[str, str]] = frozenset()  # of the kinds that are not built in
    version: str = ""  # of Kubernetes
    reads_packed: bool = False  # its agent says so
    stored: Stored = field(default=Stored(), compare=False, repr=False)

    @property
    def namespace(self) -> str:
        return names.cluster_namespace(self.name)

    @property
    def reference(self) -> Obj:
        """Enough of the object to be the subject of an Event."""
        metadata = {"name": self.name, "uid": self.uid}
        return {"apiVersion": names.API_VERSION, "kind": "MemberCluster", "metadata": metadata}


def view_of(obj: Obj) -> ClusterView:
    """Health counts whatever generation it was judged for: an edit of the spec does not change it."""
    status = obj.get("status") or {}
    stored = _stored(obj, status)
    spec, identity = stored.spec, stored.spec.identity
    ready = conditions.find(stored.conditions, "Ready") or {}
    nodes = conditions.find(stored.conditions, "NodesReady") or {}
    since = ready.get("lastTransitionTime")
    return ClusterView(
        name=objects.name_of(obj),
        uid=objects.uid_of(obj),
        labels=names.cluster_labels(objects.name_of(obj), objects.labels_of(obj)),
        taints=tuple(spec.taints or ()),
        joined=(conditions.find(stored.conditions, "Joined") or {}).get("status") == "True",
        ready={"True": True, "False": False}.get(ready.get("status", "")),
        ready_since=conditions.seconds_of(since) if since else 0.0,
        nodes_lost_at=conditions.seconds_of(nodes["lastTransitionTime"])
        if nodes.get("status") == "False"
        else None,
        leaving=objects.is_terminating(obj),
        suspended=spec.suspend,
        windows=tuple(spec.windows or ()),
        time_zone=spec.time_zone,
        cluster_id=identity.cluster_id if identity else None,
        public_key=identity.public_key if identity else None,
        properties=_numbers(status.get("properties") or {}),
        capacity=capacity_of(status.get("resourceSummary") or {}),
        scale_up_seconds=spec.node_autoscaling.scale_up_seconds if spec.node_autoscaling else None,
        kinds=stored.apis.kinds if stored.apis else frozenset(),
        orphans=frozenset(filter(None, (each.get("placement") for each in status.get("orphans") or ()))),
        cluster_scoped=stored.apis.cluster_scoped if stored.apis else frozenset(),
        version=status.get("kubernetesVersion", ""),
        reads_packed=PACKED in (status.get("agentAbilities") or ()),
        stored=stored,
    )


def facts_of(status: Obj) -> bytes:
    facts = {key: value for key, value in status.items() if key not in _NOT_FACTS}
    return bytes(memoryview(orjson.dumps(facts, option=orjson.OPT_SORT_KEYS)))  # the copy drops spare room


def _stored(obj: Obj, status: Obj) -> Stored:
    spec, recorded = MemberClusterSpec.parse(obj.get("spec")), Pinned.parse(status.get("pinned"))
    owner = objects.annotations_of(obj).get(VIRTUAL_CLUSTER)
    written = Pinned(identity=spec.identity, host_tenure=spec.host_tenure, virtual_cluster=owner)
    pinned = _pinned(recorded, written)
    return Stored(
        spec=spec.model_copy(update={"identity": pinned.identity, "host_tenure": pinned.host_tenure}),
        pinned=pinned,
        is_recorded=pinned == recorded,
        is_intact=pinned == written,
        generation=objects.generation_of(obj),
        resource_version=objects.resource_version_of(obj),
        finalizers=tuple(objects.finalizers_of(obj)),
        forced=objects.annotations_of(obj).get(names.FORCE_LEAVE) == "true",
        conditions=tuple(status.get("conditions") or ()),
        facts=facts_of(status),
        apis=apis_of(status["apiEnablements"]) if status.get("apiEnablements") else None,
    )


def _pinned(recorded: Pinned, written: Pinned) -> Pinned:
    """The status outranks the spec, so that a replace with an old export brings no revoked key back."""
    tenures = filter(None, (written.host_tenure, recorded.host_tenure))
    return Pinned(
        identity=recorded.identity or written.identity,
        host_tenure=max(tenures, key=lambda tenure: tenure.number, default=None),
        virtual_cluster=written.virtual_cluster or recorded.virtual_cluster,
    )


def _numbers(properties: Obj) -> dict[str, Decimal]:
    numbers = {}
    for name, quantity in properties.items():
        with suppress(ValueError):  # a property that is no quantity counts as absent
            numbers[name] = parse_quantity(quantity)
    return numbers
