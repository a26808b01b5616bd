"""Makes an agent on a former host give up the member's Lease, even if the hub cannot reach that host.

The Lease alone keeps two agents from acting at once. The tenure on it says which of them should.
"""

from pennant_common.api.names import SYSTEM_NAMESPACE
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Obj, annotations_of, resource_version_of
from pennant_common.kube.resources import LEASES

LEASE = "pennant-agent"


def successor(lease: Obj | None, tenure: str) -> str:
    """The number of a later tenure, if the Lease has one."""
    key, number = _parts(tenure)
    found = annotations_of(lease or {}).get(key, "")
    return found if number.isdecimal() and found.isdecimal() and int(found) > int(number) else ""


async def claim(member: Client, tenure: str) -> str:
    """Put the tenure on the Lease, or give the later one that is there."""
    client, (key, number) = member.unfenced(), _parts(tenure)
    lease = await client.find(LEASES, LEASE, SYSTEM_NAMESPACE)
    if not number or successor(lease, tenure) or annotations_of(lease or {}).get(key) == number:
        return successor(lease, tenure)
    metadata: Obj = {"name": LEASE, "namespace": SYSTEM_NAMESPACE, "annotations": {key: number}}
    if lease is None:
        await client.create(LEASES, {"metadata": metadata})
    else:
        metadata["resourceVersion"] = resource_version_of(lease)
        await client.patch(LEASES, LEASE, SYSTEM_NAMESPACE, {"metadata": metadata})
    return ""


def _parts(tenure: str) -> tuple[str, str]:
    """Each lineage has a key of its own, so a second import under another name displaces nobody."""
    lineage, _, number = tenure.partition("/")
    return f"tenure.pennant.dev/{lineage}", number
