"""What a client-side `kubectl apply` makes of a file and a live object. Pure."""

from contextlib import suppress
from typing import Any

import orjson

from pennant_common.kube.objects import Obj, annotations_of, split_api_version

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_ANNOTATION_BYTES = 255 * 1024

# The lists of built-in kinds that merge item by item, and the fields that name an item.
_MERGE_KEYS = {
    **dict.fromkeys(
        ("containers", "initContainers", "env", "volumes", "imagePullSecrets", "webhooks", "secrets"),
        ("name",),
    ),
    "ports": ("containerPort", "port"),
    "volumeMounts": ("mountPath",),
    "volumeDevices": ("devicePath",),
    "hostAliases": ("ip",),
    "topologySpreadConstraints": ("topologyKey",),
}


def applied(live: Obj, wanted: Obj) -> Obj:
    """Fields that the last apply set and this one leaves out go. What others set stays."""
    last: Any = {}
    with suppress(orjson.JSONDecodeError):
        last = orjson.loads(annotations_of(live).get(LAST_APPLIED, "{}"))
    group, _ = split_api_version(wanted["apiVersion"])
    is_built_in = "." not in group or group.endswith(".k8s.io")
    wanted = wanted | {"metadata": wanted["metadata"] | {"annotations": annotations_of(wanted)}}
    result: Obj = _merge("", live, last, wanted, is_built_in)
    return result


def recorded(merged: Obj, wanted: Obj) -> Obj:
    """With the file in kubectl's annotation, unless it is too large for one."""
    annotations, text = dict(annotations_of(merged)), orjson.dumps(wanted)
    annotations.pop(LAST_APPLIED, None)
    if len(text) + len(orjson.dumps(annotations)) < _ANNOTATION_BYTES:
        annotations[LAST_APPLIED] = text.decode()
    return merged | {"metadata": merged["metadata"] | {"annotations": annotations}}


def _merge(field: str, live: Any, last: Any, wanted: Any, built_in: bool) -> Any:
    if isinstance(wanted, dict):
        live, last = (side if isinstance(side, dict) else {} for side in (live, last))
        if built_in and field == "strategy" and wanted.get("type", live.get("type")) != live.get("type"):
            live = {}  # the old type's settings would be refused
        kept = {key: value for key, value in live.items() if key not in last and key not in wanted}
        return kept | {
            key: _merge(key, live.get(key), last.get(key), value, built_in)
            for key, value in wanted.items()
            if value is not None
        }
    for key in _MERGE_KEYS.get(field, ()) if built_in else ():
        if (new := _by(key, wanted)) and (old := _by(key, live)):
            before = _by(key, last)
            items = [
                _merge("", old.get(name), before.get(name), item, built_in) for name, item in new.items()
            ]
            return items + [item for name, item in old.items() if name not in new and name not in before]
    return wanted


def _by(key: str, items: Any) -> dict[str, Obj]:
    if not isinstance(items, list) or not all(isinstance(item, dict) and key in item for item in items):
        return {}
    found = {str(item[key]): item for item in items}
    return found if len(found) == len(items) else {}
