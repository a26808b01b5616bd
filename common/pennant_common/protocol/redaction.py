"""Hides Secret data, wherever in an object a Secret sits, and in an override that could patch one."""

import re
from typing import Any

from pennant_common.api.names import GROUP
from pennant_common.api.resources import CHART_RELEASES, CLUSTER_CHART_RELEASES
from pennant_common.api.work import DIRECTIVES
from pennant_common.kube.objects import Obj, dig
from pennant_common.protocol.values import SECRET_KEY

REDACTED = "(redacted)"
_DATA_PATH = re.compile(r"^/(data|stringData)(/|$)")
_RELEASES = (CHART_RELEASES.kind, CLUSTER_CHART_RELEASES.kind)
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def redacted(value: Any, in_override: bool = False) -> Any:
    if isinstance(value, list):
        return [redacted(item, in_override) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("kind") == "Secret" and value.get("apiVersion", "v1") == "v1":
        hidden = _without_data(value)
    elif value.get("kind") in _RELEASES and isinstance(value.get("spec"), dict):
        hidden = {key: redacted(item) for key, item in value.items()} | {
            "spec": _without_secrets(value["spec"])
        }
    elif "op" in value and "value" in value and _DATA_PATH.search(str(value.get("path"))):
        hidden = value | {"value": REDACTED} if in_override else dict(value)
    elif (
        in_override and value.get("overrideType") == "StrategicMerge" and isinstance(value.get("patch"), dict)
    ):
        hidden = value | {"patch": _without_data(value["patch"])}
    else:
        in_override = in_override or _reaches_secrets(value)
        hidden = {key: redacted(item, in_override) for key, item in value.items()}
    # kubectl's copy of the object would repeat what was hidden.
    applied = dig(hidden, "metadata", "annotations", _LAST_APPLIED)
    if isinstance(applied, str) and ('"Secret"' in applied or value.get("kind") in _RELEASES):
        annotations = hidden["metadata"]["annotations"] | {_LAST_APPLIED: REDACTED}
        hidden["metadata"] = hidden["metadata"] | {"annotations": annotations}
    return hidden


def _without_data(secret: Obj) -> Obj:
    hidden = dict(secret)
    for field in ("data", "stringData"):
        if data := secret.get(field):
            hidden[field] = dict.fromkeys(data, REDACTED) if isinstance(data, dict) else REDACTED
    for directive in ("sealed", "gzip"):
        if dig(secret, DIRECTIVES, directive):
            hidden[DIRECTIVES] = hidden[DIRECTIVES] | {directive: REDACTED}
    return hidden


def _without_secrets(spec: Obj) -> Obj:
    """Of a release: the values whose keys look secret, and the archive, which has default values."""

    def hide(value: Any, looks_secret: bool) -> Any:
        if isinstance(value, dict):
            return {k: hide(v, looks_secret or bool(SECRET_KEY.search(str(k)))) for k, v in value.items()}
        if isinstance(value, list):
            return [hide(item, looks_secret) for item in value]
        return REDACTED if looks_secret and not isinstance(value, bool | None) else value

    hidden = spec | {
        field: hide(spec[field], False) for field in ("values", "clusterValues") if field in spec
    }
    return (
        hidden | {"chart": spec["chart"] | {"archive": REDACTED}} if dig(spec, "chart", "archive") else hidden
    )


def _reaches_secrets(obj: Obj) -> bool:
    selectors = dig(obj, "spec", "resourceSelectors") or dig(obj, "spec", "clusterResourceSelectors")
    return isinstance(selectors, list) and any(
        dig(each, "kind") in ("Secret", "Namespace") or dig(each, "group") == GROUP for each in selectors
    )
