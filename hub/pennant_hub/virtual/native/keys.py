"""Keeps a control plane's keys in Secrets: the authorities made once, all else renewed in time."""

import base64
import datetime
from typing import NamedTuple

from pennant_common.kube.client import Client
from pennant_common.kube.objects import Obj, annotations_of, name_of, resource_version_of
from pennant_common.kube.resources import PERSISTENT_VOLUME_CLAIMS, SECRETS, STATEFUL_SETS
from pennant_hub.virtual.native.bundles import Bundle, Files, bundles, new_authorities
from pennant_hub.virtual.native.layout import Layout, pki_secret
from pennant_hub.virtual.ownership import marked

AUTHORITIES = "authorities"
_FINGERPRINT = "pennant.dev/fingerprint"


class Keys(NamedTuple):
    files: dict[str, Files]
    """By program."""
    due: datetime.datetime


async def keep_keys(
    client: Client, layout: Layout, api_port: int, now: datetime.datetime, has_run: bool
) -> Keys | None:
    """None if the authorities are lost. New ones would lock out every client that the cluster has."""
    stored = {name_of(s): s for s in await client.list(SECRETS, layout.namespace)}
    if AUTHORITIES not in stored:
        if has_run or await _has_started(client, layout):
            return None
        secret = _secret(layout, AUTHORITIES, new_authorities(now)) | {"immutable": True}
        stored[AUTHORITIES] = await client.create(SECRETS, secret)
    authorities, files, dues = _files(stored[AUTHORITIES]), {}, []
    for program, bundle in bundles(layout, api_port).items():
        name = pki_secret(program)
        files[program] = await _keep(client, layout, name, stored.get(name), bundle, authorities, now)
        dues.append(bundle.due(files[program]) or now)
    return Keys(files, min(dues))


async def _keep(
    client: Client,
    layout: Layout,
    name: str,
    stored: Obj | None,
    bundle: Bundle,
    authorities: Files,
    now: datetime.datetime,
) -> Files:
    fingerprint = bundle.fingerprint(authorities)
    as_asked = stored and annotations_of(stored).get(_FINGERPRINT) == fingerprint
    if stored and as_asked and (bundle.due(_files(stored)) or now) > now:
        return _files(stored)
    files = bundle.issue(authorities, now)
    secret = _secret(layout, name, files, {_FINGERPRINT: fingerprint})
    if stored:
        secret["metadata"]["resourceVersion"] = resource_version_of(stored)
    await (client.update if stored else client.create)(SECRETS, secret)
    return files


async def _has_started(client: Client, layout: Layout) -> bool:
    for kind in (STATEFUL_SETS, PERSISTENT_VOLUME_CLAIMS):
        if await client.list(kind, layout.namespace, metadata_only=True):
            return True
    return False


def _secret(layout: Layout, name: str, files: Files, annotations: dict[str, str] | None = None) -> Obj:
    data = {file: base64.b64encode(content).decode() for file, content in files.items()}
    return {"metadata": marked(layout.owner, name, layout.namespace, annotations), "data": data}


def _files(secret: Obj) -> Files:
    return {file: base64.b64decode(content) for file, content in (secret.get("data") or {}).items()}
