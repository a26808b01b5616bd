"""Runs every check on objects, and places the findings in their files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pennant_cli.files.document import Document, FileError, dotted, title_of
from pennant_cli.lint.approvals import approval_findings
from pennant_cli.lint.catalog import BuiltIns, own_schema
from pennant_cli.lint.findings import Finding, Severity
from pennant_cli.lint.metadata import metadata_findings
from pennant_cli.lint.ordering import ordering_findings
from pennant_cli.lint.reach import intercepts_on_hub, never_placed
from pennant_cli.lint.semantics import contents, meaning_findings
from pennant_cli.lint.structural import defaulted
from pennant_cli.lint.validation import validate
from pennant_common.api.work import DIRECTIVES
from pennant_common.kube.objects import Obj, name_of, split_api_version
from pennant_hub.preview import Rules

_CONVERTIBLE = ("placement.kubernetes-fleet.io", "policy.karmada.io")
_NOT_FOR_THE_USER = ("metadata", "status", DIRECTIVES)


class Located(NamedTuple):
    file: str
    line: int | None
    severity: Severity
    message: str
    object: str = ""
    field: str = ""

    @classmethod
    def of(cls, document: Document, finding: Finding) -> "Located":
        line, title = document.line_of(*finding.path), title_of(document.value)
        return cls(document.source, line, finding.severity, finding.message, title, dotted(finding.path))

    @classmethod
    def unreadable(cls, error: FileError) -> "Located":
        return cls(error.source, error.line, "error", error.problem)


def _is_placement(obj: Obj) -> bool:
    return bool(obj["kind"].endswith("ResourcePlacement"))


class Linter:
    def __init__(self, kubernetes_version: str | None = None) -> None:
        self.built_ins = BuiltIns(kubernetes_version)
        self.unchecked: Counter[str] = Counter()
        """The custom kinds that were met, of which only the metadata could be checked."""

    def lint(self, documents: Sequence[Document]) -> Iterator[Located]:
        seen: dict[tuple[str, str], Document] = {}
        has_placement = any(_is_placement(document.value) for document in documents)
        for document in documents:
            obj = document.value
            findings = self.check(obj)
            is_valid = all(finding.severity != "error" for finding in findings)
            if is_valid and (
                warning := intercepts_on_hub(obj) or (has_placement and never_placed(obj, Rules()))
            ):
                findings.append(Finding((), warning, "warning"))
            first = seen.setdefault((split_api_version(obj["apiVersion"])[0], title_of(obj)), document)
            if first is not document and name_of(obj):
                findings.append(Finding((), f"is also at {first.where()}, and the last one wins", "warning"))
            located = [Located.of(document, finding) for finding in findings]
            for key, line in document.repeated:
                message = f"the key {key} is given twice, and this one wins; remove one"
                located.append(Located(document.source, line, "warning", message, title_of(obj)))
            yield from sorted(located, key=lambda entry: entry.line or 0)

    def check(self, obj: Obj) -> list[Finding]:
        """For an object with a string `apiVersion` and `kind`."""
        findings = [f.under(("metadata",)) for f in validate(obj.get("metadata"), self.built_ins.metadata)]
        findings = findings or [*metadata_findings(obj), *ordering_findings(obj), *approval_findings(obj)]
        is_named = all(finding.severity != "error" for finding in findings)
        body = {key: value for key, value in obj.items() if key not in _NOT_FOR_THE_USER}
        findings += self._body(body | {"metadata": obj["metadata"] if is_named else {"name": ""}})
        for path, manifest in contents(obj):
            if all(manifest.get(key) and isinstance(manifest[key], str) for key in ("apiVersion", "kind")):
                findings += [finding.under(path) for finding in self.check(manifest)]
        return findings

    def _body(self, obj: Obj) -> list[Finding]:
        type_ = (obj["apiVersion"], obj["kind"])
        if schema := own_schema(type_):
            stored = defaulted(obj | {"metadata": {"name": "", **obj["metadata"]}}, schema)
            return validate(stored, schema, custom=True) or [
                *meaning_findings(stored),
                *self._selected(stored),
            ]
        if schema := self.built_ins.schema(type_):
            return validate(obj, schema)
        if mistake := self.built_ins.mistake(type_):
            return [mistake]
        self.unchecked[obj["kind"]] += 1
        if split_api_version(obj["apiVersion"])[0] in _CONVERTIBLE:
            return [
                Finding(("apiVersion",), "Pennant ignores this kind; run `pennant convert FILE`", "warning")
            ]
        return []

    def _selected(self, obj: Obj) -> Iterator[Finding]:
        """The kinds that a placement names. An override ignores the version, so it is not judged."""
        selectors = obj["spec"]["resourceSelectors"] if _is_placement(obj) else ()
        for index, selector in enumerate(selectors):
            type_ = (f"{selector.get('group', '')}/{selector['version']}".removeprefix("/"), selector["kind"])
            known = own_schema(type_) or self.built_ins.schema(type_)
            if not known and (mistake := self.built_ins.mistake(type_)):
                yield mistake._replace(path=("spec", "resourceSelectors", index))
