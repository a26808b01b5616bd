"""Changes a cluster's taints without losing one that the hub sets at the same moment."""

from collections.abc import Collection

from pennant_cli.connections import connected
from pennant_cli.lookup import require_cluster
from pennant_cli.target import Target
from pennant_cli.wait import retry_on_conflict
from pennant_common.api.resources import MEMBER_CLUSTERS
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Obj, dig, resource_version_of


async def change_taints(
    at: Target, name: str, *, add: Collection[Obj] = (), remove: Collection[str] = ()
) -> bool:
    """Add taints, and remove those with the given keys. Gives whether anything changed."""
    async with connected(at, "hub") as hub:
        return await retry_on_conflict(lambda: _change(hub, name, add, remove))


async def _change(hub: Client, name: str, add: Collection[Obj], remove: Collection[str]) -> bool:
    cluster = await require_cluster(hub, name)
    before = dig(cluster, "spec", "taints", default=[])
    after = [taint for taint in before if taint["key"] not in remove]
    present = [(taint["key"], taint["effect"]) for taint in after]
    after += [taint for taint in add if (taint["key"], taint["effect"]) not in present]
    if after == before:
        return False
    version = {"resourceVersion": resource_version_of(cluster)}
    await hub.patch(MEMBER_CLUSTERS, name, "", {"metadata": version, "spec": {"taints": after or None}})
    return True
