"""`pennant render`: the manifests that one cluster gets."""

from dataclasses import replace

from pennant_cli.connections import connected
from pennant_cli.console import err
from pennant_cli.errors import CliError
from pennant_cli.lookup import no_such_cluster
from pennant_cli.operations.formats import as_list, emit
from pennant_cli.operations.placements import require_placement
from pennant_cli.operations.text import line
from pennant_cli.preview import charts, team
from pennant_cli.preview.hub_state import read_what_is_allowed
from pennant_cli.preview.placement_state import LivePlacement, placement_of
from pennant_cli.target import Target
from pennant_common.api.work import DIRECTIVES
from pennant_common.kube.objects import Identity, Key, Obj, dig
from pennant_common.protocol.commands import argument
from pennant_common.protocol.reasons import some
from pennant_common.protocol.redaction import redacted
from pennant_hub.preview import UNDIVIDED, Goal, decide, forecast, left_out


async def print_rendering(at: Target, key: Key, cluster: str, revision: int | None, output: str) -> None:
    async with connected(at, "hub") as hub:
        placement = await require_placement(hub, key)
        hub_state = await read_what_is_allowed(hub, [key.namespace])
        if cluster not in hub_state.fleet and (hub_state.sees_works or hub_state.fleet):
            raise no_such_cluster(cluster)
        placed = await placement_of(hub_state, placement, revision)
        shown = placed.placement if revision is None else placed.placement.with_strategy(revision=revision)
        await charts.render_all(hub_state, replace(placed, placement=shown), cluster)
    if revision is not None:
        if revision not in placed.revisions:
            raise CliError(placed.archive.absence(revision))
        placed = replace(placed, placement=placed.placement.with_strategy(revision=revision))
    if placed.placement.invalid or (goal := placed.goal()) is None:
        raise CliError(f"{key} has no revision to roll out; `pennant explain {argument(key)}` says why")
    manifests, remarks = (_rendering if hub_state.sees_works else team.rendering)(placed, goal, cluster)
    if watched := [str(Identity.of(m)) for m in manifests if dig(m, DIRECTIVES, "readOnly")]:
        remarks.append(f"{cluster} is the hub itself, so these are only watched: {some(watched)}.")
    if placed.closed:
        remarks.append(f"You may not read {some(map(str, placed.closed))}, so the content is missing here.")
    for remark in remarks:
        err().print(line(remark), soft_wrap=True)
    hidden = [redacted({k: v for k, v in manifest.items() if k != DIRECTIVES}) for manifest in manifests]
    for document in [as_list(hidden)] if output == "json" else hidden:
        emit(document, output, one_of_many=True)


def _rendering(placed: LivePlacement, goal: Goal, cluster: str) -> tuple[list[Obj], list[str]]:
    decision = decide(goal, placed.env, placed.works)
    end = forecast(goal, placed.env, placed.works).end if goal.settings.divides else decision
    given = end.plan.desired.updated.assignments.get(cluster)
    manifests = goal.target.manifests(
        placed.fleet[cluster], goal.settings, given.replicas if given else UNDIVIDED
    )
    remarks, index = [], decision.goal.target.index
    head = decision.heads.get(cluster)
    if cluster not in decision.plan.choice.selected:
        why = left_out(decision.plan, placed.fleet[cluster], {})
        remarks.append(f"{cluster} is not chosen: {why.message}. This is what it would get.")
    elif head is None or head.revision != index:
        has = f"revision {head.revision}" if head and head.revision is not None else "none yet"
        remarks.append(f"This is revision {index}. {cluster} has {has}.")
    return manifests, remarks
