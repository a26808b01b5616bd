"""Keeps the ClusterVersion `default` there, and able to start."""

from importlib import resources

import yaml

from pennant_common.api.resources import CLUSTER_VERSIONS
from pennant_common.api.virtual import DEFAULT_CLUSTER_VERSION
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Obj
from pennant_hub.virtual.ownership import digest

# The spec that release 0.1.0 installed, whose API server cannot start. Today's may replace it only as long
# as both name the same images, since upgrading the hub must not upgrade clusters.
_BROKEN = "92af1e5301c81c90ce14"


async def keep_default(client: Client) -> Obj:
    """Creates it if it is missing, and mends it if it is still as a release installed it."""
    found = await client.find(CLUSTER_VERSIONS, DEFAULT_CLUSTER_VERSION)
    if found is None:
        return await client.create(CLUSTER_VERSIONS, default_version())
    if digest(found["spec"]) == _BROKEN:
        return await client.update(CLUSTER_VERSIONS, found | {"spec": default_version()["spec"]}, strict=True)
    return found


def default_version() -> Obj:
    version: Obj = yaml.safe_load(resources.files(__package__).joinpath("default.yaml").read_text())
    return version
