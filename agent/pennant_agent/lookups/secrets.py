"""Takes Secret values out of an object, and the copies that tools keep of them. Pure."""

import re
from typing import Any

from pennant_common.kube.objects import Obj, annotations_of, dig, labels_of
from pennant_common.protocol.redaction import REDACTED, redacted

# Tools keep whole manifests in annotations, some of them compressed.
_MANIFEST_COPY = re.compile(r"last-applied|original$|objectset\.rio\.cattle\.io/applied")
_HARMLESS = re.compile(r"(kubernetes\.io/service-account\.|meta\.helm\.sh/|cert-manager\.io/)")
_SECRET_KIND = re.compile(r"""kind\\*["']?\s*:\s*\\*["']?Secret(List)?\b""")
_DATA_FIELD = re.compile(r"""\b(data|stringData)\\*["']?\s*:""")


def without_secrets(obj: Obj) -> Obj:
    metadata = {key: value for key, value in obj.get("metadata", {}).items() if key != "managedFields"}
    body = {key: value for key, value in obj.items() if key != "metadata"}
    hidden: Obj = _hide(redacted(body))
    if obj.get("kind") == "ConfigMap" and labels_of(obj).get("owner", "").lower() in ("helm", "tiller"):
        hidden = _without_data(hidden)  # a release, with the Secrets that its chart made
    if annotations := annotations_of(obj):
        holds_secrets = hidden != body or _is_secret(obj)
        metadata["annotations"] = _annotations(annotations, holds_secrets)
    return hidden | {"metadata": metadata}


def _hide(value: Any, in_secret_list: bool = False) -> Any:
    if isinstance(value, str):
        is_manifest = "Secret" in value and _SECRET_KIND.search(value) and _DATA_FIELD.search(value)
        return REDACTED if is_manifest else value
    if isinstance(value, list):
        return [_hide(item, in_secret_list) for item in value]
    if not isinstance(value, dict):
        return value
    hidden = {key: _hide(item, value.get("kind") == "SecretList") for key, item in value.items()}
    is_secret = in_secret_list or _is_secret(value)
    if isinstance(annotations := dig(value, "metadata", "annotations"), dict):
        hidden["metadata"]["annotations"] = _annotations(annotations, is_secret)
    return _without_data(hidden) if is_secret else hidden


def _is_secret(obj: Obj) -> bool:
    """Also the custom kinds that are shaped like one, such as ClusterSecret."""
    return str(obj.get("kind")).endswith("Secret") or isinstance(obj.get("stringData"), dict)


def _without_data(obj: Obj) -> Obj:
    fields = (field for field in ("data", "stringData", "binaryData") if obj.get(field))
    return obj | {
        f: dict.fromkeys(obj[f], REDACTED) if isinstance(obj[f], dict) else REDACTED for f in fields
    }


def _annotations(annotations: Obj, holds_secrets: bool) -> Obj:
    """Beside Secret data, any annotation may repeat it."""
    return {
        key: REDACTED
        if _MANIFEST_COPY.search(key) or (holds_secrets and not _HARMLESS.match(key))
        else _hide(value)
        for key, value in annotations.items()
    }
