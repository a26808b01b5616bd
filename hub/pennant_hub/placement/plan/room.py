"""How many pods fit on a cluster, counted node by node."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pennant_common.protocol.reasons import counted
from pennant_hub.clusters.capacity import NodeGroup, Nodes, Row
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.eligibility import selects, untolerated
from pennant_hub.placement.revisions.pods import Demand, Need, Pod, Replica

UNLIMITED = 2**31
"""More than any workload has replicas."""

_Asks = Sequence[tuple[int, int]]
"""A row's column, and how much of it one pod takes."""

_SUMS = {"cpu": 1, "memory": 2}
_MOST_CAUSES = 3


class Room(NamedTuple):
    """The default has room for nothing."""

    nodes: Nodes = Nodes()
    available: Mapping[str, int] = {}
    """Sums over all nodes."""
    can_grow: bool = False
    """The cluster adds nodes when pods need them."""
    is_summed: bool = False
    """The agent reports only free CPU and memory. They count as one node, on which any pod may run."""

    def holds(self, each: Replica, most: int = UNLIMITED, *, possibly: bool = False) -> int:
        """How many replicas fit on the present nodes, up to `most`.

        With `possibly`, nodes also count if the summary lacks a label that would decide it.
        """
        if not self.nodes.groups:
            return 0
        if len(each) == 1:
            return self._count(each[0], most, possibly)
        most = min((self._count(pod, most, possibly) for pod in each), default=most)
        return bisect_left(range(most), True, key=lambda n: not self._fit_together(each, n + 1, possibly))

    def may_hold(self, each: Replica, replicas: int) -> bool:
        """False only if the member's report rules it out."""
        return self.can_grow or self.holds(each, replicas, possibly=True) == replicas

    def without(self, each: Replica, replicas: int) -> Room:
        """What is left once as many of these replicas run as fit."""
        room = self
        for pod in each if replicas else ():
            room = room._place(pod, replicas)
        return room

    def misfit(self, demand: Demand) -> tuple[Need, Room] | None:
        """The first workload that does not fit beside those before it, and the room that they leave."""
        room = self
        for need in demand:
            if not room.may_hold(need.each, need.replicas):
                return need, room
            if need is not demand[-1]:
                room = room.without(need.each, need.replicas)
        return None

    def shortage(self, demand: Demand) -> str | None:
        """Such as "no room for 1 replica of Deployment/app/web: too little cpu on 10 nodes"."""
        if (found := self.misfit(demand)) is None:
            return None
        need, room = found
        fits = room.holds(need.each, need.replicas, possibly=True)
        amount = f"room for only {fits} of" if fits else "no room for"
        causes = room.without(need.each, fits)._causes(need.each)
        return f"{amount} {counted(need.replicas, 'replica')} of {need.workload}: {causes}"

    def _asks(self, pod: Pod) -> _Asks | None:
        """None if no node offers one of the resources."""
        columns, asks = self.nodes.columns, []
        for name, amount in (*pod.requests, ("pods", 1)):
            if name in columns:
                asks.append((columns[name], amount))
            elif not self.is_summed:
                return None
        return asks

    def _admits(self, pod: Pod, group: NodeGroup, possibly: bool) -> bool:
        if self.is_summed:
            return True
        if group.taints and untolerated(pod, group):
            return False
        verdict = selects(pod, self.nodes, group)
        return possibly if verdict is None else verdict

    def _count(self, pod: Pod, most: int, possibly: bool) -> int:
        if not (asks := self._asks(pod)):
            return 0 if asks is None else most
        count, (first, least) = 0, asks[0]
        for group in self.nodes.groups:
            is_admitted = False
            for row in group.rows:
                if row[first] < least:  # most rows of a full cluster end here, at a fraction of the cost
                    continue
                for column, amount in asks:
                    if row[column] < amount:
                        break
                else:
                    # Labels cost more to compare than amounts, so a full group's are never looked at.
                    if not (is_admitted := is_admitted or self._admits(pod, group, possibly)):
                        break
                    count += row[0] * _on_one_node(row, asks)
                    if count >= most:
                        return most
        return count

    def _fit_together(self, each: Replica, replicas: int, possibly: bool) -> bool:
        room = self
        for pod in each:
            if room._count(pod, replicas, possibly) < replicas:
                return False
            room = room._place(pod, replicas)
        return True

    def _place(self, pod: Pod, count: int) -> Room:
        """Fills the emptiest nodes first, which are also the ones that the scheduler prefers."""
        if not (asks := self._asks(pod)):
            return self
        groups, left = list(self.nodes.groups), count
        candidates = [
            (fits, at, row)
            for at, group in enumerate(groups)
            if self._admits(pod, group, possibly=True)
            for row in group.rows
            if row[0] and (fits := _on_one_node(row, asks))
        ]
        for fits, at, row in sorted(candidates, reverse=True):
            if not left:
                break
            taken = min(left, row[0] * fits)
            full, rest = divmod(taken, fits)
            parts = [(row[0] - full - bool(rest), 0), (int(rest > 0), rest), (full, fits)]
            rows = list(groups[at].rows)
            rows.remove(row)
            rows += [_with_pods(row, asks, nodes, pods) for nodes, pods in parts if nodes]
            groups[at], left = groups[at]._replace(rows=tuple(rows)), left - taken
        spent = {name: amount * (count - left) for name, amount in pod.requests}
        available = {name: amount - spent.get(name, 0) for name, amount in self.available.items()}
        return Room(self.nodes._replace(groups=tuple(groups)), available, self.can_grow, self.is_summed)

    def _causes(self, each: Replica) -> str:
        """Why the nodes take no further replica."""
        pod = min(each, key=lambda pod: self._count(pod, UNLIMITED, possibly=True))
        nodes = Counter[str]()
        for group in self.nodes.groups:
            for row in group.rows:
                nodes[self._cause(pod, group, row)] += row[0]
        if self.is_summed or not nodes:
            return next(iter(nodes), "no node takes pods")
        worst = sorted(nodes.items(), key=lambda entry: (-entry[1], entry[0]))[:_MOST_CAUSES]
        return ", ".join(f"{cause} on {counted(count, 'node')}" for cause, count in worst)

    def _cause(self, pod: Pod, group: NodeGroup, row: Row) -> str:
        free = {name: row[column] for name, column in self.nodes.columns.items()}
        if self.is_summed:
            free |= {name: UNLIMITED for name, _ in pod.requests if name not in free}
        elif taint := untolerated(pod, group):
            return f"the untolerated taint {taint.key}"
        elif selects(pod, self.nodes, group) is False:
            return "labels that do not match"
        elif not free.get("pods"):
            return "too many pods"
        scarce = [name for name, amount in pod.requests if free.get(name, 0) < amount]
        return f"too little {' and '.join(scarce) or 'room'}"


def reported_room(cluster: ClusterView) -> Room:
    capacity, can_grow = cluster.capacity, cluster.scale_up_seconds is not None
    if capacity.nodes is not None:
        return Room(capacity.nodes, capacity.available, can_grow)
    cpu, memory = (cluster.properties.get(f"pennant.dev/available-{name}", 0) for name in _SUMS)
    available = {"cpu": int(cpu * 1000), "memory": int(memory)}
    nodes = Nodes(_SUMS, (NodeGroup({}, (), ((1, *available.values()),)),))
    return Room(nodes, available, can_grow, is_summed=True)


def _on_one_node(row: Row, asks: _Asks) -> int:
    return min([row[column] // amount for column, amount in asks])


def _with_pods(row: Row, asks: _Asks, nodes: int, pods: int) -> Row:
    """That many of the row's nodes, once each runs that many more pods."""
    after = [nodes, *row[1:]]
    for column, amount in asks:
        after[column] -= amount * pods
    return tuple(after)
