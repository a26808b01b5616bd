"""Turns the command line's chart and values into a release's fields, with Helm's own rules."""

import base64
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import orjson

from pennant_cli import programs
from pennant_cli.errors import CliError
from pennant_cli.files.yaml_text import parse_yaml
from pennant_cli.operations.text import printable
from pennant_common.api.chart import ARCHIVE_CHARS
from pennant_common.kube.objects import Obj, dig
from pennant_hub.preview import pack_chart, unpack_chart

_EXACT_VERSION = re.compile(r"v?\d+\.\d+\.\d+([-+][-+\w.]+)?")
_ECHO = {
    "Chart.yaml": b"{apiVersion: v2, name: values, version: 1.0.0}",
    "templates/values.yaml": b"json: {{ toJson .Values | b64enc | quote }}",
}


def chart_of(given: str, repository: str | None, version: str | None) -> Obj:
    """The release's `spec.chart`."""
    if given.startswith("oci://") and not repository:
        repository, _, given = given.rstrip("/").rpartition("/")
        given, _, tag = given.partition(":")
        version = version or tag
    if repository:
        return {"repository": repository, "name": given, **({"version": version} if version else {})}
    if not Path(given).exists():
        raise CliError(f"{given} is no folder or file; for a chart in a repository, add --repo URL")
    if version:
        raise CliError("a folder or an archive has the version in its Chart.yaml; leave out --version")
    return _stored(Path(given))


def is_exact(version: str | None) -> bool:
    return _EXACT_VERSION.fullmatch(version or "") is not None


def values_of(files: Sequence[str], settings: Sequence[str], strings: Sequence[str]) -> Obj:
    """Helm merges them, by rendering a chart that prints its values."""
    flags = [("--values", files), ("--set", settings), ("--set-string", strings)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "values.tgz").write_bytes(pack_chart(_ECHO))
        output = _helm(
            "template", "values", f"{folder}/values.tgz", *(f"{f}={v}" for f, each in flags for v in each)
        )
    values: Obj = orjson.loads(base64.b64decode(parse_yaml(output.encode())[0].value["json"]))
    return values


def _stored(path: Path) -> Obj:
    """It is packed anew, without dates, so that an unchanged chart makes no revision."""
    with tempfile.TemporaryDirectory() as folder:
        if path.is_dir():
            _helm("package", str(path.absolute()), f"--destination={folder}")
            path = next(Path(folder).iterdir())
        files = unpack_chart(path.read_bytes())
    archive = base64.b64encode(pack_chart(files)).decode()
    if len(archive) > ARCHIVE_CHARS:
        raise CliError(
            "the chart is over 1 MiB, packed; push it to a repository or a registry, and name that"
        )
    described = next((each.value for each in parse_yaml(files["Chart.yaml"])), None)
    return {**{field: str(dig(described, field)) for field in ("name", "version")}, "archive": archive}


def _helm(*arguments: str) -> str:
    done = subprocess.run([programs.helm(), *arguments], capture_output=True, text=True)
    if done.returncode:
        cause = " ".join((done.stderr.partition("Error: ")[2] or done.stderr).split())
        raise CliError(f"Helm says: {printable(cause)}")
    return done.stdout
