"""The hub's keys, which keep Secret data in snapshots unreadable and hashes over it unguessable."""

from __future__ import annotations

import base64
import hashlib
import hmac
import os
from collections.abc import Mapping
from dataclasses import dataclass

import orjson
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from pennant_common.api.names import GROUP
from pennant_common.api.resources import CHART_RELEASES, CLUSTER_CHART_RELEASES
from pennant_common.kube.objects import Obj, dig, name_of, namespace_of
from pennant_common.protocol import sealing

KEY_SECRET = "pennant-hub-key"
FORMAT = "v1"
_KEY_BYTES = 32
_NONCE_BYTES = 12


class Unreadable(Exception):
    """A revision cannot be opened."""


@dataclass(frozen=True, repr=False)
class Keyring:
    """From the key Secret: `hash`, `encryption`, and retired keys under `encryption-<anything>`."""

    hash_key: bytes
    current: bytes
    by_id: Mapping[str, bytes]

    @staticmethod
    def new_data() -> dict[str, bytes]:
        return {"hash": os.urandom(_KEY_BYTES), "encryption": os.urandom(_KEY_BYTES)}

    @classmethod
    def of(cls, data: Mapping[str, bytes]) -> Keyring:
        keys = {name: key for name, key in data.items() if name == "hash" or name.startswith("encryption")}
        if not {"hash", "encryption"} <= keys.keys() or any(len(key) != _KEY_BYTES for key in keys.values()):
            raise Unreadable(
                f"the Secret {KEY_SECRET} needs the entries hash and encryption, of {_KEY_BYTES} bytes each;"
                " restore it from a backup, or delete it to start a new history"
            )
        return cls(keys.pop("hash"), keys["encryption"], {_key_id(key): key for key in keys.values()})

    @property
    def current_id(self) -> str:
        return _key_id(self.current)

    def digest(self, obj: Obj) -> bytes:
        """Keyed only where it must be, so that a lost key rolls out nothing but Secrets again."""
        canonical = orjson.dumps(obj, option=orjson.OPT_SORT_KEYS)
        return (
            hmac.digest(self.hash_key, canonical, "sha256")
            if is_sensitive(obj)
            else hashlib.sha256(canonical).digest()
        )

    def protect(self, obj: Obj) -> Obj:
        """The object as a snapshot stores it."""
        if not is_sensitive(obj):
            return obj
        values = sealing.secret_data(obj) if sealing.is_secret(obj) else {}
        rest = {**obj, "data": {}} if values else obj
        plain = sealing.pack({"": orjson.dumps(rest), **values})
        nonce = os.urandom(_NONCE_BYTES)
        body = base64.b64encode(nonce + AESGCM(self.current).encrypt(nonce, plain, _identity(obj))).decode()
        return {
            "apiVersion": obj["apiVersion"],
            "kind": obj["kind"],
            "metadata": {
                key: obj["metadata"][key] for key in ("namespace", "name") if key in obj["metadata"]
            },
            "encrypted": f"{FORMAT}.{self.current_id}.{body}",
        }

    def reveal(self, stored: Obj) -> Obj:
        if not is_encrypted(stored):
            return stored
        try:
            version, key_id, body = stored["encrypted"].split(".")
            if version != FORMAT or key_id not in self.by_id:
                raise Unreadable(
                    f"it was encrypted ({version}) with the key {key_id}, which {KEY_SECRET} does not hold"
                )
            raw = base64.b64decode(body)
            plain = AESGCM(self.by_id[key_id]).decrypt(
                raw[:_NONCE_BYTES], raw[_NONCE_BYTES:], _identity(stored)
            )
        except (InvalidTag, ValueError):
            raise Unreadable(f"its {stored['kind']} {name_of(stored)} is damaged") from None
        values = sealing.unpack(plain)
        obj: Obj = orjson.loads(values.pop(""))
        return (
            {**obj, "data": {key: base64.b64encode(v).decode() for key, v in values.items()}}
            if values
            else obj
        )


def is_encrypted(stored: Obj) -> bool:
    return isinstance(stored.get("encrypted"), str) and (sealing.is_secret(stored) or _is_ours(stored))


def is_sensitive(obj: Obj) -> bool:
    """A Secret, an envelope that holds one, an override that can reach one, or a chart's values."""
    if not _is_ours(obj):
        return sealing.is_secret(obj)
    if obj["kind"] in (CHART_RELEASES.kind, CLUSTER_CHART_RELEASES.kind):
        return True
    selectors = dig(obj, "spec", "resourceSelectors") or dig(obj, "spec", "clusterResourceSelectors") or ()
    reaches = any(s.get("kind") in ("Secret", "Namespace") or s.get("group") == GROUP for s in selectors)
    return reaches or any(dig(inner, "kind") == "Secret" for inner in (obj.get("data") or {}).values())


def _is_ours(obj: Obj) -> bool:
    return str(obj.get("apiVersion")).startswith(f"{GROUP}/")


def _identity(obj: Obj) -> bytes:
    return f"{obj['kind']}/{namespace_of(obj)}/{name_of(obj)}".encode()


def _key_id(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()[:8]
