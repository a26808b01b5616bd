"""Downloads a chart with `helm pull`."""

import base64
import ipaddress
import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import orjson

from pennant_common.kube.objects import Obj, dig
from pennant_hub.helm.command import Command
from pennant_hub.helm.model import ARCHIVE_BYTES, MIB, HelmError

_TLS_FILES = {"ca.crt": "--ca-file", "tls.crt": "--cert-file", "tls.key": "--key-file"}


def fetch(helm: str, repository: str, name: str, version: str, login: dict[str, str]) -> bytes:
    """No password goes on a command line, where other processes could read it."""
    address = urlsplit(repository)
    is_local = _is_loopback(address.hostname or "")
    if address.scheme == "http" and not is_local:
        raise HelmError("plain HTTP works only on loopback; use https://")
    auths = _auths(address.netloc, login)
    secrets = [login.get("password", ""), *(str(text) for each in auths.values() for text in each.values())]
    command, tls = Command(helm, secrets, os.environ), []
    for key in _TLS_FILES.keys() & login.keys():
        Path(key).write_text(login[key])
        tls.append(f"{_TLS_FILES[key]}={Path(key).absolute()}")
    Path("pulled").mkdir()
    pull = ["pull", "--destination=pulled", f"--version={version}", *tls]
    if address.scheme == "oci":
        Path("auths.json").write_bytes(orjson.dumps({"auths": auths}))
        pull += ["--registry-config=auths.json", f"{repository.rstrip('/')}/{name}"]
    else:
        user = [f"--username={login['username']}", "--password-stdin"] if "username" in login else []
        command.run("repo", "add", "source", repository, *tls, *user, stdin=login.get("password", ""))
        pull.append(f"source/{name}")
    try:
        command.run(*pull)
    except HelmError as error:
        if not (is_local and "HTTP response to HTTPS client" in str(error)):
            raise
        command.run(*pull, "--plain-http")
    archive = next(Path("pulled").iterdir())
    if archive.stat().st_size > ARCHIVE_BYTES:
        raise HelmError(f"its archive is over the limit of {ARCHIVE_BYTES // MIB} MiB")
    return archive.read_bytes()


def _auths(host: str, login: dict[str, str]) -> dict[str, Obj]:
    """Of a Docker config only the passwords are taken, since its other fields can name programs to run."""
    if "username" in login:
        entries = {host: login}
    else:
        try:
            entries = dict(dig(orjson.loads(login.get(".dockerconfigjson", "{}")), "auths", default={}))
        except (ValueError, TypeError):
            raise HelmError("the Secret's .dockerconfigjson is not a Docker config") from None
    pairs = {name: f"{dig(e, 'username')}:{dig(e, 'password')}".encode() for name, e in entries.items()}
    return {
        name: {"auth": dig(entries[name], "auth") or base64.b64encode(pairs[name]).decode()} for name in pairs
    }


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
