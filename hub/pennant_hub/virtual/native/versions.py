"""Decides whether a cluster takes the ClusterVersion that it names, or stays on its copy of the last one."""

import base64
import re
from dataclasses import dataclass
from typing import Self

import orjson

from pennant_common.api.virtual import DEFAULT_CLUSTER_VERSION, ClusterVersionSpec, VirtualClusterApproval
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Obj, dig, generation_of, name_of, uid_of
from pennant_common.kube.resources import SECRETS
from pennant_hub.virtual.approvals import held, is_approved
from pennant_hub.virtual.native import manifests, programs
from pennant_hub.virtual.native.layout import API_SERVER, ETCD, Layout
from pennant_hub.virtual.ownership import FIELD_MANAGER, digest, marked
from pennant_hub.virtual.provisioner import Progress, State, Tenant, failed

# Beside the data, so that it outlives the CRDs and is part of the namespace's backup.
_SECRET = "cluster-version"
_KEY = "version.json"


@dataclass(frozen=True)
class Copy:
    """The ClusterVersion that a cluster took last."""

    name: str
    uid: str
    spec: Obj

    @classmethod
    def of(cls, version: Obj) -> Self:
        return cls(name_of(version), uid_of(version), version["spec"])

    @classmethod
    async def read(cls, client: Client, layout: Layout) -> Self | None:
        data = dig(await client.find(SECRETS, _SECRET, layout.namespace), "data", _KEY)
        return cls(**orjson.loads(base64.b64decode(data))) if data else None

    async def write(self, client: Client, layout: Layout) -> None:
        data = {_KEY: base64.b64encode(orjson.dumps(self)).decode()}
        secret = {"metadata": marked(layout.owner, _SECRET, layout.namespace), "data": data}
        await client.apply(SECRETS, secret, field_manager=FIELD_MANAGER, force=True)


def name_for(tenant: Tenant) -> str:
    return tenant.cluster.spec.cluster_version_name or DEFAULT_CLUSTER_VERSION


def objection_to(
    tenant: Tenant, version: Obj | None, copy: Copy | None, live: dict[str, Obj]
) -> Progress | None:
    """Why the cluster does not take `version`. `live` has its StatefulSets, by program."""
    name = name_for(tenant)
    if version is None:
        return failed("NoClusterVersion", f"there is no ClusterVersion {name}; create it or name another")
    spec = ClusterVersionSpec.parse(version["spec"])
    if flaw := manifests.flaw_of(spec):
        return failed("InvalidClusterVersion", f"ClusterVersion {name}: {flaw}; correct it")
    if copy and copy.spec == version["spec"]:
        return None
    has_served = tenant.has_run or programs.served_image(live.get(API_SERVER))
    downgrades = _downgrades(spec, live, copy if has_served else None)
    approval = _approval(tenant, version, spec, downgrades)
    waits = not is_approved(tenant, approval)
    if waits and has_served and _is_replacement(version, copy, live):
        cause = f"ClusterVersion {name} was deleted and came back changed, so the cluster stays as it was"
        return held(tenant, State.DONE if copy else State.FAILED, "VersionReplaced", cause, approval)
    if (members := _etcd_members(live.get(ETCD))) not in (None, manifests.replicas_of(spec.etcd.statefulset)):
        message = f"a running etcd cannot be resized; use a ClusterVersion that gives it {members}"
        return failed("EtcdResized", message)
    if waits and downgrades:
        cause = f"ClusterVersion {name} would downgrade {downgrades}"
        return held(tenant, State.FAILED, "DowngradeHeld", cause, approval)
    return None


def _approval(
    tenant: Tenant, version: Obj, spec: ClusterVersionSpec, downgrades: str
) -> VirtualClusterApproval:
    """Its token ends with the next edit of either object, so it never grants a later change."""
    cluster = tenant.cluster.metadata
    token = digest([cluster.uid, cluster.generation, uid_of(version), generation_of(version)])[:8]
    images = ", ".join(manifests.image_of(c.statefulset) for c in manifests.components(spec).values())
    message = f"{tenant.key} would take ClusterVersion {name_of(version)}, with {images}"
    if downgrades:
        message += f". That downgrades {downgrades}, and an older program may not read the data"
    return VirtualClusterApproval(type="ClusterVersion", token=f"version:{token}", message=message)


def _is_replacement(version: Obj, copy: Copy | None, live: dict[str, Obj]) -> bool:
    if copy:
        return copy.name == name_of(version) and copy.uid != uid_of(version)
    # With no copy to compare, one that is younger than the cluster must describe what runs.
    created = version["metadata"]["creationTimestamp"]
    if all(created <= found["metadata"]["creationTimestamp"] for found in live.values()):
        return False
    components = manifests.components(ClusterVersionSpec.parse(version["spec"]))
    return not all(
        program in components and _contains(found["spec"], components[program].statefulset["spec"])
        for program, found in live.items()
    )


def _contains(whole: object, part: object) -> bool:
    """The hub and the API server add fields and list items to what a ClusterVersion says."""
    if isinstance(part, dict):
        return all(_contains(dig(whole, key), value) for key, value in part.items())
    if isinstance(part, list):
        items = whole if isinstance(whole, list) else []
        return all(any(_contains(item, wanted) for item in items) for wanted in part)
    return whole == part or (whole is None and not part)


def _downgrades(spec: ClusterVersionSpec, live: dict[str, Obj], copy: Copy | None) -> str:
    """From the images that have served, so that an upgrade which never started can be taken back.

    A StatefulSet that was deleted takes that record along, but not its data. Then the copy counts.
    """
    taken = manifests.components(ClusterVersionSpec.parse(copy.spec)) if copy else {}
    images = {program: manifests.image_of(component.statefulset) for program, component in taken.items()}
    found = []
    for program, component in manifests.components(spec).items():
        old = programs.served_image(live.get(program)) or images.get(program, "")
        if is_older(new := manifests.image_of(component.statefulset), old):
            found.append(f"{program} from {old} to {new}")
    return " and ".join(found)


def is_older(image: str, other: str) -> bool:
    """By the numbers that both tags have."""
    pairs = list(zip(_numbers(image), _numbers(other), strict=False))
    return [ours for ours, _ in pairs] < [theirs for _, theirs in pairs]


def _numbers(image: str) -> list[int]:
    tag = image.partition("@")[0].rpartition("/")[2].partition(":")[2]
    found = re.match(r"v?([0-9]{1,9}(\.[0-9]{1,9}){1,2})", tag)
    return [int(number) for number in found[1].split(".")] if found else []


def _etcd_members(etcd: Obj | None) -> int | None:
    """Those that it was started with, so that a scale by hand is still undone."""
    env = dig(etcd, "spec", "template", "spec", "containers", 0, "env", default=())
    servers = next((entry["value"] for entry in env if entry["name"] == "PENNANT_ETCD_SERVERS"), None)
    return len(servers.split(",")) if servers else None
