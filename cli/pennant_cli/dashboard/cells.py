"""How one placement stands on each cluster. Its status lists the worst 100, and Works tell of the rest."""

from collections.abc import Iterable, Mapping

from pennant_cli.operations.liveness import NO_SILENCE, Silence
from pennant_cli.operations.summaries import of_placement
from pennant_common.api import conditions
from pennant_common.kube.objects import Obj, dig, generation_of
from pennant_hub.preview import WorkView

LETTERS = {
    "Failed": "F",
    "Stalled": "S",
    "RolledBack": "B",
    "Unreachable": "U",
    "Unknown": "?",
    "Removing": "R",
    "Drifted": "D",
    "Progressing": "P",
    "Waiting": "W",
    "WindowClosed": "T",
    "Compared": "C",
    "Available": "A",
}
"""A row travels to the page as one letter for each cluster."""
ABSENT = "."
WINDOW_CLOSED = "WindowClosed"
_NEVER_OVERRULED = ("Failed", "Removing", "Unreachable")


def cells_of(
    placement: Obj, works: Iterable[WorkView], clusters: Mapping[str, str], silence: Silence = NO_SILENCE
) -> dict[str, Obj]:
    """Entries in the form of `placementStatuses`, by cluster. `clusters` gives each one's own state.

    Where the page shows another state than the hub gave, the hub's is kept as `reported`.
    """
    listed = dig(placement, "status", "placementStatuses", default=[])
    revision = dig(placement, "status", "observedResourceIndex")
    settled = bool(listed) and listed[-1]["state"] == "Available"
    entries = {work.cluster: _entry(work, revision, settled) for work in works if work.part == 0}
    entries |= {entry["clusterName"]: entry for entry in listed}
    blamed = _blamed(placement)
    for name, entry in entries.items():
        if entry["state"] not in _NEVER_OVERRULED and (
            shown := _unheard(name, entry, clusters.get(name), silence)
            or blamed.get(name)
            or _qualified(entry, placement)
        ):
            entries[name] = entry | shown | {"reported": entry["state"]}
    return entries


def _entry(work: WorkView, revision: str | None, settled: bool) -> Obj:
    report = work.report
    if work.withdraw:
        state, message = "Removing", report.withdrawn.message
    elif report.applied.holds is False:
        state, message = "Failed", report.trouble
    elif str(work.revision) != revision:
        state, message = "Waiting", f"has not been given revision {revision}"
    elif not report.healthy:
        state, message = "Progressing", report.trouble
    elif report.untracked and not settled:
        state, message = "Progressing", "nothing tells the health of some objects"
    else:
        state, message = "Available", report.unpruned or report.unverified
    return {
        "state": state,
        "message": message,
        "observedResourceIndex": work.revision,
        "failedPlacements": report.failed,
        "driftedPlacements": report.drifted,
        "diffedPlacements": report.diffed,
        "keptPlacements": report.kept,
    }


def _unheard(cluster: str, entry: Obj, cluster_state: str | None, silence: Silence) -> Obj | None:
    if cluster_state in ("NotReady", "Unreachable"):
        return {"state": "Unreachable", "message": "the cluster is not Ready"}
    if why := doubt_about(cluster, silence):
        return {"state": "Unknown", "message": f"{why}; before that, it was {entry['state']}"}
    return None


def doubt_about(cluster: str, silence: Silence) -> str:
    """Why the hub's last word on a cluster may no longer be true."""
    if silence.hub is not None:
        return "pennant-hub is not running"
    return f"{cluster} has missed its heartbeat" if cluster in silence.members else ""


def _blamed(placement: Obj) -> dict[str, Obj]:
    """The cluster that a stall is about. The hub starts such a message, and a rollback's cause, with it."""
    standing, rollout = of_placement(placement), dig(placement, "status", "rollout", default={})
    if "rolledBackFrom" in rollout:
        cluster, _, cause = rollout.get("rollbackCause", "").partition(": ")
        message = f"revision {rollout['rolledBackFrom']} missed its deadline here: {cause}"
        return {cluster: {"state": "RolledBack", "message": message}}
    if standing.state == "Stalled":
        cluster, _, cause = standing.message.partition(": ")
        return {cluster: {"state": "Stalled", "message": cause}}
    return {}


def _qualified(entry: Obj, placement: Obj) -> Obj | None:
    """Tells a closed window from other waits, and takes the green from an entry that overstates."""
    if entry["state"] == "Waiting":
        started = conditions.find(entry.get("conditions"), "RolloutStarted")
        return {"state": WINDOW_CLOSED} if dig(started, "reason") == WINDOW_CLOSED else None
    if entry["state"] != "Available":
        return None
    if dig(placement, "status", "observedGeneration") != generation_of(placement):
        return {"state": "Waiting", "message": "the hub has not yet looked at the last edit"}
    if entry.get("driftedPlacements") or entry.get("diffedPlacements"):
        return {"state": "Drifted"}
    only_compared = dig(placement, "spec", "strategy", "applyStrategy", "type") == "ReportDiff"
    return {"state": "Compared"} if only_compared else None
