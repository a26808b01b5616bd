"""What a plan is made from."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from pennant_common.api.names import CLUSTER_NAME
from pennant_common.api.placement import PlacementSpec
from pennant_common.api.placement_status import RolloutStatus
from pennant_common.api.strategy import Stage
from pennant_common.kube.objects import Identity, Key
from pennant_common.protocol.reasons import Why
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.dependencies import Dependencies
from pennant_hub.placement.plan.restrictions import Restrictions
from pennant_hub.placement.plan.room import Room, reported_room
from pennant_hub.placement.plan.schedule.failover import FailoverLimits
from pennant_hub.placement.plan.schedule.request import policy_hash
from pennant_hub.placement.plan.schedule.scheduler import Fleet
from pennant_hub.placement.revisions.revision import Fingerprint, Revision, Settings
from pennant_hub.placement.revisions.workloads import UNDIVIDED, Replicas, Shares
from pennant_hub.placement.view import PlacementView

Labels = Mapping[str, str | None]
"""Some labels of a cluster. None stands for one that it lacks."""

_PAUSED = Why("Paused", "the rollout is paused; `pennant rollout resume` continues it")


class Assignment(NamedTuple):
    """All that determines one cluster's Work."""

    revision: int
    settings: Settings
    labels: Labels
    """Those that overrides and approvals read."""
    content: Fingerprint
    """What the fields above render to."""
    replicas: Replicas = UNDIVIDED

    @property
    def pods(self) -> Shares:
        """How many pods of each workload the cluster must run. An autoscaler may add more."""
        whole = {key: each.replicas for key, each in self.content.workloads.items() if not each.divided}
        return {
            **whole,
            **self.replicas.shares,
            **{key: low for key, (low, _) in self.replicas.ranges.items()},
        }


class State(Enum):
    FAILING = auto()
    """Its member reports a failure, or its deadline has passed."""
    STARTING = auto()
    """From a change until it is available."""
    SERVING = auto()
    """It is available, or has been and is only short of some pods."""
    UNREACHABLE = auto()


# The next two are not frozen, which would triple the cost of making one for each cluster.
@dataclass(slots=True)
class Observed:
    """One cluster's copy, from its Work alone."""

    assignment: Assignment
    content: str
    """The hash of what the Work holds. The assignment renders to it, unless a namespace's limits changed."""
    state: State
    since: float
    """When it was given, or it or its cluster last changed between well and not."""
    changed_in: int
    """The revision that last changed its content."""
    available: bool = False
    serves: bool = False
    """It has been available, and is known to run a ready pod of each workload."""
    idle: bool = False
    """It is known to run no ready pod."""
    trouble: str = ""
    """Why it is not available, if that was the member's last word on this content."""
    ready: Shares = field(default_factory=dict)
    """Ready pods that can be counted on. A starting copy has none, since it may be about to replace them."""
    reported: Shares = field(default_factory=dict)
    """Ready pods by the member's last word, where it gave one."""
    arriving: bool = False
    """It is a first copy or has gained replicas, and has not been available since."""
    overdue: bool = False
    recheck_at: float = math.inf
    replacement: bool = False
    """A move that is not finished has added it."""
    gained: Shares = field(default_factory=dict)
    """The replicas that such a move has added to it."""
    uid: str = ""
    is_damaged: bool = False
    """Its Works must be written again."""
    is_held: bool = False
    """Its member applies nothing until a restore of the hub is approved."""
    earlier: tuple[str, ...] = ()
    """Hashes of what it ran before, and may go back to outside its windows."""
    overestimates: Shares = field(default_factory=dict)
    """How many replicas seemed to fit there while some were unschedulable."""

    def is_newer_than(self, revision: int | None) -> bool:
        return revision is None or self.changed_in > revision


@dataclass(slots=True)
class Slot:
    """A chosen cluster."""

    cluster: ClusterView
    """With its earlier labels, while a change of them waits for approval."""
    stage: int
    copy: Observed | None
    target: Assignment
    """The target revision as this cluster would get it, before replicas are divided."""
    current: bool
    """Its copy has the target's content and totals, though perhaps under an earlier revision's number."""
    drained: bool = False
    # Fields and not properties, since a pass reads them some 25 times for each cluster.
    name: str = field(init=False)
    done: bool = field(init=False)

    def __post_init__(self) -> None:
        self.name = self.cluster.name
        self.done = self.current and self.copy is not None and self.copy.available


class Claim(NamedTuple):
    """Objects that another placement is going to put on a cluster."""

    placement: Key
    objects: frozenset[Identity]


@dataclass(frozen=True)
class Environment:
    """What all placements share."""

    fleet: Fleet
    now: float
    limits: FailoverLimits = field(default_factory=FailoverLimits)
    room: Callable[[ClusterView], Room] = reported_room
    """Free capacity, less what other placements have just been given."""
    claims: Callable[[str], Sequence[Claim]] = lambda _: ()
    dependencies: Dependencies = field(default_factory=Dependencies)
    awaits_window: Callable[[Key, str], bool] = lambda placement, cluster: False
    """Whether another placement waits for a window on a cluster."""

    def others_await_window(self, cluster: str) -> bool:
        """Whether one does that is to take objects over there, or must leave before this placement can."""
        others = [
            *(claim.placement for claim in self.claims(cluster)),
            *self.dependencies.dependents(cluster),
        ]
        return any(self.awaits_window(other, cluster) for other in others)


@dataclass(frozen=True)
class Goal:
    """What one placement asks for."""

    placement: PlacementView
    rollout: RolloutStatus
    revisions: Mapping[int, Revision]
    """The target, and those that a cluster has or could be given."""
    settings: Settings
    frozen: Why | None = None
    """Why the target may not be what the user wants now. It acts as a pause."""

    @cached_property
    def spec(self) -> PlacementSpec:
        return self.placement.spec

    @cached_property
    def stages(self) -> Sequence[Stage]:
        return self.spec.strategy.stages or ()

    @cached_property
    def only_compares(self) -> bool:
        return self.spec.strategy.apply_strategy.type == "ReportDiff"

    @property
    def rebalance_request(self) -> str | None:
        """The one that is being carried out, or else the newest."""
        status = self.rollout.rebalance
        taken = status.request if status else None
        return taken if status and status.move else self.placement.rebalance or taken

    @property
    def asks_to_rebalance(self) -> bool:
        status = self.rollout.rebalance
        return self.placement.rebalance not in (None, status and status.request)

    @cached_property
    def target(self) -> Revision:
        assert self.rollout.target_revision is not None
        return self.revisions[self.rollout.target_revision]

    @cached_property
    def pause(self) -> Why | None:
        """Stops all changes but repairs, and moves off a failed or drained cluster."""
        return self.frozen or (_PAUSED if self.spec.strategy.paused else None)

    @cached_property
    def policy_hash(self) -> str:
        return policy_hash(self.spec.policy)

    def token(self, *parts: str) -> str:
        """An approval that holds for the target's content alone."""
        return ":".join(
            [*parts, *["diff"] * self.only_compares, str(self.target.index), self.target.hash[:12]]
        )

    def labels_of(self, cluster: ClusterView, revision: Revision | None) -> Labels:
        keys = self._guarded_labels | revision.label_keys if revision else self._guarded_labels
        return {key: cluster.labels.get(key) for key in sorted(keys) if key != CLUSTER_NAME} if keys else {}

    def assignment(self, revision: Revision, cluster: ClusterView) -> Assignment:
        """With no replicas handed out yet."""
        replicas = Replicas(totals=revision.totals) if self.settings.divides else UNDIVIDED
        content = revision.fingerprint(cluster, self.settings)
        return Assignment(revision.index, self.settings, self.labels_of(cluster, revision), content, replicas)

    @cached_property
    def _guarded_labels(self) -> frozenset[str]:
        """Those that tell a cluster's stage and weight, if a change of them may need approval."""
        stages, replicas = self.spec.strategy.stages or (), self.spec.policy.replicas
        if not any(stage.require_approval for stage in stages):
            return frozenset()
        selectors = [each.label_selector for each in stages]
        selectors += [each.label_selector for each in (replicas and replicas.weights) or ()]
        return frozenset(key for selector in selectors if selector for key, _ in selector.terms())


@dataclass(frozen=True)
class Inputs:
    goal: Goal
    env: Environment
    observed: Mapping[str, Observed]
    policies: Mapping[str, str]
    """For each cluster with a Work, even an empty one, the hash of the policy that chose it."""
    known_slots: Mapping[str, Slot] = field(default_factory=dict)
    """Only saves time. Those of the last pass whose copy and target still stand."""

    @cached_property
    def restrictions(self) -> Restrictions:
        goal = self.goal
        indexes = {goal.target.index, *(copy.assignment.revision for copy in self.observed.values())}
        return Restrictions(
            goal.placement,
            self.env.fleet,
            self.env.now,
            goal.settings.tenancies,
            [goal.revisions[index] for index in indexes if index in goal.revisions],
            goal.token,
            goal.rebalance_request,
        )


def with_labels(cluster: ClusterView, labels: Labels) -> ClusterView:
    if all(cluster.labels.get(key) == value for key, value in labels.items()):
        return cluster
    return replace(cluster, labels={k: v for k, v in {**cluster.labels, **labels}.items() if v is not None})


def amount(value: int | str, whole: int) -> int:
    """A number, or a percentage of `whole` rounded up."""
    text = str(value)
    return -(-int(text[:-1]) * whole // 100) if text.endswith("%") else int(text)
