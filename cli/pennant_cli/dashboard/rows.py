"""What the page shows of a placement and its stages. Neither looks better than its cells."""

from collections.abc import Mapping

from pennant_cli.dashboard.cells import WINDOW_CLOSED, doubt_about
from pennant_cli.dashboard.commands import CommandLine, commands_for
from pennant_cli.operations.liveness import Silence
from pennant_cli.operations.summaries import Standing, of_placement
from pennant_common.kube.objects import Obj, dig, key_of, labels_of

_UNHEARD = ("Unreachable", "Unknown")
_FAULTS = ("Failed", "Stalled", "RolledBack", *_UNHEARD)
_UNDER_WAY = ("Progressing", WINDOW_CLOSED, "Waiting")
_MOST_NAMED = 3


def row_of(placement: Obj, cells: Mapping[str, Obj], silence: Silence, command_line: CommandLine) -> Obj:
    status = placement.get("status") or {}
    standing, rollout = _standing(placement, cells, silence), status.get("rollout") or {}
    counts = status.get("clusters") or {}
    whole = {
        "name": "all clusters",
        "state": standing.state,
        "clusters": counts.get("selected", 0),
        "available": counts.get("available", 0),
    }
    stages = [
        _stage(stage, {name: c for name, c in cells.items() if c.get("stage") == stage["name"]}, standing)
        for stage in rollout.get("stages", ())
    ]
    return {
        "name": str(key_of(placement)),
        **standing._asdict(),
        "labels": [f"{key}={value}" for key, value in labels_of(placement).items()],
        "revision": dig(status, "observedResourceIndex"),
        "rolledBackFrom": rollout.get("rolledBackFrom"),
        "nextWindow": status.get("nextWindow"),
        "selected": whole["clusters"],
        "available": _still_available(whole, cells),
        "cellStates": sorted({cell["state"] for cell in cells.values()}),
        "hasDrift": any(cell.get("driftedPlacements") for cell in cells.values()),
        "stages": stages or [_stage(whole, cells, standing)],
        "commands": list(commands_for(placement, command_line)),
    }


def _standing(placement: Obj, cells: Mapping[str, Obj], silence: Silence) -> Standing:
    """As `Silence.standing_of`, but by all clusters, where the status lists only 100."""
    found = of_placement(placement)
    if (found.state, found.reason) == ("Waiting", WINDOW_CLOSED):
        return found._replace(state=WINDOW_CLOSED)
    unheard = next((name for name, cell in cells.items() if _is_doubted(cell)), None)
    if found.state != "Ready" or (unheard is None and silence.hub is None):
        return found
    why = doubt_about(unheard or "", silence) or f"{unheard} is not Ready"
    return Standing("Unknown", f"{why}; before that, {found.message}")


def _is_doubted(cell: Obj) -> bool:
    return cell.get("reported") == "Available" and cell["state"] in _UNHEARD


def _still_available(stage: Obj, cells: Mapping[str, Obj]) -> int:
    return max(int(stage.get("available", 0)) - sum(map(_is_doubted, cells.values())), 0)


def _stage(stage: Obj, cells: Mapping[str, Obj], standing: Standing) -> Obj:
    state = _stage_state(stage, {cell["state"] for cell in cells.values()}, standing.reason)
    faults = sorted(name for name, cell in cells.items() if cell["state"] == state and state in _FAULTS)
    return {
        "name": stage["name"],
        "state": state,
        "clusters": stage.get("clusters", 0),
        "available": _still_available(stage, cells),
        "atFault": faults[:_MOST_NAMED],
        "moreAtFault": len(faults[_MOST_NAMED:]),
    }


def _stage_state(stage: Obj, cells: set[str], reason: str) -> str:
    """The hub's state says whose turn it is, and not how that is going."""
    state: str = stage["state"]
    if state == "NeedsApproval":
        return "Stalled" if reason == "NoCanary" else state
    if fault := next((each for each in _FAULTS if each in cells), None):
        return fault
    is_short = stage.get("available", 0) < stage.get("clusters", 0)
    if state == "Progressing" or (state == "Complete" and is_short):
        return next((each for each in _UNDER_WAY if each in cells), "Progressing")
    # After a rollback the hub's stages are about the old revision, and the new one completed nothing.
    return "Serving" if state == "Complete" and reason == "RolledBack" else state
