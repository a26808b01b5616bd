"""What runs on a member although no Work asks for it."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from pennant_cli.connections import connected
from pennant_cli.console import say
from pennant_cli.errors import CliError
from pennant_cli.lookup import require_cluster
from pennant_cli.target import Target
from pennant_common.api import conditions, names, resources
from pennant_common.api.cluster import Orphan
from pennant_common.kube.client import Client
from pennant_common.kube.errors import NotFound
from pennant_common.kube.objects import Obj, annotations_of, dig, is_terminating, name_of
from pennant_common.protocol.reasons import counted

KINDS = {"Work": resources.WORKS, "ManifestWork": resources.MANIFEST_WORKS}
# On the empty Works through which orphans are pruned: a label, and an annotation with their placement.
PRUNING = "pennant.dev/pruning"


@dataclass(frozen=True)
class Plan:
    cluster: Obj
    orphans: list[Orphan]
    unlisted: int
    """Orphans beyond those that fit in the cluster's status."""
    existing: set[str]
    """The orphans' placements that are on the hub."""
    unfinished: list[Obj]
    """The Works of an earlier run that did not end."""


async def plan(at: Target, name: str, only: Collection[str]) -> Plan:
    async with connected(at, "hub") as hub:
        cluster = await require_cluster(hub, name)
        listed = [Orphan.parse(each) for each in dig(cluster, "status", "orphans", default=())]
        unfinished = await _unfinished(hub, name)
        unfinished = [work for work in unfinished if not only or _names(work) & set(only)]
        known = {
            *(n for w in unfinished for n in _names(w)),
            *(n for o in listed for n in (o.name, o.placement)),
        }
        if unknown := sorted(set(only) - known):
            raise CliError(
                f"{name} has no orphans of {unknown[0]}; `pennant prune {name} --dry-run` lists them"
            )
        orphans = [o for o in listed if o.kind in KINDS and (not only or {o.name, o.placement} & set(only))]
        existing = {o.placement for o in orphans if o.placement and await _exists(hub, o.placement)}
        unlisted = 0 if only else dig(cluster, "status", "orphanCount", default=0) - len(listed)
        return Plan(cluster, orphans, unlisted, existing, unfinished)


def obstacle(cluster: Obj) -> str | None:
    """Why the member would not act now, and why its list of orphans may be out of date."""
    name = name_of(cluster)
    if is_terminating(cluster):
        return f"{name} is leaving; to remove orphans too, see `pennant leave {name} --cleanup --dry-run`"
    if dig(cluster, "spec", "suspend"):
        return f"{name} is suspended, so its agent removes nothing; unset spec.suspend first"
    if (conditions.find(dig(cluster, "status", "conditions"), "Ready") or {}).get("status") != "True":
        return f"{name} is not Ready, so its list of orphans may be out of date; see `pennant get clusters`"
    return None


def preview(plan: Plan) -> None:
    for orphan in plan.orphans:
        sample = orphan.sample or []
        source = f"placement {orphan.placement}" if orphan.placement else f"{orphan.kind} {orphan.name}"
        say(f"From {source}, {counted(orphan.objects, 'object')}:")
        for line in sample:
            say(f"  {line}")
        if orphan.objects > len(sample):
            more = orphan.objects - len(sample)
            say(f"  and {more} more; on the member, `kubectl get appliedworks -o yaml` lists all")
        if orphan.placement in plan.existing:
            say(f"  The placement exists, and may yet claim them: see `pennant status {orphan.placement}`.")
    if plan.unlisted > 0:
        say(f"{plan.unlisted} more orphans are not listed yet. Run this again after these.")
    for work in plan.unfinished:
        say(f"An earlier prune of {name_of(work)} is not finished.")


def _names(work: Obj) -> set[str]:
    return {name_of(work), annotations_of(work).get(PRUNING) or name_of(work)}


async def _unfinished(hub: Client, cluster: str) -> list[Obj]:
    found: list[Obj] = []
    for kind, resource in KINDS.items():
        with suppress(NotFound):  # the hub does not serve this kind
            works = await hub.list(resource, names.cluster_namespace(cluster), labels=PRUNING)
            found += [{**work, "kind": kind} for work in works]
    return found


async def _exists(hub: Client, placement: str) -> bool:
    namespace, _, name = placement.rpartition("/")
    resource = resources.PLACEMENTS if namespace else resources.CLUSTER_PLACEMENTS
    return bool(name) and await hub.find(resource, name, namespace, metadata_only=True) is not None
