"""One object on the member, and what is known of it during one attempt."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pennant_agent.work import metrics
from pennant_agent.work.apply import jobs
from pennant_agent.work.apply.comparison import Comparison
from pennant_agent.work.apply.managed_fields import with_renamed_manager
from pennant_agent.work.apply.openapi import Schemas
from pennant_agent.work.apply.writer import Writer
from pennant_agent.work.backoff import ConflictBackoff
from pennant_agent.work.context import Context
from pennant_agent.work.informers.objects import Watch
from pennant_agent.work.model import marks
from pennant_agent.work.model.keys import WorkKey
from pennant_agent.work.model.live import Live
from pennant_agent.work.model.marks import Revision, Stamp
from pennant_agent.work.model.outcome import CREATED, NO_CHANGE, SOON, Difference, Outcome, Refused
from pennant_agent.work.state import Tracked
from pennant_common.kinds.builtin import JOB
from pennant_common.kube.objects import Obj

ABSENT = (Difference("/", "(the whole object)", None),)


class Target:
    def __init__(
        self,
        context: Context,
        schemas: Schemas,
        work: WorkKey,
        revision: Revision,
        tracked: Tracked,
        watch: Watch,
    ):
        self.context, self.work, self.revision, self.tracked = context, work, revision, tracked
        self.item, self.settings, self.watch = tracked.item, tracked.item.settings, watch
        executor = self.settings.executor
        self.client = context.member.impersonating(executor.user) if executor else context.member
        self.writer = Writer(self.client, watch.resource, self.settings, schemas)
        self.live = watch.get(self.item.identity.key)  # the newest that is known
        self.is_whole = work.kind != "ManifestWork"  # in OCM, a manifest may add fields to another's object

    async def read(self) -> None:
        identity = self.item.identity
        found = await self.client.find(self.watch.resource, identity.name, identity.namespace)
        self.tracked.readable = True
        self.saw(found)

    async def check_readable(self) -> None:
        """The agent's watches must not show an executor what it could not read itself."""
        if self.settings.executor and not self.tracked.readable:
            identity = self.item.identity
            await self.client.find(self.watch.resource, identity.name, identity.namespace, metadata_only=True)
            self.tracked.readable = True

    def check_not_suspended(
        self, drifts: tuple[Difference, ...] = (), diffs: tuple[Difference, ...] = ()
    ) -> None:
        if self.context.suspended:
            refusal = Refused("Suspended", "the cluster is suspended, so nothing is changed", waiting=True)
            refusal.outcome = replace(refusal.outcome, drifts=drifts, diffs=diffs)
            raise refusal

    def stamp_of(self, live: Live) -> Stamp | None:
        """The known stamp outlasts its wiping, and an older one that `kubectl rollout undo` brings back."""
        known = self.tracked.stamp if self.tracked.uid == live.uid else None
        is_ours = known is not None and known.work == self.revision.work
        if known and is_ours and live.stamp and known == live.stamp._replace(origin=known.origin):
            return known  # an edit has yet to correct the origin
        if known and live.stamp and known.hash == self.item.hash != live.stamp.hash:
            undone = (
                live.stamp.revision[:2] == known.revision[:2] and live.stamp.generation < known.generation
            )
            return known if undone else live.stamp
        return live.stamp or known

    def new_stamp(self, origin: str) -> Stamp:
        return Stamp(*self.revision, self.item.hash, origin, CREATED)

    def has_manifest(self, live: Live, stamp: Stamp | None) -> bool:
        return stamp is not None and self.item.was_applied_to(live, stamp.hash)

    def is_autoscaled(self) -> bool:
        autoscaled = self.context.autoscalers.scale(self.item.identity)
        if autoscaled is None:
            message = "the member's HorizontalPodAutoscalers cannot be listed"
            raise Refused("WaitingForWatch", message, waiting=True)
        return autoscaled

    @property
    def known_values(self) -> Mapping[str, bool]:
        inventory = self.context.inventories.get(self.work) if self.item.generated else None
        return inventory.own_values if inventory else {}

    def compare(self, live: Live, *, applied: bool) -> Comparison:
        path = self.context.scale_path(self.item)
        autoscaled = bool(path) and self.is_autoscaled()
        obj = live.object()
        if self.settings.shares and live.stamp and live.stamp.work == self.revision.work:
            obj = with_renamed_manager(obj, self.settings.manager)
        return Comparison(
            self.item,
            obj,
            path,
            autoscaled=autoscaled,
            applied=applied,
            whole=self.is_whole,
            known_values=self.known_values,
        )

    def contested(self, paths: list[str]) -> str | None:
        self.tracked.conflicts = self.tracked.conflicts or ConflictBackoff()
        return self.tracked.conflicts.contested(paths, self.context.clock.monotonic())

    def remember(self, live: Live, stamp: Stamp | None) -> None:
        self.tracked.uid, self.tracked.stamp = live.uid, stamp
        if self.item.identity.group_kind == JOB:
            self.tracked.run = jobs.run_of(live)

    def wrote(self, written: Obj, *, repaired: list[str], note: str = "") -> Outcome:
        self.saw(written, repaired=repaired)
        assert self.live is not None
        if self.live.stamp is None or not self.live.labelled:
            message = f"something on the member, such as a webhook, removes {marks.MANAGED} or {marks.STAMP}"
            return Outcome(False, "MarksRemoved", message, retry=SOON)
        self.remember(self.live, self.live.stamp)
        (metrics.REPAIRS if repaired else metrics.ACTIONS.labels(self.live.stamp.action)).inc()
        return Outcome(True, NO_CHANGE, note, stamp=self.live.stamp)

    def saw(self, obj: Obj | None, *, repaired: Sequence[str] = ()) -> None:
        if self.tracked.conflicts:
            self.tracked.conflicts.repaired(repaired, self.context.clock.monotonic())
        self.live = Live.of(obj) if obj else None
        if obj:
            self.context.watches.observe(self.work, self.watch.resource, self.item.identity, obj)
