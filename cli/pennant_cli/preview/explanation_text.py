"""`pennant explain`: clusters with the same verdict share a paragraph."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from rich.text import Text

from pennant_cli.connections import connected
from pennant_cli.errors import CliError
from pennant_cli.operations.formats import emit
from pennant_cli.operations.liveness import silence_on, warn_if_hub_is_down
from pennant_cli.operations.text import line, sentence, show, state, styled
from pennant_cli.preview.explanation import Explanation, Verdict, explain
from pennant_cli.target import Target
from pennant_common.kube.objects import Key
from pennant_common.protocol.reasons import some
from pennant_hub.preview import FOR_AN_OWNER

_MOST_NAMES = 8
_MOST_REASONS = 12


async def print_explanation(at: Target, key: Key, cluster: str | None, output: str | None) -> None:
    async with connected(at, "hub") as hub:
        silence = await silence_on(hub)
        explanation = await explain(hub, key, with_objects=not cluster, silence=silence)
        warn_if_hub_is_down(silence)
    if cluster:
        explanation = replace(explanation, clusters=[v for v in explanation.clusters if v.cluster == cluster])
        if not explanation.clusters:
            hint = explanation.note or "`pennant get clusters` lists the members."
            raise CliError(f"{key} knows no cluster named {cluster}. {hint}")
    if output in ("json", "yaml"):
        emit(asdict(explanation), output)
    else:
        show(explanation_lines(explanation, wide=output == "wide"))


def explanation_lines(explanation: Explanation, *, wide: bool) -> Iterator[Text]:
    name = styled(explanation.placement, "bold")
    subject = line(name, f" ({explanation.policy})")
    yield sentence(subject, explanation.state, explanation.message, explanation.reason)
    if explanation.advice and all(v.advice != explanation.advice for v in explanation.clusters):
        yield styled(explanation.advice, "cyan")
    groups: dict[str, list[Verdict]] = {}
    for verdict in explanation.clusters:
        groups.setdefault(repr(replace(verdict, cluster="", advice="")), []).append(verdict)
    for verdicts in groups.values():
        yield Text()
        yield from _paragraph(
            verdicts[0], some((v.cluster for v in verdicts), 10**6 if wide else _MOST_NAMES)
        )
    if not groups and not explanation.note:
        yield from (Text(), line("No cluster has a copy, or could be given one."))
    yield from _left_out(explanation, wide)
    if explanation.note:
        yield from (Text(), styled(explanation.note, "dim"))


def _left_out(explanation: Explanation, wide: bool) -> Iterator[Text]:
    by_reason: dict[str, list[str]] = {}
    for each in explanation.left_out:
        title = f"the {each.field} of {each.object}" if each.field else each.object
        by_reason.setdefault(each.why, []).append(title)
    if not by_reason:
        return
    yield from (Text(), styled("Left on the hub:", "bold"))
    # Each owner gives a reason of its own, and those are the least likely to surprise.
    reasons = sorted(by_reason, key=lambda why: why.startswith(FOR_AN_OWNER))
    for why in reasons if wide else reasons[:_MOST_REASONS]:
        yield line("  ", some(by_reason[why], 10**6 if wide else _MOST_NAMES), styled(f": {why}", "dim"))
    if not wide and (more := sum(len(by_reason[why]) for why in reasons[_MOST_REASONS:])):
        yield styled(f"  ... and {more} more; -o wide shows all", "dim")
    if explanation.unlisted:
        yield styled(f"  Not shown, since you cannot list them: {some(explanation.unlisted)}.", "dim")


def _paragraph(verdict: Verdict, names: str) -> Iterator[Text]:
    facts = [
        f"revision {verdict.revision}" if verdict.revision else "",
        verdict.stage and f"stage {verdict.stage}",
        verdict.group and f"group {verdict.group}",
    ]
    about = ", ".join(filter(None, facts))
    yield line(styled(names, "bold"), ": ", state(verdict.state), styled(about and f" ({about})", "dim"))
    findings = [f"{found['object']}: {found['detail'] or found['reason']}" for found in verdict.findings]
    if verdict.message and not any(found.startswith(verdict.message.rstrip(".…")) for found in findings):
        yield line("  ", verdict.message[:1].upper() + verdict.message[1:])
    yield from (line("  ", found) for found in findings)
    if verdict.room:
        yield line("  ", verdict.room[:1].upper() + verdict.room[1:])
    if verdict.scores:
        points = "; ".join(f"{points:+} from {why}" for why, points in verdict.scores.items())
        yield line(f"  Score {verdict.score}", styled(f" ({points})", "dim"))
    if verdict.advice:
        yield line("  ", styled(verdict.advice, "cyan"))
