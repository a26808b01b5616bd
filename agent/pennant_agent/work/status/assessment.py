"""Judges one applied object from its live state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pennant_agent.work.apply import jobs
from pennant_agent.work.informers.kinds import Kinds
from pennant_agent.work.model.bodies import without_data
from pennant_agent.work.model.live import Live
from pennant_agent.work.model.outcome import COMPLETED, HOOK_IDLE, HOOK_PENDING, Outcome
from pennant_agent.work.model.plan import Item
from pennant_agent.work.model.settings import FEEDBACK_SYNCED
from pennant_agent.work.status import custom
from pennant_agent.work.status.feedback import feedback_of
from pennant_agent.work.status.health import AWAITS_CONSUMER, CLAIM_PENDING, health_of
from pennant_agent.work.status.mirror import Mirrored, mirrored_of
from pennant_agent.work.status.replicas import Replicas, replicas_of
from pennant_agent.work.status.rules import PASSING, RULE_FAILED, Rules
from pennant_agent.work.status.verdict import AVAILABLE, Health, progressing
from pennant_agent.work.status.workloads import JOB_COMPLETE
from pennant_common.api.manifest_work import COMPLETE
from pennant_common.kinds.builtin import CRD, SECRET
from pennant_common.kinds.record import KindRecord
from pennant_common.kube.client import Client
from pennant_common.kube.errors import KubeError
from pennant_common.kube.objects import Identity, Obj, dig
from pennant_common.kube.resources import STORAGE_CLASSES

_REMOVED_JOBS = {
    jobs.COMPLETE: JOB_COMPLETE,
    jobs.FAILED: Health(False, "JobFailed", "it failed, and its TTL has removed it"),
    jobs.STARTED: Health(
        None,
        "JobOutcomeUnknown",
        "it was removed while the agent was away; change its manifest to run it again",
    ),
}


@dataclass(frozen=True, slots=True)
class Assessment:
    health: Health
    conditions: Mapping[str, Health] = field(default_factory=dict)
    feedback: Sequence[Obj] = ()
    mirrored: Mirrored | None = None
    provisional: bool = False  # it rests on something that no watch follows
    due: float | None = None  # when time alone changes it, in seconds since the epoch
    replicas: Replicas | None = None
    completed: bool = False  # its rules for Complete hold, and the inventory has yet to record that
    has_cause: bool = False  # its message names a pod, or why one cannot be created

    @property
    def is_judged(self) -> bool:
        """Whether the health comes from the status of this very manifest."""
        return all(self.health is not each.health for each in (MISSING, _TERMINATING, _OTHER_CONTENT))

    def with_cause(self, cause: str) -> "Assessment":
        message = "; ".join(filter(None, [cause, self.health.message]))
        return replace(self, health=self.health._replace(message=message), has_cause=True)


_PLAIN = Assessment(AVAILABLE)
_NOT_APPLIED = Assessment(Health(None, "NotApplied", "this manifest is not applied"))
MISSING = Assessment(Health(False, "Missing", "it is not on the member"))
_TERMINATING = Assessment(Health(False, "Terminating", "it is being deleted on the member"))
_OTHER_CONTENT = Assessment(progressing("it is being changed on the member"))
_WAS_COMPLETE = Health(True, "RuleEvaluated", "it has been Complete")
_BEING_RECORDED = Health(False, "RuleEvaluated", "its completion is being recorded")
STALE = Assessment(Health(None, "WatchFailing", "the agent cannot watch it on the member"))
UNREADABLE = Assessment(Health(None, "Unreadable", "it is nested more than 250 levels deep on the member"))


@dataclass(frozen=True)
class Assessor:
    """For one generation of one Work."""

    member: Client
    kinds: Kinds
    rules: Rules
    by_existence: bool  # as in a ManifestWork
    mirrors: bool
    sightings: dict[Identity, custom.Sighting]  # these outlast the generation

    async def assess(
        self, item: Item, record: KindRecord, outcome: Outcome, live: Live | None, now: float
    ) -> Assessment:
        if item.hook and outcome.applied:  # the pass follows a hook, which need not be there once it has run
            available = None if outcome.reason == HOOK_PENDING else outcome.reason == HOOK_IDLE
            return Assessment(Health(available, outcome.reason, outcome.message))
        found = await self._judge(item, record, outcome, live, now)
        if item.settings.completes:
            found = _with_completion(found, outcome)
        if not record.is_workload or self.by_existence:
            return found
        if live is None:
            return replace(found, replicas=Replicas(0)) if outcome.applied else found
        replicas = replicas_of(item, record, live.object(), available=bool(found.health.available))
        return replace(found, replicas=replicas)

    async def _judge(
        self, item: Item, record: KindRecord, outcome: Outcome, live: Live | None, now: float
    ) -> Assessment:
        if not outcome.applied:
            return _NOT_APPLIED
        may_be_over = live is not None and judged_when_gone(item, outcome)
        if outcome.job_state and not may_be_over:
            return Assessment(_REMOVED_JOBS[outcome.job_state], _ended(item, outcome.job_state))
        if live is None or (live.terminating and not may_be_over):
            return _TERMINATING if live else MISSING
        if outcome.stamp and live.stamp and live.stamp.hash != outcome.stamp.hash:
            return _OTHER_CONTENT
        kind, settings = item.identity.group_kind, item.settings
        if (self.by_existence or record.health == "exists") and not (settings.feedback or settings.rules):
            return _PLAIN
        obj = without_data(live.object()) if kind == SECRET else live.object()
        judged = await self.rules.judge(settings.rules, obj, now)
        if self.by_existence:  # in OCM a rule that fails is False
            judged = {
                t: h._replace(available=False) if h.reason == RULE_FAILED else h for t, h in judged.items()
            }
        if kind == CRD:
            self.kinds.observe(obj)
        ruled = judged.pop("Available", None) or (AVAILABLE if self.by_existence else None)
        health, due = (ruled, None) if ruled else await self._health(item.identity, record, obj, now)
        values, problems = feedback_of(obj, settings.feedback) if settings.feedback else ([], [])
        if settings.feedback:
            reason = "StatusFeedbackSyncFailed" if problems else FEEDBACK_SYNCED
            judged[FEEDBACK_SYNCED] = Health(not problems, reason, "; ".join(problems))
        mirrored = mirrored_of(record, obj) if self.mirrors and record.is_mirrored else None
        provisional = any(h.reason in (CLAIM_PENDING, *PASSING) for h in (health, *judged.values()))
        return Assessment(health, judged, values, mirrored, provisional, due)

    async def _health(
        self, identity: Identity, record: KindRecord, obj: Obj, now: float
    ) -> tuple[Health, float | None]:
        if record.health == "conventions":
            seen = self.sightings[identity] = custom.sighting_of(obj, self.sightings.get(identity), now)
            return await custom.judge(record, obj, seen, self.rules, now)
        health = health_of(record.health, obj)
        binds_late = health.reason == CLAIM_PENDING and await self._binds_late(obj)
        return AWAITS_CONSUMER if binds_late else health, None

    async def _binds_late(self, claim: Obj) -> bool:
        name = dig(claim, "spec", "storageClassName")
        try:
            found = await self.member.find(STORAGE_CLASSES, name) if name else None
        except KubeError:
            return False  # the claim stays pending, and is looked at again
        return bool(dig(found, "volumeBindingMode") == "WaitForFirstConsumer")


def judged_when_gone(item: Item, outcome: Outcome) -> bool:
    """A Job's TTL may be 0, and its rules and feedback then need its last state."""
    return item.settings.completes and (outcome is COMPLETED or outcome.job_state is not None)


def _with_completion(found: Assessment, outcome: Outcome) -> Assessment:
    """Complete is reported only once it is recorded, and then for good."""
    judged = found.conditions.get(COMPLETE)
    holds = judged is not None and judged.available is True
    if outcome is COMPLETED:
        return found if holds else replace(found, conditions={**found.conditions, COMPLETE: _WAS_COMPLETE})
    if holds:
        return replace(found, conditions={**found.conditions, COMPLETE: _BEING_RECORDED}, completed=True)
    return found


def _ended(item: Item, state: str) -> dict[str, Health]:
    """What the inventory alone tells of a removed Job. In a ManifestWork a guess could delete the work."""
    types = {rule.type for rule in item.settings.rules if rule.condition == COMPLETE}
    known = bool(types) and state != jobs.STARTED and not (item.settings.completes and "CEL" in types)
    return {COMPLETE: Health(True, "RuleEvaluated", "it has ended")} if known else {}
