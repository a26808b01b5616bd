"""Windows and approvers, in the previews that do not play a rollout to its end. Pure."""

from pennant_cli.preview.placement_state import LivePlacement
from pennant_cli.preview.prediction import Prediction
from pennant_common.api.names import REQUIRE_APPROVAL
from pennant_common.kube.objects import Key
from pennant_common.protocol.commands import argument
from pennant_common.protocol.reasons import some
from pennant_hub.preview import Goal, Restrictions, Step


def deletion_steps(placed: LivePlacement, deletion: Prediction) -> list[Step]:
    found = Restrictions(
        placed.placement, placed.fleet, placed.now, placed.tenancies, placed.revisions.values()
    )
    lost = [name for name in deletion.lost if name in placed.fleet]
    return [Step(wait=what) for what in _waits(placed.placement.key, found, lost)]


def notes(placed: LivePlacement, goal: Goal, prediction: Prediction) -> list[str]:
    """For a caller who cannot read Works, and perhaps not MemberClusters."""
    changing = {name for group in prediction.groups for name in group.clusters}
    found = Restrictions(
        goal.placement,
        placed.fleet,
        placed.now,
        placed.tenancies,
        [goal.target],
        goal.token,
        goal.rebalance_request,
    )
    waits = _waits(goal.placement.key, found, sorted(changing & placed.fleet.keys()))
    if changing - placed.fleet.keys():
        if placed.tenancies.of(goal.placement.key.namespace).approver_for:
            waits.append(f"an approver, on the clusters that the Namespace's {REQUIRE_APPROVAL} selects")
        if goal.spec.strategy.windows:
            waits.append("its windows, on each cluster that they select")
    return [f"the change waits for {what}" for what in waits]


def _waits(placement: Key, restrictions: Restrictions, clusters: list[str]) -> list[str]:
    gated = [name for name in clusters if restrictions.approver(name)]
    closed: dict[str, list[str]] = {}
    for name in clusters:
        if window := restrictions.window(name):
            closed.setdefault(window.why.message, []).append(name)
    return [
        *([f"`pennant approve {argument(placement)}` by an approver, on {some(gated)}"] if gated else []),
        *(f"the window of {some(names)} ({message})" for message, names in closed.items()),
    ]
