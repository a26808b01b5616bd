"""The manifests of Works, which the hub stores packed and in parts."""

from collections.abc import Mapping

from pennant_cli.console import err
from pennant_common.api.resources import WORKS
from pennant_common.api.work import Delivery
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Key, Obj, dig, key_of, name_of, namespace_of
from pennant_common.protocol.packed import UnpackError, is_packed, manifests_in


def manifests_of(work: Obj) -> list[Obj]:
    """A damaged Work gives a warning and no manifests, so that it does not block a command."""
    try:
        return manifests_in(work.get("spec") or {})
    except UnpackError as error:
        _warn(work, str(error))
        return []


def part_names(head: Obj) -> list[str]:
    return list(Delivery.parse(dig(head, "spec", "delivery")).further_parts(name_of(head)))


async def readable(hub: Client, objects: list[Obj], known: Mapping[Key, Obj]) -> list[Obj]:
    """Each packed head holds the manifests of all its parts, and those parts are left out.

    `known` are all the objects that were listed. A part that is not among them is fetched.
    """
    found = []
    for obj in objects:
        spec = obj.get("spec") or {}
        if obj.get("kind") != WORKS.kind or not (is_packed(spec) or dig(spec, "workload", "packed")):
            found.append(obj)
        elif not (dig(spec, "delivery", "part") and _head_of(obj) in known):
            manifests = [*manifests_of(obj), *await _in_parts(hub, obj, known)]
            found.append(obj | {"spec": spec | {"workload": {"manifests": manifests}}})
    return found


def _head_of(part: Obj) -> Key:
    return Key(namespace_of(part), name_of(part).rpartition(".")[0])


async def _in_parts(hub: Client, head: Obj, known: Mapping[Key, Obj]) -> list[Obj]:
    manifests, namespace = [], namespace_of(head)
    for name in part_names(head):
        if part := known.get(Key(namespace, name)) or await hub.find(WORKS, name, namespace):
            manifests += manifests_of(part)
        else:
            _warn(head, f"its part {name} has just been replaced or deleted; run the command again")
    return manifests


def _warn(work: Obj, why: str) -> None:
    err().print(f"Warning: manifests of the Work {key_of(work)} are left out: {why}", soft_wrap=True)
