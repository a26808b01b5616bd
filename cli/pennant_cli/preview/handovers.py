"""Marks the removals that delete nothing, because another Work on that member holds the object too."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from pennant_cli.membership.placed_objects import Holding, holdings_of
from pennant_cli.preview.changes import Change
from pennant_cli.preview.prediction import Prediction, grouped
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Forbidden


async def with_handovers(hub: Client, predictions: Sequence[Prediction]) -> list[Prediction]:
    removals = {
        (cluster, prediction.placement, change.object)
        for prediction in predictions
        for group in prediction.groups
        for change in group.changes
        if change.action == "remove"
        for cluster in group.clusters
    }
    remaining: dict[tuple[str, str], Holding] = {}
    titles = {title for _, _, title in removals}
    with suppress(Forbidden):  # a team may not read other placements' Works, and then sees the worst case
        for cluster in sorted({cluster for cluster, _, _ in removals}):
            for held in await holdings_of(hub, cluster):
                title = str(held.facts.identity)
                if title in titles and held.facts.origin and (cluster, held.placement, title) not in removals:
                    remaining[cluster, title] = held
    return [_marked(prediction, remaining) if remaining else prediction for prediction in predictions]


def _marked(prediction: Prediction, remaining: Mapping[tuple[str, str], Holding]) -> Prediction:
    def marked(change: Change, cluster: str) -> Change:
        other = remaining.get((cluster, change.object))
        if other is None or change.action != "remove":
            return change
        held = other._replace(facts=replace(other.facts, other_work=other.source))
        return replace(change, note=held.fate, stays=True)

    changes = {
        cluster: [marked(change, cluster) for change in group.changes]
        for group in prediction.groups
        for cluster in group.clusters
    }
    return replace(prediction, groups=grouped(dict(sorted(changes.items()))))
