"""What keeps a change from starting on a cluster: a closed window, or a Namespace that needs an approver."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pennant_common.api.conditions import timestamp
from pennant_common.api.names import short_hash
from pennant_common.api.placement_status import PendingApproval
from pennant_common.api.window import Window
from pennant_common.kube.objects import namespace_of
from pennant_common.protocol.approvals import FOR_APPROVERS, needs_approver
from pennant_common.protocol.reasons import Why, some
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.cron import Rule, Rules, local_time, opening, schedule_problem, zone_problem
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.revisions.revision import Revision
from pennant_hub.placement.tenancy.model import Tenancies
from pennant_hub.placement.view import PlacementView

WINDOW_CLOSED = "WindowClosed"
INVALID_WINDOW = "InvalidWindow"
_RELEASE = f"{FOR_APPROVERS}release"
_NEEDS_APPROVER = Why("NeedsApproval", "waits for an approver to run `pennant approve`")
_NOT_READY = "is not Ready, so it might apply a change only after its window has closed"


class Restriction(NamedTuple):
    why: Why
    token: str = ""
    """The approval that lifts it. A window that cannot be read has none."""
    opens_at: float | None = None
    recheck_at: float = math.inf


class Waiting(NamedTuple):
    """What the clusters that wait for a restriction come to."""

    approvals: Sequence[Problem] = ()
    invalid: Problem | None = None
    opens_at: float | None = None
    """When the first of their windows opens."""
    recheck_at: float = math.inf


def window_problems(
    windows: Iterable[Window], zone: str | None = None
) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Each field that cannot be read, by its path beside `windows`, and why. `zone` is a MemberCluster's."""
    if zone is not None and (problem := zone_problem(zone)):
        yield ("timeZone",), problem
    for index, window in enumerate(windows):
        if problem := schedule_problem(window.schedule):
            yield ("windows", index, "schedule"), problem
        if window.time_zone is not None and (problem := zone_problem(window.time_zone)):
            yield ("windows", index, "timeZone"), problem


def first_problem(under: str, windows: Iterable[Window], zone: str | None = None) -> str | None:
    for path, problem in window_problems(windows, zone):
        return f"{under}{''.join(f'[{p}]' if isinstance(p, int) else f'.{p}' for p in path)}: {problem}"
    return None


class Restrictions:
    """Of one placement at one moment. It goes by a cluster's present labels, which no stage can hold back."""

    def __init__(
        self,
        placement: PlacementView,
        fleet: Mapping[str, ClusterView],
        now: float,
        tenancies: Tenancies,
        revisions: Iterable[Revision],
        token: Callable[..., str] | None = None,
        rebalance: str | None = None,
    ) -> None:
        """`revisions` are what clusters have or are to get, and `token` binds an approval to the target.

        Without one, the change is the placement's deletion. Its own windows do not hold that.
        """
        self._fleet, self._now, self._approved = fleet, now, placement.approved
        self._own = (placement.spec.strategy.windows or ()) if token else ()
        self._own_problem = first_problem("spec.strategy", self._own)
        namespaces = {placement.key.namespace}
        for revision in revisions if tenancies.any_needs_approver else ():
            namespaces.update(revision.namespaces, map(namespace_of, revision.overrides))
        self._selectors = [found for name in namespaces if (found := tenancies.of(name).approver_for)]
        # The spec decides where a revision goes, so each edit or request to rebalance needs its own approval.
        spec = f"{placement.uid[:8]}.{placement.generation}{f'.{short_hash(rebalance)}' if rebalance else ''}"
        self.release_token, self._cluster_token, self._own_token = (
            token(kind, spec) if token else f"{kind}:{placement.uid[:8]}:delete"
            for kind in (_RELEASE, f"{FOR_APPROVERS}window", "window")
        )
        self._alike: dict[Hashable, Restriction | None] = {}

    def apply_to(self, cluster: ClusterView) -> bool:
        """False where there is surely none. It costs next to nothing, for the many placements with none."""
        return bool(self._own or self._selectors or cluster.windows)

    def of(self, name: str) -> Restriction | None:
        return self.approver(name) or self.window(name)

    def wait_of(self, name: str) -> Why | None:
        found = self.of(name)
        return found.why if found else None

    def needs_approver(self, name: str) -> bool:
        labels = self._fleet[name].labels
        return any(selector.matches(labels) for selector in self._selectors)

    def approver(self, name: str) -> Restriction | None:
        if self.release_token in self._approved or not self.needs_approver(name):
            return None
        return Restriction(_NEEDS_APPROVER, self.release_token)

    def was_released(self, revision: Revision) -> bool:
        """Whether an approver has released it, under any version of the spec."""
        parts = (token.split(":")[3:] for token in self._approved if token.startswith(_RELEASE))
        return [str(revision.index), revision.hash[:12]] in parts

    def window(self, name: str) -> Restriction | None:
        cluster = self._fleet[name]
        own = self._own_for(cluster)
        if not (own or cluster.windows):
            return None
        key = own, cluster.windows, cluster.time_zone, cluster.ready
        if key not in self._alike:
            self._alike[key] = self._window([self._own[index] for index in own], cluster)
        return self._alike[key]

    def is_held_by_admin(self, name: str) -> bool:
        """Whether the cluster needs an approver, or its MemberCluster's window is closed."""
        window = self.window(name)
        return self.needs_approver(name) or (window is not None and needs_approver(window.token))

    def all_open_at(self, names: Iterable[str]) -> float | None:
        """When some closed windows, which can all be read, are next open at the same time."""
        lists = {rules for name in names for rules in self._in_force(self._fleet[name]) if rules}
        return opening(tuple(sorted(lists)), self._now).opens_at

    def waiting(
        self, waits: Mapping[str, Why], describe: Callable[[Sequence[str]], str], later: Iterable[str] = ()
    ) -> Waiting:
        """`describe` says what would be done to some clusters. `later` are those that lack the target."""
        invalid = self._own_problem
        by_token: dict[str, dict[str, Restriction]] = {}
        for name, why in waits.items():
            if why.reason == _NEEDS_APPROVER.reason:  # also for a stage's, so that one command can grant both
                found = self.approver(name)
            else:
                found = self.window(name) if why.reason in (WINDOW_CLOSED, INVALID_WINDOW) else None
            if found and found.token:
                by_token.setdefault(found.token, {})[name] = found
            elif found:
                invalid = invalid or f"{name}: {why.message}"
        approvals = []
        if released := by_token.pop(self.release_token, None):
            what = describe(sorted({*released, *filter(self.needs_approver, later)}))
            why = Why(_NEEDS_APPROVER.reason, f"an approver must run `pennant approve` to {what}")
            approval = PendingApproval(type="Release", token=self.release_token, message=what)
            approvals.append(Problem(why, False, approval))
        approvals += [
            _window_approval(token, closed, describe(sorted(closed)))
            for token, closed in sorted(by_token.items())
        ]
        closed = [each for found in by_token.values() for each in found.values()]
        return Waiting(
            approvals,
            Problem(Why(INVALID_WINDOW, invalid), stalled=True) if invalid else None,
            min((each.opens_at for each in closed if each.opens_at), default=None),
            min((each.recheck_at for each in closed), default=math.inf),
        )

    def _own_for(self, cluster: ClusterView) -> tuple[int, ...]:
        return tuple(
            index
            for index, each in enumerate(self._own)
            if each.label_selector is None or each.label_selector.matches(cluster.labels)
        )

    def _in_force(self, cluster: ClusterView) -> tuple[Rules, Rules]:
        """The placement's windows and the MemberCluster's, less those that an approval has opened."""
        if self._cluster_token in self._approved:
            return (), ()
        own = [] if self._own_token in self._approved else [self._own[at] for at in self._own_for(cluster)]
        return _rules(own, cluster.time_zone), _rules(cluster.windows, cluster.time_zone)

    def _window(self, own: Sequence[Window], cluster: ClusterView) -> Restriction | None:
        uses_zone = any(each.time_zone is None for each in (*own, *cluster.windows))
        zone = cluster.time_zone if uses_zone else None
        if problem := first_problem("its MemberCluster's spec", cluster.windows, zone) or (
            self._own_problem if first_problem("", own) else None
        ):
            return Restriction(Why(INVALID_WINDOW, problem))
        ours, theirs = self._in_force(cluster)
        found = opening((ours, theirs), self._now)
        if not (ours or theirs) or (found.is_open and cluster.ready):
            return None
        is_theirs = theirs and not (cluster.ready and opening((theirs,), self._now).is_open)
        if found.is_open:
            message = _NOT_READY
        elif found.opens_at is None:
            message = "waits for a window, and none is in sight"
        else:
            shown = (*theirs, *ours)[0].zone
            local = "" if shown == "UTC" else f" ({local_time(found.opens_at, shown)})"
            message = f"waits for its next window, which opens at {timestamp(found.opens_at)}{local}"
        token = self._cluster_token if is_theirs else self._own_token
        return Restriction(Why(WINDOW_CLOSED, message), token, found.opens_at, found.until)


def _rules(windows: Iterable[Window], zone: str | None) -> Rules:
    return tuple(
        Rule(each.type == "Deny", each.schedule, each.duration_minutes, each.time_zone or zone or "UTC")
        for each in windows
    )


def _window_approval(token: str, closed: Mapping[str, Restriction], what: str) -> Problem:
    first = min(closed, key=lambda name: (closed[name].opens_at or math.inf, name))
    others = f"; the window is also closed on {some(closed.keys() - {first})}" if len(closed) > 1 else ""
    whose = "the MemberCluster's" if needs_approver(token) else "the placement's"
    return Problem(
        Why(WINDOW_CLOSED, f"{first} {closed[first].why.message}{others}"),
        False,
        PendingApproval(type="Window", token=token, message=f"{what}, outside {whose} windows"),
    )
