"""Objects as one compressed string, which an API server caches far more cheaply than the objects."""

import base64
import gzip
import zlib
from collections.abc import Sequence
from typing import Any

import orjson

from pennant_common.api import limits
from pennant_common.kube.objects import Obj, dig

PACKED = "packed"
"""The name of the field, and of the agent's ability to read it."""

_WHOLE_FLOAT_ENDINGS = (b".0,", b".0}", b".0]")


class UnpackError(Exception):
    """The message holds none of the data."""


def compress(text: bytes) -> str:
    return base64.b64encode(gzip.compress(text, compresslevel=6, mtime=0)).decode()


def decompress(packed: str, limit: int) -> Any:
    """The JSON value in `packed`. It never expands to more than `limit` bytes."""
    stream = zlib.decompressobj(wbits=31)
    try:
        text = stream.decompress(base64.b64decode(packed), limit + 1)
        if len(text) > limit:
            raise UnpackError(f"the packed data expands to over {limit / limits.MIB:.1f} MiB")
        if not stream.eof or stream.unused_data:
            raise UnpackError("the packed data is not one whole gzip stream")
        return orjson.loads(text)
    except (TypeError, ValueError, zlib.error):
        raise UnpackError("the packed data is not JSON, compressed with gzip, in base64") from None


def pack_objects(objects: Sequence[Obj]) -> str | None:
    """None if etcd could not hold the result, as with the largest objects when they do not compress.

    An API server sorts keys and writes 2.0 as 2. So does this, so that an object reads the same either way.
    """
    text = orjson.dumps(objects, option=orjson.OPT_SORT_KEYS)
    if any(ending in text for ending in _WHOLE_FLOAT_ENDINGS):
        text = orjson.dumps(_with_integers(orjson.loads(text)))
    packed = compress(text)
    return packed if len(packed) <= limits.OBJECT_BYTES and len(text) <= limits.UNPACKED_BYTES else None


def unpack_objects(packed: str) -> list[Obj]:
    objects = decompress(packed, limits.UNPACKED_BYTES)
    if not isinstance(objects, list) or not all(isinstance(each, dict) for each in objects):
        raise UnpackError("the packed data is not a list of objects")
    if len(objects) > limits.REVISION_OBJECTS:
        raise UnpackError(f"the packed data holds over {limits.REVISION_OBJECTS} objects")
    return objects


def is_packed(spec: Obj) -> bool:
    """Whether a Work is in the form that only an agent with the ability `packed` can read."""
    return PACKED in dig(spec, "delivery", "requires", default=())


def manifests_in(spec: Obj) -> list[Obj]:
    """The manifests in one Work's spec, in either form. Raises UnpackError."""
    plain: list[Obj] = dig(spec, "workload", "manifests", default=[])
    packed = dig(spec, "workload", PACKED)
    if packed is None:
        # An older CRD drops the field, and that must not read as an order to delete every object.
        if is_packed(spec) and not (plain or dig(spec, "delivery", "partHashes")):
            raise UnpackError("spec.workload.packed is missing; upgrade the hub's CRDs")
        return plain
    if plain or not is_packed(spec):
        raise UnpackError("spec.workload.packed is for the hub to write; use spec.workload.manifests alone")
    return unpack_objects(packed)


def _with_integers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_integers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**63 else value
