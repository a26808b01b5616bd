"""Checks what overrides make of objects against their schemas, since otherwise only a member would."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import orjson

from pennant_cli.errors import CliError
from pennant_cli.files.document import dotted
from pennant_cli.lint.catalog import BuiltIns
from pennant_cli.lint.findings import Finding
from pennant_cli.lint.metadata import metadata_findings
from pennant_cli.lint.structural import defaulted, strict
from pennant_cli.lint.validation import validate
from pennant_cli.preview.hub_state import HubState
from pennant_cli.preview.placement_state import LivePlacement
from pennant_common.api.names import CLUSTER_NAME
from pennant_common.api.work import DIRECTIVES
from pennant_common.kinds.builtin import is_built_in
from pennant_common.kube.errors import ApiError
from pennant_common.kube.objects import Identity, Obj, split_api_version
from pennant_common.kube.resources import CRDS
from pennant_common.protocol.reasons import some
from pennant_hub.preview import Goal, RenderError, Schema, Selection, readable_contents
from pennant_hub.stored import ClusterView


class Results:
    def __init__(self, hub_state: HubState) -> None:
        self._hub_state = hub_state
        self._custom: dict[tuple[str, str], Obj | None] = {}

    async def prepare(self, selection: Selection) -> None:
        """Reads the CRDs that the selection needs. One that travels with it is the one that counts."""
        if not selection.overrides:
            return
        manifests = [each for obj in selection.objects for each in readable_contents(obj) or [obj]]
        self._custom |= Schema.with_crds_in(manifests).custom
        for api_version, kind in {
            (each["apiVersion"], each["kind"]) for each in manifests
        } - self._custom.keys():
            group, self._custom[api_version, kind] = split_api_version(api_version)[0], None
            resource = self._hub_state.objects.discovery.preferred(group, kind)
            if resource and not is_built_in(group):
                with suppress(ApiError):  # an aggregated API has no CRD, and a team may not read one
                    crd = await self._hub_state.client.get(CRDS, str(resource))
                    self._custom |= Schema.with_crds_in([crd]).custom

    def problems(self, placed: LivePlacement, goal: Goal, clusters: Iterable[str]) -> list[str]:
        revision, settings = goal.target, goal.settings._replace(divides=False)
        if not revision.overrides:
            return []
        verdicts: dict[tuple[str, str], list[str]] = {}
        affected: dict[str, list[str]] = {}
        for name in clusters:
            view = placed.fleet.get(name) or ClusterView(name, labels={CLUSTER_NAME: name})
            version = orjson.loads(view.stored.facts).get("kubernetesVersion", "")
            if (alike := (revision.fingerprint(view, settings).hash, version)) not in verdicts:
                verdicts[alike] = []
                with suppress(RenderError):  # which the prediction reports
                    verdicts[alike] = [*self._faults(revision.overridden(view), _built_ins(version))]
            for fault in verdicts[alike]:
                affected.setdefault(fault, []).append(name)
        return [
            f"an override would be refused on {some(names)}: {fault}" for fault, names in affected.items()
        ]

    def _faults(self, overridden: Iterable[tuple[Obj, Obj]], built_ins: BuiltIns) -> Iterator[str]:
        """What the object had wrong before is no override's fault, and may be a gap in the schema."""
        for before, after in overridden:
            if findings := self._findings(after, built_ins):
                known = {_blurred(each) for each in self._findings(before, built_ins)}
                for finding in (each for each in findings if _blurred(each) not in known):
                    yield f"{Identity.of(after)}: {dotted(finding.path)}: {finding.message}"

    def _findings(self, obj: Obj, built_ins: BuiltIns) -> list[Finding]:
        obj = {key: value for key, value in obj.items() if key != DIRECTIVES}
        type_, findings = (obj["apiVersion"], obj["kind"]), list(metadata_findings(obj))
        if schema := built_ins.schema(type_):
            return findings + validate(obj, schema)
        if isinstance(custom := self._custom.get(type_), dict):
            with suppress(re.error):  # Go's patterns have classes that Python's lack
                schema = strict(_as_json_schema(custom))
                return findings + validate(defaulted(obj, schema), schema)
        return findings


def _blurred(finding: Finding) -> object:
    """An override can move a list's items."""
    return tuple(step for step in finding.path if isinstance(step, str)), finding.message


def _as_json_schema(node: Any) -> Any:
    """In OpenAPI 3.0 the exclusive bounds are flags, which JSON Schema would read as the number 1."""
    if not isinstance(node, dict):
        return node
    flags = [key for key in ("exclusiveMinimum", "exclusiveMaximum") if isinstance(node.get(key), bool)]
    return {key: _as_json_schema(inner) for key, inner in node.items() if key not in flags}


@cache
def _built_ins(version: str) -> BuiltIns:
    try:
        return BuiltIns(version or None)
    except CliError:
        return BuiltIns()
