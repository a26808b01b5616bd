"""What is stuck on its way out, what nothing claims any more, and what waits for a person."""

from collections.abc import AsyncIterator

from pennant_cli.doctor.hub_state import Finding, HubState
from pennant_cli.operations.summaries import of_cluster, of_placement
from pennant_cli.operations.text import duration
from pennant_cli.preview.advice import lookup_for
from pennant_common.api import names
from pennant_common.api.conditions import seconds_of
from pennant_common.api.resources import MANIFEST_WORKS, MEMBER_CLUSTERS, VIRTUAL_CLUSTERS, WORKS
from pennant_common.kube.objects import Key, Obj, dig, finalizers_of, is_terminating, key_of, name_of
from pennant_common.kube.resources import NAMESPACES
from pennant_common.protocol.causes import has_known_cause
from pennant_common.protocol.commands import argument
from pennant_common.protocol.reasons import counted, some


async def deletions(state: HubState) -> AsyncIterator[Finding]:
    suspects: list[tuple[str, Obj, str, str]] = []
    for cluster in await state.all(MEMBER_CLUSTERS):
        fix = f"If it is gone for good, run `pennant leave {name_of(cluster)} --force`."
        suspects.append(("MemberCluster", cluster, of_cluster(cluster).message, fix))
    for placement in await state.placements():
        fix = f"Run `pennant explain {argument(key_of(placement))}`."
        suspects.append((placement["kind"], placement, of_placement(placement).message, fix))
    for kind in (WORKS, MANIFEST_WORKS, VIRTUAL_CLUSTERS, NAMESPACES):
        for obj in await state.all(kind, brief=True):
            if kind is not NAMESPACES or name_of(obj).startswith("pennant-"):
                fix = f"Read the conditions in `kubectl describe {kind} {argument(key_of(obj))}`."
                suspects.append((kind.kind, obj, "", fix))
    for kind_name, obj, why, fix in suspects:
        since = dig(obj, "metadata", "deletionTimestamp")
        if since and (waited := state.now - seconds_of(since)) >= state.stuck_after:
            ours = any(finalizer.startswith(f"{names.GROUP}/") for finalizer in finalizers_of(obj))
            if finalizers_of(obj) and not ours:
                why, fix = (
                    f"it waits for {some(finalizers_of(obj))}",
                    "Check the controller behind that finalizer.",
                )
            message = f"its deletion began {duration(waited)} ago{why and ': '}{why}"
            yield Finding("error", f"{kind_name} {key_of(obj)}", message, fix)


async def orphans(state: HubState) -> AsyncIterator[Finding]:
    clusters = {name_of(cluster): cluster for cluster in await state.all(MEMBER_CLUSTERS)}
    for name, cluster in clusters.items():
        if count := dig(cluster, "status", "orphanCount"):
            listed = dig(cluster, "status", "orphans", default=())
            origins = some({entry.get("placement") or entry["name"] for entry in listed})
            message = f"objects of {counted(count, 'vanished Work')} still run there ({origins})"
            fix = f"Restore what placed them, or see what would go with `pennant prune {name} --dry-run`."
            yield Finding("warning", name, message, fix)
    for namespace in await state.all(NAMESPACES, brief=True):
        owner = names.cluster_of(name_of(namespace))
        if owner and owner not in clusters and not is_terminating(namespace):
            fix = f"Join {owner} again, or delete the namespace to revoke its agent's access."
            yield Finding("warning", f"Namespace {name_of(namespace)}", "no MemberCluster belongs to it", fix)


async def left_behind(state: HubState) -> AsyncIterator[Finding]:
    fix = f'Delete it on the member, place it again, or annotate it there with {names.KEEP}: "true".'
    for cluster in await state.all(MEMBER_CLUSTERS):
        listed = dig(cluster, "status", "leftBehind", default=())
        for each in listed:
            source = f" from the placement {each['placement']}" if each.get("placement") else ""
            what = f"{each['kind']} {Key(each.get('namespace', ''), each['name'])}"
            yield Finding("warning", name_of(cluster), f"{what}{source} stays: {each.get('message')}", fix)
        if (more := dig(cluster, "status", "leftBehindCount", default=0) - len(listed)) > 0:
            where = "`kubectl get appliedworks -o yaml` on the member lists them under `kept`."
            yield Finding("warning", name_of(cluster), f"{counted(more, 'more object')} stayed behind", where)


async def placements(state: HubState) -> AsyncIterator[Finding]:
    for placement in await state.placements():
        standing, key = of_placement(placement), key_of(placement)
        is_broken = standing.state in ("Stalled", "Failing")
        is_waiting = standing.state == "Waiting" and standing.reason != "WindowClosed"
        is_ailing = is_waiting or has_known_cause(standing.message)
        if (is_broken or is_ailing) and not is_terminating(placement):
            has_pod = (
                has_known_cause(standing.message) and standing.reason != "RolledBack"
            )  # that pod is gone
            fix = f"{lookup_for(standing.message) if has_pod else ''} Run `pennant explain {argument(key)}`."
            yield Finding("error" if is_broken else "warning", str(key), standing.message, fix.strip())
