"""What a selection carries over from the last revision, so that no manifest changes unless it was edited.

A change starts a rollout, and runs a finished Job again.
"""

from collections.abc import Container, Sequence
from dataclasses import replace

from pennant_common.api.work import DIRECTIVES
from pennant_common.kube.objects import Identity, Obj, dig
from pennant_common.protocol.default_account import is_default_account
from pennant_hub.placement.revisions.rendering.defaults import in_full, without
from pennant_hub.placement.revisions.selection.model import AsRead, Selection


def as_last_stored(selection: Selection, stored: Sequence[Obj], unread: Container[str] = ()) -> Selection:
    """An object that was stored with nothing noted on it keeps that form until it is edited.

    The objects of `unread` kinds have come from `stored`, and keep what is noted there.
    """
    before = {Identity.of(obj): obj for obj in stored if DIRECTIVES not in obj or obj["kind"] in unread}
    objects = {Identity.of(obj): obj for obj in selection.objects}
    for identity in before.keys() & objects.keys():
        if _is_unedited(in_full(before[identity]), objects[identity], selection.as_read.get(identity)):
            objects[identity] = before[identity]
    # Members never delete this account, so only an empty manifest takes back what was added to it.
    for identity in filter(is_default_account, map(Identity.of, stored)):
        if identity.namespace in selection.swept:
            metadata = {"name": identity.name, "namespace": identity.namespace}
            objects.setdefault(identity, {"apiVersion": "v1", "kind": identity.kind, "metadata": metadata})
    carried = [objects[identity] for identity in sorted(objects)]
    return selection if carried == selection.objects else replace(selection, objects=carried)


def _is_unedited(old: Obj, new: Obj, read: AsRead | None) -> bool:
    if old == in_full(new) or read is None:
        return old == in_full(new)
    old = without(old, [field.path for field in read.assigned if dig(old, *field.path) == field.value])
    if read.in_any_version:
        old = old | {"apiVersion": read.obj["apiVersion"]}
    return _without_empty_maps(old) in map(_without_empty_maps, (in_full(new), in_full(read.obj)))


def _without_empty_maps(obj: Obj) -> Obj:
    metadata = {key: value for key, value in obj["metadata"].items() if value}
    return {key: value for key, value in obj.items() if (key, value) != ("data", {})} | {"metadata": metadata}
