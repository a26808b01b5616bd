"""What to order for a VirtualCluster, and how to read what the cloud says of it."""

import json
import re
from typing import NamedTuple

import orjson

from pennant_common.api.conditions import seconds_of
from pennant_common.api.virtual import VirtualCluster
from pennant_common.kube.errors import KubeconfigError
from pennant_common.kube.kubeconfig import parse_kubeconfig
from pennant_common.kube.objects import Obj, dig, uid_of
from pennant_hub.hosted.kubeconfigs import vetted
from pennant_hub.virtual.aliyun.errors import NoAnswer
from pennant_hub.virtual.aliyun.settings import LOG_PROJECTS, RESOURCE_TYPES, Settings, listed
from pennant_hub.virtual.provisioner import Access

_NAME_CHARS = 63
_UID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# In an order as JSON. An add-on's settings are JSON in a string, so their quotes are escaped.
_NAMED_LOG_PROJECT = re.compile(r'(sls_project_name|controlplane_log_project)\\*"\s*:\s*\\*"[^"\\]')
# On a cluster whose order named one, since the settings may have changed by the time that it is deleted.
_SHARES_LOGS = {"key": "pennant-shares-log-project", "value": "true"}

SERVING = frozenset({"running", "updating", "upgrading", "scaling", "removing", "draining"})
BROKEN = frozenset(
    {
        "failed",
        "updating_failed",
        "inactive",
        "stopped",
        "unavailable",
        "disconnected",
        "deleting",
        "deleted",
        "delete_failed",
    }
)


class Endpoint(NamedTuple):
    url: str
    private: bool


def name_in_cloud(cluster: VirtualCluster) -> str:
    """The whole UID is in it, so no other VirtualCluster ever has this name."""
    uid = cluster.metadata.uid or ""
    return f"{cluster.metadata.name[: _NAME_CHARS - len(uid) - 1]}-{uid}"


def name_before_uid(cluster: VirtualCluster) -> str:
    return name_in_cloud(cluster).removesuffix(cluster.metadata.uid or "")


def id_among(found: list[Obj], cluster: VirtualCluster) -> str | None:
    name = name_in_cloud(cluster)
    return next((str(each["cluster_id"]) for each in found if each.get("name") == name), None)


def namesakes(found: list[Obj], cluster: VirtualCluster) -> list[Obj]:
    """Those that were ordered for a VirtualCluster of this name, and are not being deleted."""
    name = re.compile(re.escape(name_before_uid(cluster)) + _UID)
    return [
        each for each in found if name.fullmatch(each.get("name", "")) and each.get("state") != "deleting"
    ]


def is_owned(described: Obj, owners: list[Obj]) -> bool:
    return any(
        described["name"].endswith(uid_of(owner))
        or described["cluster_id"] == dig(owner, "status", "providerID")
        for owner in owners
    )


def order_for(cluster: VirtualCluster, settings: Settings) -> Obj:
    chosen = {
        "name": name_in_cloud(cluster),
        "cluster_type": "ManagedKubernetes",
        "profile": settings.profile,
        "region_id": settings.region,
        "zone_ids": listed(settings.zone),
        "vpcid": settings.vpc,
        "vswitch_ids": listed(settings.vswitches),
        "cluster_domain": cluster.spec.cluster_domain,
        "service_cidr": cluster.spec.service_cidr,
    }
    given = {key: value for key, value in chosen.items() if value}
    order = {**(settings.parameters or {}), **given, "endpoint_public_access": settings.public_access}
    if _names_log_project(settings) and isinstance(tags := order.get("tags") or [], list):
        order["tags"] = [*tags, _SHARES_LOGS]
    return order


def delete_options(described: Obj, settings: Settings) -> list[Obj]:
    """Unless it is told otherwise, the cloud keeps all of these but SLB, and goes on charging for them."""
    retained = set(listed(settings.retain))
    # A log project that the order names was there before the cluster, and may hold others' logs.
    if _SHARES_LOGS in (described.get("tags") or ()) or _names_log_project(settings):
        retained.update(LOG_PROJECTS)
    return [
        {"resource_type": type_, "delete_mode": "retain" if type_ in retained else "delete"}
        for type_ in RESOURCE_TYPES
    ]


def _names_log_project(settings: Settings) -> bool:
    return bool(_NAMED_LOG_PROJECT.search(json.dumps(settings.parameters)))


def endpoint_of(described: Obj) -> Endpoint | None:
    """By what the cluster has now, which need not be what was ordered."""
    try:
        urls = orjson.loads(described.get("master_url") or "{}")
    except orjson.JSONDecodeError:
        return None
    public, private = dig(urls, "api_server_endpoint"), dig(urls, "intranet_api_server_endpoint")
    return Endpoint(str(public or private), not public) if public or private else None


def access_of(answer: Obj, endpoint: Endpoint) -> Access:
    kubeconfig = str(answer.get("config") or "").encode()
    try:
        vetted(parse_kubeconfig(kubeconfig))
        expires = seconds_of(answer["expiration"]) if answer.get("expiration") else None
    except (KubeconfigError, ValueError) as error:
        raise NoAnswer(f"the cloud sent a kubeconfig that cannot be used: {error}") from None
    return Access(kubeconfig, endpoint.url, expires)
