"""The annotations that ask for approvals, and those that give them."""

from collections.abc import Iterator

from pennant_cli.lint.findings import Finding
from pennant_common.api.names import APPROVERS, REQUIRE_APPROVAL
from pennant_common.kube.objects import Obj, annotations_of
from pennant_hub.preview import parse_approval


def approval_findings(obj: Obj) -> Iterator[Finding]:
    """For an object whose metadata has passed its schema."""
    annotations, path = annotations_of(obj), ("metadata", "annotations")
    if APPROVERS in annotations:
        message = "each approval writes this, and applying an old value undoes later approvals; remove it"
        yield Finding((*path, APPROVERS), message, "warning")
    if REQUIRE_APPROVAL not in annotations:
        return
    if (obj["apiVersion"], obj["kind"]) != ("v1", "Namespace"):
        yield Finding((*path, REQUIRE_APPROVAL), "has no effect here; put it on the Namespace", "warning")
        return
    try:
        parse_approval(annotations[REQUIRE_APPROVAL])
    except ValueError as error:
        yield Finding((*path, REQUIRE_APPROVAL), str(error).removeprefix(f"{REQUIRE_APPROVAL}: "))
