"""The Secret beside a VirtualCluster that holds its kubeconfig."""

import base64
from dataclasses import dataclass
from typing import Self

from pennant_common.api.conditions import seconds_of, timestamp
from pennant_common.api.virtual import KUBECONFIG_KEY
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Obj, annotations_of, dig, key_of, name_of, namespace_of, uid_of
from pennant_common.kube.resources import SECRETS
from pennant_hub.virtual.ownership import FIELD_MANAGER, marked, owners
from pennant_hub.virtual.provisioner import Access

_ENDPOINT = "pennant.dev/endpoint"
_EXPIRES = "pennant.dev/expires"


@dataclass(frozen=True)
class KubeconfigSecret:
    client: Client
    cluster: Obj
    name: str
    stored: Obj | None

    @classmethod
    async def read(cls, client: Client, cluster: Obj) -> Self:
        name = f"{name_of(cluster)}-kubeconfig"
        return cls(client, cluster, name, await client.find(SECRETS, name, namespace_of(cluster)))

    @property
    def is_foreign(self) -> bool:
        return self.stored is not None and owners(self.stored) != [key_of(self.cluster)]

    @property
    def access(self) -> Access | None:
        """Not that of an earlier VirtualCluster of this name, whose Secret has yet to be collected."""
        data = dig(self.stored, "data", KUBECONFIG_KEY)
        owner = dig(self.stored, "metadata", "ownerReferences", 0, "uid")
        if self.stored is None or not data or owner != uid_of(self.cluster):
            return None
        notes = annotations_of(self.stored)
        expires = seconds_of(notes[_EXPIRES]) if _EXPIRES in notes else None
        return Access(base64.b64decode(data), notes.get(_ENDPOINT, ""), expires)

    async def write(self, access: Access) -> None:
        if self.access and _body(self.access) == _body(access):
            return
        notes, data = _body(access)
        metadata = marked(key_of(self.cluster), self.name, namespace_of(self.cluster), notes)
        # With a controller as its owner, no placement of the namespace carries it to members.
        owner = {key: self.cluster[key] for key in ("apiVersion", "kind")}
        owner |= {"name": name_of(self.cluster), "uid": uid_of(self.cluster), "controller": True}
        secret = {"metadata": metadata | {"ownerReferences": [owner]}, "data": data}
        await self.client.apply(SECRETS, secret, field_manager=FIELD_MANAGER, force=True)

    async def delete(self) -> None:
        if self.stored and not self.is_foreign:
            namespace, uid = namespace_of(self.stored), uid_of(self.stored)
            await self.client.delete(SECRETS, self.name, namespace, uid=uid, missing_ok=True)


def _body(access: Access) -> tuple[dict[str, str], dict[str, str]]:
    notes = {_ENDPOINT: access.endpoint, **({_EXPIRES: timestamp(access.expires)} if access.expires else {})}
    return notes, {KUBECONFIG_KEY: base64.b64encode(access.kubeconfig).decode()}
