"""Reads and writes the Works of placements."""

from __future__ import annotations

from collections import Counter

from pennant_common.api import names
from pennant_common.api.resources import WORKS
from pennant_common.kube.client import PatchType
from pennant_common.kube.errors import Conflict, Invalid
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj, generation_of, key_of, name_of, uid_of
from pennant_hub.context import Hub
from pennant_hub.placement import metrics
from pennant_hub.placement.ownership import owner_selector
from pennant_hub.placement.works.builder import in_stored_form
from pennant_hub.placement.works.view import STAMP, Stamp, WorkSet, WorkView, by_cluster, work_view

_PAGE = 100  # a page holds whole Works until they are thinned
# Spec and status have one writer each, so the server can be spared tracking who set which field.
_UNTRACK: Obj = {"op": "add", "path": "/metadata/managedFields", "value": [{}]}


class WorkStore:
    def __init__(self, hub: Hub) -> None:
        self._client, self._clock = hub.client, hub.clock
        self.informer: Informer[WorkView] = Informer(
            hub.client,
            WORKS,
            labels=names.PLACEMENT,
            transform=work_view,
            indexes={
                "placement": lambda w: [w.placement] if w.cluster else [],
                "cluster": lambda w: [w.cluster],
            },
            page_size=_PAGE,
        )
        self._revisions: dict[Key, Counter[int]] = {}
        self._sent: dict[Key, tuple[int, float]] = {}
        """The generation and time of each delivery that its member has yet to apply."""
        hub.manager.add_large_informer(self.informer)
        self.informer.on_change(self._time_delivery)
        self.informer.on_change(self._count_revisions)

    def of(self, placement: Key) -> dict[str, WorkSet]:
        return by_cluster(self.informer.by_index("placement", placement))

    def placements_on(self, cluster: str) -> set[Key]:
        return {work.placement for work in self.informer.by_index("cluster", cluster)}

    def revisions_of(self, placement: Key) -> set[int]:
        """The revisions that its clusters have."""
        return set(self._revisions.get(placement, ()))

    async def refresh(self, placement: Key) -> None:
        """Brings its Works in the cache up to date, without waiting for the informer."""
        pages = self._client.pages(WORKS, labels=owner_selector(placement), page_size=_PAGE)
        await self.informer.catch_up(
            pages, lambda: [w.key for w in self.informer.by_index("placement", placement)]
        )

    async def write(self, works: list[Obj], existing: WorkSet) -> None:
        """The head comes first in `works`. It is written last, so that the agent finds all of its parts."""
        head, *parts = works
        for part in parts:
            await self._put(in_stored_form(part), existing.parts.get(name_of(part)))
        await self._put(in_stored_form(head), existing.head)

    async def restamp(self, head: WorkView, stamp: Stamp, revision: int | None) -> None:
        """Leaves the spec alone, so the agent has nothing to do."""
        labels = {} if revision is None else {names.RESOURCE_INDEX: str(revision)}
        steps = _set("labels", labels) + _set("annotations", {STAMP: stamp.encode()})
        self.informer.observe(await self._patch(head, steps))

    async def annotate(self, head: WorkView, key: str, value: str) -> None:
        self.informer.observe(await self._patch(head, _set("annotations", {key: value})))

    async def delete(self, works: list[WorkView], head: WorkView | None) -> None:
        """`head` is the one by which parts were found to be unused."""
        if works[0].part:
            await self._confirm_head(works[0], head)
        for work in works:
            await self._client.delete(WORKS, work.key.name, work.key.namespace, uid=work.uid, missing_ok=True)
            self.informer.forget(work.key, work.uid)

    async def _confirm_head(self, part: WorkView, seen: WorkView | None) -> None:
        """The cache may lack a newer head that needs the part, as after a write whose answer was lost."""
        name = part.key.name.rpartition(".")[0]
        live = await self._client.find(WORKS, name, part.key.namespace, metadata_only=True) if name else None
        if live and (seen is None or (uid_of(live), generation_of(live)) != (seen.uid, seen.generation)):
            raise Conflict(
                409, "Conflict", f"the Work {key_of(live)} changed before its parts could be deleted"
            )

    async def _put(self, work: Obj, old: WorkView | None) -> None:
        work["spec"]["delivery"]["serial"] = _next_serial(old)
        if work["spec"]["delivery"].get("part") == 0:
            self._sent[key_of(work)] = work["spec"]["delivery"]["serial"], self._clock.monotonic()
        if old is None:
            answer = await self._client.create(WORKS, work, metadata_only=True)
        else:
            answer = await self._patch(old, _replacing(old, work), metadata_only=True)
        # No status is about a generation this new, so the server need not send back more.
        self.informer.observe({"metadata": answer["metadata"], "spec": work["spec"]})

    async def _patch(self, old: WorkView, steps: list[Obj], *, metadata_only: bool = False) -> Obj:
        """Guards on the generation, not the resource version, so a member's status write never conflicts."""
        guards = [
            {"op": "test", "path": "/metadata/uid", "value": old.uid},
            {"op": "test", "path": "/metadata/generation", "value": old.generation},
        ]
        namespace, name = old.key
        try:
            return await self._client.patch(
                WORKS, name, namespace, guards + steps, type=PatchType.JSON, metadata_only=metadata_only
            )
        except Invalid as error:
            if error.causes and error.details.get("name"):
                raise
            raise Conflict(
                409, "Conflict", f"the Work {old.key} changed while it was being written"
            ) from error

    def _count_revisions(self, old: WorkView | None, new: WorkView | None) -> None:
        for work, step in ((new, 1), (old, -1)):
            if work and work.cluster and work.revision is not None:
                counts = self._revisions.setdefault(work.placement, Counter())
                counts[work.revision] += step
                if not counts[work.revision]:
                    del counts[work.revision]
                if not counts:
                    del self._revisions[work.placement]

    def _time_delivery(self, old: WorkView | None, new: WorkView | None) -> None:
        if new and new.report.applied.holds and self._sent.get(new.key, (None,))[0] == new.generation:
            metrics.DELIVERY_SECONDS.observe(self._clock.monotonic() - self._sent.pop(new.key)[1])
        elif old and not new:
            self._sent.pop(old.key, None)


def _next_serial(old: WorkView | None) -> int:
    """The generation that the write makes, so that any later edit by another hand shows.

    A restored Work may have that serial already, and an equal spec makes no generation. Then 0 makes
    one, and the repair that follows sets it right.
    """
    generation = old.generation + 1 if old else 1
    return 0 if old and old.serial == generation else generation


def _replacing(old: WorkView, work: Obj) -> list[Obj]:
    steps = [
        {"op": "add", "path": "/spec", "value": work["spec"]},
        *_set("labels", work["metadata"]["labels"]),
        *_set("annotations", work["metadata"]["annotations"]),
        _UNTRACK,
    ]
    if old.withdraw is not None:
        steps.append({"op": "remove", "path": _pointer("annotations", names.WITHDRAW)})
    return steps


def _set(field: str, values: dict[str, str]) -> list[Obj]:
    return [{"op": "add", "path": _pointer(field, key), "value": value} for key, value in values.items()]


def _pointer(field: str, key: str) -> str:
    return f"/metadata/{field}/{key.replace('/', '~1')}"
