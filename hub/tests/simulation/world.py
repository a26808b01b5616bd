"""The simulator's state: what the hub has stored, and what members really run.

It imports nothing from Pennant. A state is a value, so that a search can tell the ones that it has seen.
"""

import base64
import gzip
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

import orjson

WEB = "Deployment/app/web"
PLACEMENT, FREEZE = "(placement)", 1800
SOAK, STABLE_AFTER, FAILOVER_AFTER, DEADLINE = 30, 120, 300, 600
APPLICATION_AFTER, REBALANCE_AFTER, BACKOFF = 300, 400, 600
RESCHEDULE_AFTER = 60


class Content(NamedTuple):
    """What a user has put on the hub. An image that starts with `bad` never starts."""

    image: str
    total: int = 6
    broken_on: str = ""
    """A cluster for which an override fails."""
    volumes: bool = False


class Policy(NamedTuple):
    mode: str = "Duplicated"
    """Or `weight`, or `capacity`."""
    names: tuple[str, ...] = ()
    number: int | None = None
    """With neither names nor a number, it picks all."""
    heavy: str = ""
    """A cluster with twice the weight."""
    groups: tuple[tuple[str, ...], ...] = ()
    rebalance: bool = False
    application: bool = False
    """Whether a copy that fails on a healthy cluster moves."""


class Strategy(NamedTuple):
    staged: bool = True
    approval: bool = True
    paused: bool = False
    max_unavailable: int = 1
    max_surge: int = 1
    auto_rollback: bool = True


class Manifest(NamedTuple):
    """What a Work tells its member to run."""

    image: str
    env: str
    replicas: int

    @property
    def template(self):
        return self.image, self.env


class Member(NamedTuple):
    name: str
    env: str
    drained: bool = False
    silent: bool = False
    ready_since: int = 0
    stuck: bool = False
    """No pod can start there."""
    claimed: bool = False
    """Another placement is about to take the workload over there."""
    lagging: bool = False
    """The latest revision of the placement's dependency is not available there."""
    needed: bool = False
    """A placement that depends on this one has a copy there."""
    room: int | None = None
    """How many of the pods its nodes can run. With None they have plenty, and its agent reports only sums."""
    work: bytes = b""
    """The Work, as the hub's API server stores it."""
    runs: Manifest | None = None
    ready: int = 0
    old: int = 0
    """Ready pods of earlier templates, which a rolling update keeps until new ones are ready."""

    @property
    def pods(self):
        return self.ready + self.old

    @property
    def unschedulable(self):
        return max(self.runs.replicas - self.room, 0) if self.runs and self.room is not None else 0

    @property
    def told(self):
        """None if it has no copy, or has been told to remove it."""
        return told_by(self.work)

    @property
    def is_settled(self):
        return self.runs is not None and self.runs == self.told and self.ready == self.runs.replicas


class Status(NamedTuple):
    """The parts of the placement's status that the hub reads back, and those that a user acts on."""

    rollout: bytes = b"{}"
    reason: str = ""
    stalled: bool = False
    ready_since: int = 0
    approvals: tuple[tuple[str, str], ...] = ()
    removing: frozenset[str] = frozenset()
    waits_for_dependency: bool = False
    """The dependency has deadlines of its own, and once it is Stalled, so is this placement."""

    def field(self, name):
        return orjson.loads(self.rollout).get(name)


class Restrictions(NamedTuple):
    is_hostile: bool = False
    """The team also pins revisions and forges its status."""
    gated: bool = False
    """The Namespace asks for an approver on the clusters with env=prod."""
    freezes: frozenset[tuple[str, int]] = frozenset()
    """Each cluster, or PLACEMENT, that has a Deny window, and when that begins."""
    released: frozenset[str] = frozenset()
    """The tokens that an approver has granted."""
    pinned: int | None = None


class World(NamedTuple):
    members: tuple[Member, ...]
    revisions: tuple[Content, ...]
    policy: Policy
    strategy: Strategy
    recreates: bool = True
    """Whether an update stops all pods first, which is the worst case for the floor."""
    generation: int = 1
    approved: frozenset[str] = frozenset()
    status: Status = Status()
    now: int = 1_000_000
    crashing: frozenset[str] = frozenset()
    """Images that started well and now crash."""
    asked: int = 0
    """How often the user has run `pennant rebalance`."""
    restrictions: Restrictions | None = None
    """None in a history without windows and approvers."""

    def member(self, name):
        return next(member for member in self.members if member.name == name)

    def with_member(self, name, **fields):
        return self._replace(
            members=tuple(m._replace(**fields) if m.name == name else m for m in self.members)
        )

    def edited(self, **parts):
        return self._replace(generation=self.generation + 1, **parts)

    def starts(self, image):
        return not image.startswith("bad") and image not in self.crashing


@lru_cache(maxsize=50_000)
def told_by(work):
    stored = orjson.loads(work or b"{}")
    packed = stored.get("spec", {}).get("workload", {}).get("packed")
    manifests = packed and orjson.loads(gzip.decompress(base64.b64decode(packed)))
    if not manifests or "pennant.dev/withdraw" in stored["metadata"]["annotations"]:
        return None
    spec = manifests[0]["spec"]
    env = spec["template"]["metadata"]["labels"]["env"]
    return Manifest(spec["template"]["spec"]["containers"][0]["image"], env, spec["replicas"])


def timestamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
