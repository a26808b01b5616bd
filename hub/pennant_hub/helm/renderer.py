"""Inspects a chart, and renders it with `helm template`."""

import hashlib
import re
import time
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path
from typing import Any

import orjson

from pennant_common.kube.objects import Obj, dig
from pennant_common.protocol.values import SECRET_KEY
from pennant_hub.helm import archives, documents, origins, templates, upgrades
from pennant_hub.helm.archives import Files
from pennant_hub.helm.command import Command
from pennant_hub.helm.model import MIB, OUTPUT_BYTES, ChartInfo, HelmError, Input, Output, Values

_Rewrite = Callable[[str], str]
_MOST_OWN_APIS = 300  # they are stored in an annotation
_META_SCHEMA = re.compile(r"https?://json-schema\.org/[-\w/]*#?")


def inspect(archive: bytes) -> ChartInfo:
    files = archives.unpack(archive)
    try:
        chart = next(iter(documents.parse(_text(files["Chart.yaml"]))), None)
    except HelmError as error:
        raise HelmError(f"its Chart.yaml cannot be read: {error}") from None
    reads_version, apis = templates.capabilities_read(_renderable(files).values())
    name, version = (str(dig(chart, field, default=""))[:253] for field in ("name", "version"))
    digest = f"sha256:{hashlib.sha256(archive).hexdigest()}"
    own = [api for api in sorted(_own_apis(files) if apis != [] else ()) if apis is None or api in apis]
    reads_version |= bool(dig(chart, "kubeVersion"))
    return ChartInfo(name, version, digest, reads_version, apis, own[:_MOST_OWN_APIS] or None)


def render(helm: str, archive: bytes, given: Input) -> Output:
    files = _with_usable_schemas(archives.unpack(archive), given)
    hidden = [text for each in given.values for text in _secrets_in(each)] + [text for _, text in given.fixed]
    chart = _Chart(Command(helm, hidden), files, given)
    texts = _renderable(files)
    if given.apis is not None:
        served = set(given.apis)
        texts |= _changed(texts, lambda text: templates.without_unserved(text, served), only_templates=True)

    def placeholders(text: str) -> str:
        return templates.rewritten(text, templates.PLACEHOLDERS)

    values = [each.content for each in given.values]
    if not _changed(texts, placeholders) and _mapped(values, placeholders) == values:
        pair = chart.both(texts, values)
        return Output(upgrades.combined(upgrades.choose(*pair), *pair), [])
    steady = templates.steady(time.strftime("%Y%m%d%H%M%S"))
    texts |= _changed(texts, lambda text: templates.rewritten(text, steady), only_templates=True)
    texts["templates/_pennant.tpl"] = templates.helpers(
        hashlib.sha256(given.certificates.encode()).hexdigest()
    )

    def both(rewrite: _Rewrite, *, only_install: bool = False) -> tuple[list[Obj], list[Obj]]:
        return chart.both(
            texts | _changed(texts, rewrite), _mapped(values, rewrite), only_install=only_install
        )

    sites = templates.Sites(dict(given.fixed).get, {})
    real = both(sites.rewritten)
    try:
        other = both(placeholders)
        choices = upgrades.choose(*other)
    except HelmError as error:
        raise HelmError(
            f"what it generates cannot be kept stable, so set that in the values. With placeholders, {error}",
            transient=error.transient,
        ) from None

    def probe(chosen: Container[int] | None) -> list[Obj]:
        def result_of(site: int) -> str | None:
            return templates.site_placeholder(site) if chosen is None or site in chosen else None

        rewrite = templates.Sites(result_of, templates.PLACEHOLDERS).rewritten
        only_install = not any(choice.from_upgrade for choice in choices)
        return upgrades.combined(choices, *both(rewrite, only_install=only_install))

    objects = upgrades.combined(choices, *real)
    differences = documents.differences(objects, upgrades.combined(choices, *other))
    return Output(
        objects, origins.with_origins(differences, probe) if sites.count else differences, sites.repeated
    )


class _Chart:
    def __init__(self, command: Command, files: Files, given: Input) -> None:
        self._command, self._files, self._given = command, files, given
        self._refuses_upgrade = False
        # A hook's events may come from the values.
        defaults = (_text(data) for name, data in files.items() if name.endswith("values.yaml"))
        self._values = [*defaults, str(given.values)]

    def both(
        self, texts: dict[str, str], values: list[Any], *, only_install: bool = False
    ) -> tuple[list[Obj], list[Obj]]:
        """Its objects on an install, and on an upgrade as far as that bears on its hooks."""
        template = partial(_template, self._command, self._files, values=values, given=self._given)
        install = template(texts)
        if only_install or not upgrades.may_differ([*texts.values(), *self._values]):
            return install, install
        if not self._refuses_upgrade:
            try:
                return install, template(texts, is_upgrade=True)
            except HelmError as error:
                if error.transient:
                    raise
                # Many charts fail on an upgrade if `lookup` does not find their passwords.
                self._refuses_upgrade = True
        changed = _changed(texts, upgrades.as_upgrade, only_templates=True)
        try:
            return install, template(texts | changed) if changed else install
        except HelmError as error:
            raise HelmError(
                f"its hooks cannot be rendered for an upgrade: {error}", transient=error.transient
            ) from None


def _template(
    command: Command,
    files: Files,
    texts: dict[str, str],
    values: list[Any],
    given: Input,
    *,
    is_upgrade: bool = False,
) -> list[Obj]:
    edited = {name: text.encode(errors="surrogateescape") for name, text in texts.items()}
    Path("chart.tgz").write_bytes(archives.pack(files | edited, level=1))
    for number, content in enumerate(values):
        Path(f"values-{number}.yaml").write_bytes(
            content.encode() if isinstance(content, str) else orjson.dumps(content)
        )
    try:
        output = command.run(
            *("template", given.release, "./chart.tgz", f"--namespace={given.namespace}"),
            *(f"--values=values-{number}.yaml" for number in range(len(values))),
            *(f"--set={setting}" for setting in _large_numbers(reduce(_merged, values, {}))),
            *(f"--api-versions={api}" for api in given.apis or ()),
            *([f"--kube-version={given.kube_version}"] if given.kube_version else []),
            *(["--include-crds"] if given.crds else []),
            *(["--is-upgrade"] if is_upgrade else []),
        )
    except HelmError as error:
        # The parser quotes pieces of the file, which no redaction can know.
        for number, each in enumerate(given.values):
            if each.is_secret and f"failed to parse values-{number}.yaml" in str(error):
                raise HelmError(
                    f"the Secret in valuesFrom[{number}] is not a YAML map; put its texts in quotes"
                ) from None
        raise
    if len(output) > OUTPUT_BYTES:
        raise HelmError(f"its output is over the limit of {OUTPUT_BYTES // MIB} MiB")
    return documents.objects_in(output.decode(errors="replace"))


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merged(earlier.get(key), inner) for key, inner in later.items()}


def _large_numbers(value: Any, path: str = "") -> Iterator[str]:
    """Helm reads a file's numbers as floats, and prints 1000000 as 1e+06. With --set they stay whole."""
    if isinstance(value, dict):
        for key in filter(None, value):
            step = re.sub(r"\W", r"\\\g<0>", key)
            yield from _large_numbers(value[key], f"{path}.{step}" if path else step)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _large_numbers(item, f"{path}[{index}]")
    elif isinstance(value, int) and 10**6 <= abs(value) < 2**63:
        yield f"{path}={value}"


def _own_apis(files: Files) -> set[str]:
    """Those of its `crds/`. A subchart's are left out, since the values may turn it off."""
    found = set()
    for name in (name for name in files if re.fullmatch(r"crds/.*\.(ya?ml|json)", name)):
        for spec in (dig(document, "spec") for document in documents.parse(_text(files[name]))):
            served = (each for each in dig(spec, "versions", default=()) if dig(each, "served"))
            for api in (f"{dig(spec, 'group')}/{dig(each, 'name')}" for each in served):
                found |= {api, f"{api}/{dig(spec, 'names', 'kind')}"}
    return found


def _renderable(files: Files) -> dict[str, str]:
    return {
        name: _text(data) for name, data in files.items() if b"{{" in data and templates.may_be_rendered(name)
    }


def _changed(texts: dict[str, str], rewrite: _Rewrite, *, only_templates: bool = False) -> dict[str, str]:
    chosen = (name for name in texts if templates.is_template(name) or not only_templates)
    return {name: new for name in chosen if (new := rewrite(texts[name])) != texts[name]}


def _mapped(value: Any, rewrite: _Rewrite) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(inner, rewrite) for key, inner in value.items()}
    if isinstance(value, list):
        return [_mapped(inner, rewrite) for inner in value]
    return rewrite(value) if isinstance(value, str) else value


def _with_usable_schemas(files: Files, given: Input) -> Files:
    schemas = {name for name in files if name.rpartition("/")[2] == "values.schema.json"}
    checked = {name for name in schemas if given.checks_schema and files[name].strip()}
    if unusable := [name for name in checked if _reaches_out(files[name])]:
        raise HelmError(
            f"its {min(unusable)} refers to another file or a URL, or is not JSON, so the values cannot be"
            " checked; to go on without that check, set the release's spec.skipSchemaValidation, or pass"
            " --skip-schema-validation when you install the chart"
        )
    return {name: data for name, data in files.items() if name in checked or name not in schemas}


def _reaches_out(data: bytes) -> bool:
    """Whether a values schema would have Helm read a URL or a file. No template can."""
    try:
        return any(
            not _META_SCHEMA.fullmatch(text) if key == "$schema" else not text.startswith("#")
            for key, text, _ in _leaves(orjson.loads(data))
            if key in ("$schema", "$ref", "$dynamicRef", "$recursiveRef")
        )
    except ValueError:
        return True


def _secrets_in(values: Values) -> list[str]:
    content: Any = values.content
    if isinstance(content, str):
        with suppress(HelmError):
            content = documents.parse(content)
    return [text for _, text, looks_secret in _leaves(content) if values.is_secret or looks_secret]


def _leaves(value: Any, key: str = "", looks_secret: bool = False) -> Iterator[tuple[str, str, bool]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, name, looks_secret or bool(SECRET_KEY.search(name)))
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, key, looks_secret)
    elif not isinstance(value, bool | None):
        yield key, str(value), looks_secret


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
