"""Capacity that deliveries have spent, and that members' reports do not show yet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pennant_common.api import names
from pennant_common.kube.objects import Key
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.model import Assignment, Environment, Observed
from pennant_hub.placement.plan.room import Room, reported_room
from pennant_hub.placement.revisions.pods import Need, Replica, demand_of
from pennant_hub.placement.works.view import Reservation, Reserved, WorkView

LIFETIME = 60  # several report periods
_MOST_WORKLOADS = 8  # of one Work, whose annotation holds them


def label_of(reservation: Reservation) -> dict[str, str]:
    """The minute in which it ends, by which a preview finds the few Works that hold one."""
    return {names.RESERVED_UNTIL: str(reservation.until // 60)}


def selector_at(now: float) -> str:
    minutes = range(int(now) // 60, (int(now) + LIFETIME) // 60 + 1)
    return f"{names.RESERVED_UNTIL} in ({','.join(map(str, minutes))})"


def reservation_for(
    env: Environment, cluster: ClusterView, given: Assignment, copy: Observed | None, old: Reservation | None
) -> Reservation | None:
    """What cannot fit will not run, and must not keep other placements away."""
    old = old if old and old.until > env.now else None
    had, workloads = copy.assignment.pods if copy else {}, given.content.workloads
    gains = [
        Need(key, workloads[key].each, pods - had.get(key, 0))
        for key, pods in given.pods.items()
        if pods > had.get(key, 0) and key in workloads and any(pod.requests for pod in workloads[key].each)
    ]
    if not gains:
        return old
    room, reserved = env.room(cluster), []
    for _, each, replicas in demand_of(gains)[:_MOST_WORKLOADS]:
        requests = _requests(each)
        parts = {name: requests[name] / free for name, free in room.available.items() if free > 0}
        if any(parts.values()) and (fits := room.holds(each, replicas, possibly=True)):
            room, resource = room.without(each, fits), max(parts, key=lambda name: (parts[name], name))
            reserved.append(Reserved(each, fits, resource, room.available[resource]))
    if not reserved:
        return old
    earlier = old.workloads if old else ()
    return Reservation((*reserved, *earlier)[:_MOST_WORKLOADS], int(env.now) + LIFETIME)


class _Known(NamedTuple):
    cluster: ClusterView
    room: Room
    until: float


class Reservations:
    def __init__(self, works: Iterable[WorkView] = ()) -> None:
        self._held: dict[str, dict[Key, Reservation]] = {}
        self._known: dict[str, _Known] = {}
        """Saves going through all of a cluster's reservations when many placements arrive together."""
        for work in works:
            self.follow(None, work)

    def follow(self, old: WorkView | None, new: WorkView | None) -> None:
        before, after = (work.stamp.reservation if work else None for work in (old, new))
        if before != after and (work := new or old):
            self.set(work.cluster, work.placement, after)

    def set(self, cluster: str, placement: Key, reservation: Reservation | None) -> None:
        before = self._held.get(cluster, {}).get(placement)
        if before == reservation:
            return
        known = self._known.pop(cluster, None)
        if reservation is None:
            del self._held[cluster][placement]
            return
        self._held.setdefault(cluster, {})[placement] = reservation
        if known and before is None:
            room = _less(known.room, reported_room(known.cluster), [reservation])
            self._known[cluster] = _Known(known.cluster, room, min(known.until, reservation.until))

    def room(self, cluster: ClusterView, now: float) -> Room:
        if cluster.name not in self._held:
            return reported_room(cluster)
        known = self._known.pop(cluster.name, None)
        if known is None or known.cluster is not cluster or known.until <= now:
            live = {key: held for key, held in self._held.pop(cluster.name).items() if held.until > now}
            reported = reported_room(cluster)
            if not live:
                return reported
            self._held[cluster.name] = live
            until = min(held.until for held in live.values())
            known = _Known(cluster, _less(reported, reported, live.values()), until)
        self._known[cluster.name] = known
        return known.room


def _less(room: Room, reported: Room, reservations: Iterable[Reservation]) -> Room:
    """Takes off only the replicas that the report does not show yet, so that none counts twice."""
    unshown = Counter[Replica]()
    for reservation in reservations:
        for each, replicas, resource, left in reservation.workloads:
            above = (reported.available.get(resource, 0) - left) / (_requests(each)[resource] or 1)
            unshown[each] += max(min(round(above), replicas), 0)
    for each, replicas in unshown.items():
        room = room.without(each, replicas)
    return room


def _requests(each: Replica) -> Counter[str]:
    requests = Counter[str]()
    for pod in each:
        requests.update(dict(pod.requests))
    return requests
