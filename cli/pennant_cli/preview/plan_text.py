"""A plan as people read it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from rich.text import Text

from pennant_cli.operations.text import line, styled
from pennant_cli.preview.change_text import change_lines
from pennant_cli.preview.planner import Plan
from pennant_cli.preview.prediction import Prediction
from pennant_common.protocol.reasons import counted, some
from pennant_hub.preview import Step

_MOST = 12
_VERBS = {"create": " is created", "change": "", "delete": " is deleted"}


def plan_lines(plan: Plan, *, whole: bool) -> Iterator[Text]:
    if plan.hub:
        yield styled("On the hub", "bold")
        # The fields show under the clusters, unless the object reaches none.
        placed = {c.object for p in plan.placements for group in p.groups for c in group.changes}
        briefly = (replace(change, fields=()) if change.object in placed else change for change in plan.hub)
        yield from (*change_lines(briefly, 2, whole=whole), Text())
    for prediction in plan.placements:
        yield from (*_placement(prediction, whole), Text())
    yield from (styled(f"Note: {note}.", "dim") for note in plan.notes)
    yield styled(_total(plan), "bold")


def _placement(prediction: Prediction, whole: bool) -> Iterator[Text]:
    most = 10**6 if whole else _MOST
    revision = "" if prediction.revision is None else f" (new revision {prediction.revision})"
    yield line(styled(f"Placement {prediction.placement}", "bold"), _VERBS[prediction.action], revision)
    yield from (line("  ", styled("Would stall: ", "bold red"), text) for text in prediction.problems[:most])
    yield from (line("  ", styled("Note: ", "yellow"), note) for note in prediction.notes)
    for word, style, clusters in (("Loses", "red", prediction.lost), ("Gains", "green", prediction.gained)):
        if clusters:
            yield line("  ", styled(f"{word} {some(clusters, most)}", style))
    for group in prediction.groups:
        yield line("  On ", styled(some(group.clusters, most), "bold"), ":")
        yield from change_lines(group.changes, 4, whole=whole)
        if not group.changes:
            yield line("    The objects stay the same, and are applied with new settings.")
    if prediction.steps:
        yield line("  Order:")
        yield from (
            line(f"  {n:>3}. ", _step(step, most)) for n, step in enumerate(prediction.steps[:most], 1)
        )
        if len(prediction.steps) > most:
            yield styled(f"    ... {len(prediction.steps) - most} more steps; -o wide shows all", "dim")
    elif not (prediction.problems or prediction.groups):
        yield line("  No cluster changes.")
    for message in dict.fromkeys(prediction.waiting.values()):
        clusters = [name for name, why in prediction.waiting.items() if why == message]
        yield line("  ", styled(f"Held up on {some(clusters, most)}: ", "yellow"), message)


def _step(step: Step, most: int) -> Text:
    if step.wait:
        return styled(f"wait for {step.wait}", "yellow")
    actions = {"add to": step.add, "update": step.update, "withdraw from": step.withdraw}
    text = "; ".join(f"{verb} {some(clusters, most)}" for verb, clusters in actions.items() if clusters)
    return line(text, styled(step.stage and f"  (stage {step.stage})", "dim"))


def _total(plan: Plan) -> str:
    if not plan.placements:
        return "No placement is affected." if plan.hub else "No changes."
    groups = [group for prediction in plan.placements for group in prediction.groups]
    if not groups:
        return "Plan: no cluster changes. Nothing was written."
    counts = Counter("stay" if c.stays else c.action for g in groups for c in g.changes for _ in g.clusters)
    totals = [f"{counts[action]} to {action}" for action in ("remove", "change", "add")]
    totals += [f"{counts['stay']} to leave in place"] if counts["stay"] else []
    clusters = counted(len({name for group in groups for name in group.clusters}), "cluster")
    return f"Plan: {', '.join(totals)}, on {clusters}. Nothing was written."
