"""What a member was told to hold according to its Works, and what a removal would do with it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pennant_cli.work_manifests import manifests_of, part_names
from pennant_common.api import names
from pennant_common.api.applying import DeleteOption, ResourceIdentifier
from pennant_common.api.resources import MANIFEST_WORKS, WORKS
from pennant_common.api.work import DIRECTIVES
from pennant_common.kinds.builtin import CRD, NAMESPACE, STATEFUL_SET, is_built_in
from pennant_common.kube.client import Client
from pennant_common.kube.errors import NotFound
from pennant_common.kube.objects import (
    Identity,
    Obj,
    annotations_of,
    dig,
    labels_of,
    name_of,
    split_api_version,
)
from pennant_common.protocol.removal import (
    CREATED,
    Claim,
    Delete,
    Facts,
    HandOver,
    Release,
    disposition,
    keep_of,
    orphans,
    picks,
)

DELETED = "deleted"


class Holding(NamedTuple):
    placement: str | None
    source: str
    facts: Facts
    has_claims: bool  # it is a StatefulSet with claim templates

    @property
    def stays(self) -> bool:
        return not isinstance(disposition(self.facts), Delete)

    @property
    def fate(self) -> str:
        """Only the member can see what would go along, so this asks what would happen if anything did."""
        match disposition(self.facts):
            case Release(why):
                return f"stays ({why})"
            case HandOver(work):
                return f"stays ({work} holds it too)"
        identity = self.facts.identity
        if identity.group_kind in (NAMESPACE, CRD):
            what = "holds other objects" if identity.group_kind == NAMESPACE else "has other instances"
            is_kept = isinstance(disposition(replace(self.facts, occupant="something")), Release)
            return f"{DELETED}, unless it {what}" if is_kept else f"{DELETED} with all that is in it"
        with_claim = disposition(replace(self.facts, claims=(Claim(identity),)))
        if self.has_claims and isinstance(with_claim, Delete):
            return f"{DELETED}; its claims " + (
                "stay" if with_claim.detach else "follow its retention policy"
            )
        if not is_built_in(identity.group) and isinstance(with_claim, Release):
            return f"{DELETED}, unless it owns a volume claim"
        return DELETED


async def holdings_of(hub: Client, cluster: str) -> list[Holding]:
    found: list[Holding] = []
    for kind in (WORKS, MANIFEST_WORKS):
        try:
            works = await hub.list(kind, names.cluster_namespace(cluster), page_size=20)
        except NotFound:
            continue  # the hub does not serve this kind
        by_name = {name_of(work): work for work in works}
        heads = {name: head for head in works if not _is_part(head) for name in part_names(head)}
        for name, work in by_name.items():
            # A part that its head does not list is of another revision.
            if name in heads or not (_is_part(work) and name.rpartition(".")[0] in by_name):
                found += in_work(work, heads.get(name))
    return found


def _is_part(work: Obj) -> bool:
    return bool(dig(work, "spec", "delivery", "part"))


def in_work(work: Obj, head: Obj | None = None) -> list[Holding]:
    """The head has the settings and the status for all parts of a revision."""
    head = head or work
    placement = annotations_of(head).get(names.PLACEMENT) or labels_of(head).get(names.PLACEMENT)
    source = f"placement {placement}" if placement else f"{head['kind']} {name_of(head)}"
    on_member = {_identity(e["identifier"]): e for e in dig(head, "status", "protections", default=())}
    reported = _reported(head)
    plurals = {_identity(each).group_kind: each.get("resource") for each in reported}
    namespaced = {_identity(each).group_kind for each in reported if each.get("namespace")}
    found = []
    for manifest in manifests_of(work):
        identity = _identity_of(manifest)
        if not identity.namespace and identity.group_kind in namespaced:
            identity = identity._replace(namespace="default")
        plural = plurals.get(identity.group_kind) or _usual_plural(identity.kind)
        facts = _facts(manifest, identity, plural, head, on_member.get(identity))
        has_claims = identity.group_kind == STATEFUL_SET and dig(manifest, "spec", "volumeClaimTemplates")
        found.append(Holding(placement, source, facts, bool(has_claims)))
    return found


def on_leaving(holdings: Sequence[Holding]) -> list[Holding]:
    """All Works go at once, and an object stays if any of them would leave it."""
    staying = {held.facts.identity: held.facts for held in holdings if held.stays}
    return [held._replace(facts=staying.get(held.facts.identity, held.facts)) for held in holdings]


def _facts(manifest: Obj, identity: Identity, plural: str, head: Obj, on_member: Obj | None) -> Facts:
    option = dig(head, "spec", "deleteOption")
    strategies = [
        dig(config, "updateStrategy", "type", default="Update")
        for config in dig(head, "spec", "manifestConfigs", default=())
        if "updateStrategy" in config
        and picks(ResourceIdentifier.parse(config["resourceIdentifier"]), identity, plural)
    ]
    return Facts(
        identity,
        origin=on_member.get("origin", "") if on_member else CREATED,
        keep=keep_of(dig(manifest, "metadata", "annotations", names.KEEP), dig(on_member, "keep")),
        owner=dig(on_member, "owner", default=""),
        read_only=bool(dig(manifest, DIRECTIVES, "readOnly"))
        or dig(head, "spec", "applyStrategy", "type") == "ReportDiff"
        or strategies[:1] == ["ReadOnly"],
        orphaned=annotations_of(head).get(names.WITHDRAW) == names.WITHDRAW_ORPHAN
        or orphans(DeleteOption.parse(option) if option else None, identity, plural),
    )


def _reported(head: Obj) -> list[Obj]:
    entries = dig(head, "status", "manifestConditions") or dig(head, "status", "resourceStatus", "manifests")
    return [entry.get("identifier") or entry.get("resourceMeta") or {} for entry in entries or ()]


def _identity(identifier: Obj) -> Identity:
    return Identity(*(str(identifier.get(field) or "") for field in Identity._fields))


def _identity_of(manifest: Obj) -> Identity:
    """A hand-written manifest may lack any field."""
    group = split_api_version(str(manifest.get("apiVersion") or ""))[0]
    where = {field: dig(manifest, "metadata", field) for field in ("namespace", "name")}
    return _identity({"group": group, "kind": manifest.get("kind"), **where})


def _usual_plural(kind: str) -> str:
    """For a kind that the member has not reported on."""
    word = kind.lower()
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return f"{word[:-1]}ies"
    return f"{word}es" if word.endswith("s") else f"{word}s"
