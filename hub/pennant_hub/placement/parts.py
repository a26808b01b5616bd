"""The size limits of a revision, and splitting one into parts that mostly stay the same through an edit."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from itertools import accumulate

import orjson

from pennant_common.api import limits
from pennant_common.kube.objects import Identity, Obj, key_of


class TooLarge(Exception):
    pass


def check_limits(objects: Sequence[Obj]) -> None:
    if len(objects) > limits.REVISION_OBJECTS:
        raise TooLarge(
            f"{len(objects)} objects are over the limit of {limits.REVISION_OBJECTS}; split the placement"
        )
    total = 0
    for obj in objects:
        size = len(orjson.dumps(obj))
        total += size
        if size > limits.OBJECT_BYTES:
            raise TooLarge(
                f"{_describe(obj)} is {_mib(size)} as JSON, over the limit of 1.4 MiB; make it smaller"
            )
        if total > limits.REVISION_BYTES:
            raise TooLarge(f"with {_describe(obj)} the objects pass the limit of 64 MiB; split the placement")


def split(objects: Sequence[Obj], limit: int = limits.PART_BYTES) -> list[slice]:
    """Where the parts are. There is always one, and an object over the limit sits alone.

    A run that is too large is cut before the object whose name has the lowest hash. Cuts thus go by names
    and not by offsets, so an edited, new or removed object leaves the other parts as they were.
    """
    offsets = [0, *accumulate(len(orjson.dumps(obj)) + 1 for obj in objects)]
    if offsets[-1] <= limit:
        return [slice(0, len(objects))]
    ranks = [hashlib.sha256(orjson.dumps([*Identity.of(obj)])).digest() for obj in objects]
    parts, runs = [], [(0, len(objects))]
    while runs:
        start, end = runs.pop()
        if end - start == 1 or offsets[end] - offsets[start] <= limit:
            parts.append(slice(start, end))
        else:
            cut = min(range(start + 1, end), key=ranks.__getitem__)
            runs += [(cut, end), (start, cut)]
    return parts


def part_hash(digests: Iterable[bytes], key: str) -> str:
    """Names a part by its objects, and by the key that its Secrets are encrypted with if it has any."""
    return hashlib.sha256(b"".join([*digests, key.encode()])).hexdigest()[:24]


def _describe(obj: Obj) -> str:
    return f"{obj.get('kind')} {key_of(obj)}"


def _mib(size: int) -> str:
    return f"{size / limits.MIB:.2f} MiB"
