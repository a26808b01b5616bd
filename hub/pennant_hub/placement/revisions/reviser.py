"""Turns changes on the hub into revisions: gathers bursts, and holds those that would remove too much."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from pennant_common.kinds.registry import Registry
from pennant_common.kube.errors import ApiError, Forbidden, Invalid
from pennant_common.kube.objects import Identity, Key, Obj
from pennant_common.protocol.reasons import Why, some
from pennant_common.protocol.sealing import SealError
from pennant_hub.context import Hub
from pennant_hub.placement.parts import TooLarge
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.revisions.charts.release import FETCHING, ChartError
from pennant_hub.placement.revisions.charts.source import ChartSource
from pennant_hub.placement.revisions.collateral import Collateral
from pennant_hub.placement.revisions.edits import is_edit
from pennant_hub.placement.revisions.holds import (
    may_rescale,
    objects_hold,
    scaling_to_keep,
    selector_hashes,
    selectors_in_force,
)
from pennant_hub.placement.revisions.orphans import Orphan
from pennant_hub.placement.revisions.rendering.model import RenderError
from pennant_hub.placement.revisions.revision import Revision
from pennant_hub.placement.revisions.selection.carry_over import as_last_stored
from pennant_hub.placement.revisions.selection.model import InvalidSelection, Selection, SelectionUnavailable
from pennant_hub.placement.revisions.selection.rules import Rules
from pennant_hub.placement.revisions.selection.source import SelectionSource
from pennant_hub.placement.revisions.snapshots.codec import revision_hash
from pennant_hub.placement.revisions.snapshots.encryption import Unreadable
from pennant_hub.placement.revisions.snapshots.history import SnapshotView
from pennant_hub.placement.revisions.snapshots.store import SnapshotStore
from pennant_hub.placement.revisions.workloads import BUILT_IN_SCALING, Scaling
from pennant_hub.placement.view import PlacementView

_SLOW_START = 5.0
_RETRY = 5.0
_PENDING = Problem(
    Why("NewRevisionPending", "the hub's objects have changed, and a revision is about to follow")
)
_STALLS = {
    InvalidSelection: "InvalidSelection",
    TooLarge: "TooLarge",
    RenderError: "InvalidEnvelope",
    SealError: "InvalidEnvelope",
    Unreadable: "HubKeyInvalid",
}


class Options(Protocol):
    @property
    def rules(self) -> Rules: ...
    @property
    def collection_duration(self) -> float: ...
    @property
    def minimum_interval(self) -> float: ...


@dataclass
class Revisions:
    """What is known of one placement's revisions."""

    loaded: dict[int, Revision] = field(default_factory=dict)
    kinds: Registry | None = None
    """The CRDs and profiles that those were last read with."""
    unreadable: set[int] = field(default_factory=set)
    problem: Problem | None = None
    """Why the latest revision may not be what the hub now holds."""
    missing: list[str] = field(default_factory=list)
    selectors: list[str] | None = None
    """Hashes of those that the latest revision stands for."""
    has_matched: bool = False
    """This process has seen a revision match the hub's objects, so no later change comes of an upgrade."""
    may_lag: bool = False
    """The watches began while another hub led, so they may be behind the revision that it made last.

    Objects that match the latest revision do not disprove that, since the snapshots may lag as well.
    """
    synced: str | None = None
    changed_at: float | None = None
    """When the first change came that no revision has yet."""
    seen: object = None
    """The inputs, besides the objects, of the last look."""
    created_at: float = -math.inf
    again_at: float = math.inf
    """When to look again, on the monotonic clock."""


class Reviser:
    def __init__(
        self,
        hub: Hub,
        options: Options,
        snapshots: SnapshotStore,
        collateral: Collateral,
        wake: Callable[[Key, float], None],
        on_change: Callable[[Key], None],
    ) -> None:
        self._clock, self._options, self._wake = hub.clock, options, wake
        self._snapshots, self._collateral, self._on_change = snapshots, collateral, on_change
        self._source = SelectionSource(hub, options.rules, self._changed)
        self.charts = ChartSource(hub, snapshots, self._changed, wake)
        self._known: dict[Key, Revisions] = {}
        self._has_stood_by = False

    def watch(self, placement: PlacementView, *, is_standby: bool = False) -> None:
        """Starts the watches that its first pass will need."""
        self._has_stood_by |= is_standby
        self._source.track(placement.key, placement.spec)

    def carriers_of(self, identity: Identity) -> list[Key]:
        """The placements with a revision in use that holds the object."""
        known = self._known.items()
        return [key for key, each in known if any(identity in r.identities for r in each.loaded.values())]

    def forget(self, key: Key) -> None:
        self._known.pop(key, None)
        self._source.forget(key)
        self.charts.forget(key)

    def is_gathering(self, key: Key) -> bool:
        """Whether a revision is about to follow."""
        known = self._known.get(key) or Revisions()
        return known.changed_at is not None or known.problem is _PENDING or self.charts.is_busy(key)

    async def advance(self, placement: PlacementView, delivered: set[int]) -> Revisions | None:
        """None while changes are being gathered. `delivered` are the revisions that clusters have."""
        key, now = placement.key, self._clock.monotonic()
        known = self._known.get(key) or self._known.setdefault(
            key, Revisions(selectors=selectors_in_force(placement), may_lag=self._has_stood_by)
        )
        self._source.track(key, placement.spec)
        if known.may_lag and self._lacks_a_revision(placement, delivered):
            await self._snapshots.refresh(key)
        if known.kinds is not (kinds := self._source.registry):
            known.kinds, known.loaded = kinds, {i: each.with_kinds(kinds) for i, each in known.loaded.items()}
        if known.changed_at is None and (known.seen != self._inputs(placement) or known.again_at <= now):
            known.changed_at = now - (self._options.collection_duration if known.again_at <= now else 0)
        if known.changed_at is None:
            return known
        if (left := known.changed_at + self._options.collection_duration - now) > 0.001:
            self._wake(key, left)
            return None
        began, known.changed_at, known.again_at, known.seen = known.changed_at, None, math.inf, None
        try:
            known.problem = await self._revise(placement, known, delivered)
            known.selectors = known.selectors if known.problem else selector_hashes(placement.spec)
        except SelectionUnavailable as error:
            if error.starting and now < began + _SLOW_START:
                known.changed_at = began
                self._wake(key, began + _SLOW_START - now)
                return None
            known.problem = Problem(Why("Stale", f"{error}; the last revision stays in force"))
            known.again_at = now + _RETRY
        except ChartError as error:
            known.problem = Problem(Why(error.reason, str(error)), stalled=error.reason != FETCHING)
            known.again_at = now + _RETRY
        except (InvalidSelection, TooLarge, RenderError, SealError, Unreadable) as error:
            reason = next(reason for kind, reason in _STALLS.items() if isinstance(error, kind))
            known.problem = Problem(Why(reason, str(error)), stalled=True)
            known.again_at = now + _RETRY if isinstance(error, Unreadable) else math.inf
        except ApiError as error:
            if not isinstance(error, Forbidden | Invalid) and error.status < 500:
                raise
            known.problem = Problem(Why("Stale", f"cannot make a revision: {error}"))
            known.again_at = now + _RETRY
        known.seen, known.synced = self._inputs(placement), placement.sync
        return known

    async def load(self, key: Key, known: Revisions, index: int) -> Revision:
        if index not in known.loaded:
            try:
                known.loaded[index] = await self._snapshots.load(key, index, self._source.registry)
            except Unreadable:
                known.unreadable.add(index)
                raise
        return known.loaded[index]

    def _lacks_a_revision(self, placement: PlacementView, delivered: set[int]) -> bool:
        """Whether a Work or the status names a revision that is newer than all cached snapshots."""
        return _highest_named(placement, delivered) > max(
            self._snapshots.history(placement.key).masters, default=-1
        )

    def _inputs(self, placement: PlacementView) -> object:
        latest = self._snapshots.history(placement.key).latest
        return placement.uid, placement.generation, placement.approved, placement.sync, latest and latest.uid

    def _changed(self, key: Key) -> None:
        if (known := self._known.get(key)) and known.changed_at is None:
            known.changed_at = self._clock.monotonic()
        self._on_change(key)
        self._wake(key, self._options.collection_duration)

    async def _revise(
        self, placement: PlacementView, known: Revisions, delivered: set[int]
    ) -> Problem | None:
        key, keys = placement.key, await self._snapshots.keys()
        if placement.spec.follow_dependencies:
            self._source.note_last_revision(key, (await self._last_revision(key, known))[1])
        if afresh := placement.sync not in (None, known.synced, placement.brief_status.get("observedSync")):
            await self._source.refresh(key)
        selection, history = self._source.select(key), self._snapshots.history(key)
        known.missing, latest = selection.missing, history.latest
        selection = await self.charts.resolve(key, selection, afresh=afresh)
        hash_ = revision_hash(selection.objects, selection.overrides, keys)
        if latest and latest.hash != hash_:
            with suppress(Unreadable):  # its Secrets can be compared only once it is opened
                await self.load(key, known, latest.index)
            carried = as_last_stored(selection, await self._last_objects(key, known, latest))
            if carried is not selection:
                selection, hash_ = carried, revision_hash(carried.objects, carried.overrides, keys)

        def revision_at(index: int, scaling: Scaling | None = None) -> Revision:
            return Revision(
                key,
                index,
                hash_,
                selection.objects,
                selection.overrides,
                keys,
                self._source.registry,
                scaling,
            )

        if latest and latest.hash == hash_ and latest.index not in known.unreadable:
            known.has_matched, stored = True, latest.scaling or BUILT_IN_SCALING
            if latest.index not in known.loaded or known.loaded[latest.index].hash != hash_:
                known.loaded[latest.index] = revision_at(latest.index, stored)
                known.loaded[latest.index].orphans = latest.orphans
            if not may_rescale(placement, latest) or revision_at(latest.index).scaling == stored:
                return None
        if known.may_lag and (latest or delivered):
            await self._snapshots.refresh(key)
            await self._source.refresh(key)
            known.may_lag = False
            return await self._revise(placement, known, delivered)
        if not selection.objects and not latest and not delivered:
            return None
        if self._clock.monotonic() < (due := known.created_at + self._options.minimum_interval):
            known.again_at = due
            return _PENDING
        if delivered and (problem := await self._held(placement, known, selection)):
            known.again_at = self._clock.monotonic() + (math.inf if problem.approval else _RETRY)
            return problem
        index = max([_highest_named(placement, delivered), *history.masters]) + 1
        before = await self._last_objects(key, known, latest) if latest else []
        revision = revision_at(
            index, scaling_to_keep(placement, latest, before, selection.objects, self._source.registry)
        )
        revision.orphans = await self._orphans(key, known, selection)
        await self._snapshots.save(key, revision, await self._last_edit(key, known, before, revision))
        known.loaded[index], known.created_at, known.may_lag = revision, self._clock.monotonic(), False
        # A part that was lost is back if the new revision has it too, and earlier ones are whole again.
        known.unreadable -= self._snapshots.history(key).whole.keys() - history.whole.keys()
        known.unreadable.discard(index)
        return None

    async def _last_edit(self, key: Key, known: Revisions, before: list[Obj], revision: Revision) -> int:
        latest = self._snapshots.history(key).latest
        last = known.loaded.get(latest.index) if latest else None
        await self.charts.complete(key, [last] if last else [])
        if latest is None or is_edit(
            before,
            [*revision.objects, *revision.overrides],
            partial(self._source.leaves_out, key),
            is_upgrade=latest.last_edit is None and not known.has_matched,
            rendered=last if last and last.charts.releases else None,
        ):
            return revision.index
        return latest.index if latest.last_edit is None else latest.last_edit

    async def _held(self, placement: PlacementView, known: Revisions, selection: Selection) -> Problem | None:
        index, before = await self._last_revision(placement.key, known)
        lost = before - _identities([*selection.objects, *selection.overrides])
        if not lost and selection.objects:
            return None
        if unread := selection.unread_groups & {identity.group for identity in lost}:
            return Problem(
                Why("Stale", f"the API {some(unread)} cannot be read; the last revision stays in force")
            )
        if why := await self._collateral.uninstalling():
            return Problem(why, stalled=True)
        latest = self._snapshots.history(placement.key).latest
        sources = await self._collateral.lost_sources(lost, latest.created if latest else None)
        return objects_hold(
            placement, selection, in_force=known.selectors, latest=index, lost=lost, lost_sources=sources
        )

    async def _orphans(self, key: Key, known: Revisions, selection: Selection) -> tuple[Orphan, ...]:
        """Those of the last revision are judged again, since a cluster may have skipped it."""
        latest = self._snapshots.history(key).latest
        earlier = latest.orphans if latest else ()
        _, before = await self._last_revision(key, known)
        dropped = (before | {orphan.identity for orphan in earlier}) - _identities(selection.objects)
        unjudged = (
            o for o in earlier if o.identity in dropped and o.identity.group in selection.unread_groups
        )
        return tuple(sorted({*unjudged, *self._source.orphans_among(key, dropped)}))

    async def _last_revision(self, key: Key, known: Revisions) -> tuple[int, set[Identity]]:
        history = self._snapshots.history(key)
        # One lost part can break every revision, and the other parts still tell what a new one would remove.
        latest = history.latest or history.masters.get(max(history.masters, default=-1))
        if latest is None:
            return max(known.loaded, default=-1), {
                i for r in known.loaded.values() for i in _identities([*r.objects, *r.overrides])
            }
        return latest.index, _identities(await self._last_objects(key, known, latest))

    async def _last_objects(self, key: Key, known: Revisions, latest: SnapshotView) -> list[Obj]:
        if revision := known.loaded.get(latest.index):
            return [*revision.objects, *revision.overrides]
        return await self._snapshots.stored_objects(key, latest)


def _highest_named(placement: PlacementView, delivered: set[int]) -> int:
    last = placement.rollout.latest_revision
    return max([-1 if last is None else last, *delivered])


def _identities(objects: Iterable[Obj]) -> set[Identity]:
    return {Identity.of(obj) for obj in objects}
