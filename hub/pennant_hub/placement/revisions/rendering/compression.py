"""A manifest in an envelope may have its body compressed, to fit the annotation of `kubectl apply`."""

from typing import Any

import orjson

from pennant_common.api.limits import OBJECT_BYTES
from pennant_common.api.work import DIRECTIVES
from pennant_common.kube.objects import Obj, dig
from pennant_common.protocol.packed import UnpackError, compress, decompress

GZIP = "gzip"
_PLAIN = ("apiVersion", "kind", "metadata")


def is_compressed(manifest: Any) -> bool:
    return dig(manifest, DIRECTIVES, GZIP) is not None


def compressed(manifest: Obj) -> Obj:
    body = orjson.dumps({key: value for key, value in manifest.items() if key not in _PLAIN})
    return {key: manifest[key] for key in _PLAIN} | {DIRECTIVES: {GZIP: compress(body)}}


def decompressed(manifest: Obj) -> Obj | None:
    """None if it is damaged, or would be larger than an object may be."""
    try:
        body = decompress(manifest[DIRECTIVES][GZIP], OBJECT_BYTES)
    except UnpackError:
        return None
    if not isinstance(body, dict):
        return None
    return body | {key: value for key, value in manifest.items() if key != DIRECTIVES}
