"""What mirroring needs to know of an object on the hub."""

import hashlib
from dataclasses import dataclass
from typing import Any

import orjson

from pennant_common.kinds.builtin import built_in
from pennant_common.kube.objects import Identity, Obj, dig, generation_of, uid_of
from pennant_hub.placement.revisions.selection.strip import strip

FIELD_MANAGER = "pennant-mirror"


@dataclass(frozen=True, slots=True)
class Original:
    identity: Identity
    uid: str
    generation: int
    digest: bytes
    status: Obj
    rivals: tuple[str, ...]
    """The other managers that have written the fields that mirroring would."""
    takes_status: bool


def original_of(obj: Obj) -> Original:
    managers = dig(obj, "metadata", "managedFields", default=())
    identity = Identity.of(obj)
    return Original(
        identity,
        uid_of(obj),
        generation_of(obj),
        digest_of(strip(obj)),
        obj.get("status") or {},
        tuple(sorted({entry.get("manager", "") for entry in managers if _is_rival(entry, identity)})),
        takes_status(obj),
    )


def takes_status(obj: Obj) -> bool:
    """Of Services, only a LoadBalancer may have addresses in its status."""
    return (obj["apiVersion"], obj["kind"]) != ("v1", "Service") or dig(obj, "spec", "type") == "LoadBalancer"


def digest_of(stripped: Obj) -> bytes:
    return hashlib.sha256(orjson.dumps(stripped, option=orjson.OPT_SORT_KEYS)).digest()


def shows(status: Obj, wanted: Obj) -> bool:
    """Whether a stored status says what is wanted, but for zeros and what the server fills in."""
    return bool(_essence(status) == _essence(wanted))


def _essence(value: Any) -> Any:
    if isinstance(value, list):
        return [_essence(item) for item in value]
    if isinstance(value, dict):
        return {key: rest for key, item in value.items() if key != "ipMode" and (rest := _essence(item))}
    return value


def _is_rival(entry: Obj, identity: Identity) -> bool:
    if entry.get("subresource") != "status" or entry.get("manager") == FIELD_MANAGER:
        return False
    fields = dig(entry, "fieldsV1", "f:status", default={})
    return (
        "f:loadBalancer" in fields if built_in(identity.group_kind).sums == "load_balancer" else bool(fields)
    )
