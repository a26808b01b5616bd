"""Notices when etcd has lost its volumes, since it then starts empty and passes every probe."""

from pennant_common.kube.client import Client
from pennant_common.kube.objects import Obj, annotations_of, dig, namespace_of
from pennant_common.kube.resources import PERSISTENT_VOLUME_CLAIMS, STATEFUL_SETS
from pennant_hub.virtual.native.layout import ETCD
from pennant_hub.virtual.native.manifests import PROGRAM
from pennant_hub.virtual.provisioner import Progress, State

_VOLUMES = "pennant.dev/volumes"


async def data_loss(client: Client, etcd: Obj) -> Progress | None:
    """For an etcd that serves. One member that kept its volume has all the data."""
    namespace, noted = namespace_of(etcd), annotations_of(etcd).get(_VOLUMES, "").split()
    claims = await client.list(PERSISTENT_VOLUME_CLAIMS, namespace, labels=f"{PROGRAM}={ETCD}")
    bound = sorted(filter(None, (dig(claim, "spec", "volumeName") for claim in claims)))
    if noted and bound and set(noted).isdisjoint(bound):
        message = (
            f"etcd no longer runs on its volume {', '.join(noted)}; bind that again, or accept the present "
            f"data with `kubectl -n {namespace} annotate statefulset {ETCD} {_VOLUMES}-`"
        )
        return Progress(State.FAILED, "DataLost", message, 30)
    if bound and bound != noted:
        patch = {"metadata": {"annotations": {_VOLUMES: " ".join(bound)}}}
        await client.patch(STATEFUL_SETS, ETCD, namespace, patch)
    return None
