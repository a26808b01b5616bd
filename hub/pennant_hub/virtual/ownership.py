"""How the hub tells what it made for a VirtualCluster from what merely has the same name."""

import hashlib

import orjson

from pennant_common.api.virtual import VIRTUAL_CLUSTER
from pennant_common.kube.objects import Key, Obj, annotations_of, dig

FIELD_MANAGER = "pennant-virtual"
MARKED = f"{VIRTUAL_CLUSTER}=true"


def marked(owner: Key, name: str, namespace: str = "", annotations: dict[str, str] | None = None) -> Obj:
    """The metadata of an object that belongs to a VirtualCluster."""
    return {
        "name": name,
        **({"namespace": namespace} if namespace else {}),
        "labels": {VIRTUAL_CLUSTER: "true"},
        "annotations": {VIRTUAL_CLUSTER: str(owner), **(annotations or {})},
    }


def owners(obj: Obj) -> list[Key]:
    """The VirtualCluster that an object belongs to, if any."""
    # A MemberCluster that was just replaced has it only in its status.
    recorded = dig(obj, "status", "pinned", "virtualCluster", default="")
    namespace, _, name = annotations_of(obj).get(VIRTUAL_CLUSTER, recorded).partition("/")
    return [Key(namespace, name)] if name else []


def digest(value: object) -> str:
    """Tells whether something changed. Secret input must hold a random key, or it could be guessed."""
    data = value if isinstance(value, bytes) else orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(data).hexdigest()[:20]
