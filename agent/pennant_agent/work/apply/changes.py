"""Creates an object, brings it to a new manifest, and repairs its drift."""

from dataclasses import replace

from pennant_agent.work.apply import failures, jobs, orphans, preview
from pennant_agent.work.apply.comparison import Comparison, describe
from pennant_agent.work.apply.generated import own_values
from pennant_agent.work.apply.managed_fields import managers_of
from pennant_agent.work.apply.members_own import with_members_own
from pennant_agent.work.apply.retained import REPLICAS
from pennant_agent.work.apply.target import ABSENT, Target
from pennant_agent.work.apply.writer import Change
from pennant_agent.work.backoff import DELETION
from pennant_agent.work.model import marks
from pennant_agent.work.model.live import Live
from pennant_agent.work.model.marks import Stamp
from pennant_agent.work.model.outcome import NO_CHANGE, Difference, Outcome, Refused
from pennant_common.kinds.paths import with_value
from pennant_common.kube.errors import ApiError

_CONFLICT_RETRY = (5.0, 15.0)


async def create(target: Target) -> Outcome | None:
    tracked, item = target.tracked, target.item
    deleted = target.watch.last_seen.get(item.identity.key)
    tracked.run = jobs.past_run(tracked.run, deleted, item.hash)
    if tracked.run:
        return Outcome(True, NO_CHANGE, stamp=tracked.stamp, job_state=tracked.run.state)
    target.check_not_suspended(diffs=ABSENT)
    known = tracked.stamp if tracked.stamp and tracked.stamp.hash == item.hash else None
    if known and tracked.uid and target.contested([DELETION]):
        message = "something on the member keeps deleting it, so Pennant backs off"
        return Outcome(False, "Contested", message, retry=_CONFLICT_RETRY)
    stamp = (known or target.new_stamp(marks.CREATED))._replace(origin=marks.CREATED, yielded="")
    body = with_members_own(item.body(), {}, target.settings.manager) if target.is_whole else item.body()
    if count := await orphans.count_to_adopt(target, body):
        body, stamp = with_value(body, REPLICAS, count), stamp._replace(yielded="replicas")
    if item.generated or item.only_needed:
        try:
            generated = own_values(item, body, {}, None, target.known_values, applied=False).record
        except Refused:
            await target.read()  # the watch does not show an object that lacks Pennant's label
            if target.live:
                return None
            raise
        stamp = stamp._replace(generated=generated, vacant=item.only_needed)
    created = await target.writer.create(body, stamp)
    return target.wrote(created, repaired=[DELETION] if known else []) if created else None


async def edit(target: Target, comparison: Comparison, live: Live, stamp: Stamp) -> Outcome | None:
    """The object has had another manifest of Pennant's. A new spec makes an adopted workload Pennant's."""
    record = target.context.kinds.of(target.item.identity.group_kind, target.item.manifest.version)
    if stamp.origin != marks.ADOPTED or not record.is_workload:
        return await change(target, comparison, stamp.origin)
    differs = any(found.path.startswith("/spec/") for found in comparison.partial())
    outcome = await change(target, comparison, marks.TAKEN if differs else marks.ADOPTED)
    if not (outcome and outcome.stamp and target.live):
        return outcome
    # Defaults and webhooks can prove that wrong, so what the server stored decides.
    origin = marks.ADOPTED if target.live.object().get("spec") == live.object().get("spec") else marks.TAKEN
    if origin == outcome.stamp.origin:
        return outcome
    target.tracked.stamp = outcome.stamp._replace(origin=origin)  # if this write fails, a repair follows
    return await change(target, target.compare(target.live, applied=True), origin)


async def change(
    target: Target, comparison: Comparison, origin: str, *, as_is: bool = False
) -> Outcome | None:
    """`as_is` says that the object was found to match, so that nothing is to be cleared out of the way."""
    if target.context.suspended:
        target.check_not_suspended(diffs=tuple(comparison.partial()))
    # Once is enough: a tool that writes to the object after that is a party on the member like any other.
    inherited = target.tracked.stamp is not None and target.tracked.stamp.inherited
    inherit = origin != marks.CREATED and not inherited and comparison.can_inherit
    stamp = target.new_stamp(origin)._replace(yielded=comparison.yielded, inherited=inherited or inherit)
    stamp = stamp._replace(generated=comparison.generated)
    try:
        written = await target.writer.update(Change(comparison, stamp, "adopt" if as_is else "edit", inherit))
    except ApiError as error:
        if failures.is_race(error) or not failures.is_immutable(error):
            raise
        if not await _recreate(target, comparison):
            raise
        return None
    return target.wrote(written, repaired=[], note=comparison.note)


async def _recreate(target: Target, comparison: Comparison) -> bool:
    """Deletes the object if its manifest asks for that, and nothing protects it."""
    return await target.context.remover.make_way(
        target.client, target.watch.resource, comparison.live, target.item.body()
    )


async def keep(target: Target, comparison: Comparison, stamp: Stamp, *, intact: bool) -> Outcome:
    """The object has had this manifest. Repair what has changed since, or report it."""
    full = target.settings.full
    drifts = tuple(found for found in comparison.partial() if found not in target.tracked.accepted)
    if target.settings.strategy.when_to_apply == "IfNotDrifted":
        found = await preview.from_manifest(comparison, target.writer) if full else drifts
        if found:
            message = f"it was changed on the member in {describe(found)}, and whenToApply is IfNotDrifted"
            return Outcome(False, "FoundDrifts", message, drifts=found)
    if drifts or not intact:
        return await _repair(target, comparison, stamp, drifts)
    extra = await preview.from_manifest(comparison, target.writer) if full else ()
    return Outcome(True, NO_CHANGE, comparison.note, stamp=stamp, drifts=extra)


async def _repair(
    target: Target, comparison: Comparison, stamp: Stamp, drifts: tuple[Difference, ...]
) -> Outcome:
    target.check_not_suspended(drifts=drifts)
    paths = [drift.path for drift in drifts] or ["/metadata"]
    if refusal := backing_off(target, comparison, paths, drifts):
        return refusal
    stamp = stamp._replace(yielded=comparison.yielded, generated=comparison.generated)
    written = await target.writer.update(Change(comparison, stamp, "repair"))
    outcome = target.wrote(written, repaired=paths, note=comparison.note)
    target.tracked.accepted = tuple(comparison.partial(written))
    if target.settings.full:
        assert target.live is not None
        repaired = target.compare(target.live, applied=True)
        return replace(outcome, drifts=await preview.from_manifest(repaired, target.writer))
    return outcome


def backing_off(
    target: Target, comparison: Comparison, paths: list[str], drifts: tuple[Difference, ...]
) -> Outcome | None:
    """The refusal to repair, if one of these paths has been repaired too often."""
    if path := target.contested(paths):
        steps = next((drift.steps for drift in drifts if drift.path == path), ())
        rivals = [m for m in managers_of(comparison.live, steps) if m != target.settings.manager]
        message = (
            f"{', '.join(rivals) or 'something on the member'} keeps changing {path}, "
            "so Pennant backs off; leave the field out of the manifest, or list it in ignoreFields"
        )
        return Outcome(False, "Contested", message, drifts=drifts, retry=_CONFLICT_RETRY)
    return None
