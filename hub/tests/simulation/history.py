"""The events of a history, each followed by the hub's passes and the oracle's checks."""

from typing import NamedTuple

from . import hub, members, moves, oracle, restrictions, stored
from .oracle import Ledger, Violation
from .world import DEADLINE, RESCHEDULE_AFTER, SOAK, Content, Member, Policy, Strategy, World

_WAITS_FOR_THE_USER = ("Ready", "NeedsApproval", "Paused", "Unfulfilled", "WindowClosed")


class Run(NamedTuple):
    world: World
    ledger: Ledger

    def then(self, *events):
        """An event is the name of a method, or a tuple of that and its arguments."""
        run = self
        for event in events:
            name, *arguments = (event,) if isinstance(event, str) else event
            run = getattr(run, name)(*arguments).reconciled()
        return run

    def reconciled(self):
        """The hub restarts before each pass, until it has nothing to write."""
        world, ledger = self.world, oracle.taking_in(self.ledger, self.world)
        for _ in range(20):
            writes, status, is_stored_first = hub.one_pass(world)
            after = world._replace(status=status)
            for name, work in writes.items():
                after = after.with_member(name, work=work)
            ledger = oracle.taking_in(oracle.check_pass(ledger, world, after), after)
            if not writes and not is_stored_first:
                return Run(after, ledger)
            if not is_stored_first and status.rollout != world.status.rollout:
                _check_restart(after, after._replace(status=world.status))
            world = after
        raise Violation("Liveness", "the hub never stops writing")

    def _with(self, world):
        return Run(world, self.ledger)

    # What members do.

    def step(self, name):
        return self._with(members.step(self.world, name))

    def settle(self):
        """Members do all that they can."""
        run = self
        for _ in range(100):
            moving = [m.name for m in run.world.members if run.step(m.name) != run]
            if not moving:
                return run
            for name in moving:
                run = run.step(name)
            run = run.reconciled()
        raise Violation("Liveness", "members never come to rest")

    def wait(self, seconds):
        world = self.world._replace(now=self.world.now + seconds)
        return Run(world, oracle.waited(self.ledger, self.world, seconds))

    # What users do.

    def push(self, image, total=6, broken_on=""):
        content = Content(
            f"{image}{len(self.world.revisions)}", total, broken_on, self.world.revisions[0].volumes
        )
        return self._with(self.world._replace(revisions=(*self.world.revisions, content)))

    def policy(self, fields):
        return self._with(self.world.edited(policy=self.world.policy._replace(**dict(fields))))

    def pause(self):
        """Or resume. `drain`, `silence`, `stick`, `claim`, `lag` and `need` also undo themselves."""
        strategy = self.world.strategy
        return self._with(self.world.edited(strategy=strategy._replace(paused=not strategy.paused)))

    def approve(self):
        world, pending = self.world, dict(map(reversed, self.world.status.approvals))
        reasons = {reason for token, reason in pending.items() if not token.startswith("approver:")}
        ledger = oracle.approving(self.ledger, world, reasons)
        return Run(world._replace(approved=world.approved.union(pending)), ledger)

    def drain(self, name):
        return self._with(self.world.with_member(name, drained=not self.world.member(name).drained))

    def drain_all(self, names):
        world = self.world
        for name in names:
            world = world.with_member(name, drained=True)
        return self._with(world)

    def rebalance(self):
        return self._with(self.world._replace(asked=self.world.asked + 1))

    def restrict(self, *event):
        return restrictions.happen(self, *event)

    def relabel(self, name, env):
        return self._with(self.world.with_member(name, env=env))

    def claim(self, name):
        return self._with(self.world.with_member(name, claimed=not self.world.member(name).claimed))

    def lag(self, name):
        return self._with(self.world.with_member(name, lagging=not self.world.member(name).lagging))

    def need(self, name):
        return self._with(self.world.with_member(name, needed=not self.world.member(name).needed))

    # What goes wrong.

    def silence(self, name):
        silent = not self.world.member(name).silent
        return self._with(
            members.reported(self.world.with_member(name, silent=silent, ready_since=self.world.now), name)
        )

    def stick(self, name):
        """A pod dies there, and none can start."""
        member = self.world.member(name)
        ready = member.ready if member.stuck else max(member.ready - 1, 0)
        return self._with(
            members.reported(self.world.with_member(name, stuck=not member.stuck, ready=ready), name)
        )

    def crowd(self, name):
        """It loses the room for one pod, and has none for more. A second call gives the room back."""
        member = self.world.member(name)
        if member.room is not None:
            return self._with(self.world.with_member(name, room=None))
        room = max(member.pods - 1, 0)
        ready = min(member.ready, room)
        return self._with(
            members.reported(self.world.with_member(name, room=room, ready=ready, old=room - ready), name)
        )

    def crash(self):
        """The newest image crashes wherever it runs."""
        image = self.world.revisions[-1].image
        world = self.world._replace(crashing=self.world.crashing | {image})
        for member in world.members:
            if member.runs and member.runs.image == image:
                world = members.reported(world.with_member(member.name, ready=0), member.name)
        return self._with(world)

    def tamper(self, name):
        member = self.world.member(name)
        if not member.told:
            return self
        run = self._with(self.world.with_member(name, work=stored.tampered(member.work))).reconciled()
        is_still = self.world.status.reason == "Ready" or self.world.strategy.paused
        if is_still and run.world.member(name).told not in (member.told, None):
            raise Violation("NoMemory", f"a repair changed {member.told} to {run.world.member(name).told}")
        return run

    def check_liveness(self):
        """Left alone it is Ready, Stalled or waits for the user. With healthy members it converges."""
        run = self.then("settle")
        if any(member.unschedulable for member in run.world.members):
            oracle.check_unschedulable(run.world, run.then(("wait", RESCHEDULE_AFTER + 2), "settle").world)
        for _ in range(2 + 2 * len(run.world.members)):
            status = run.world.status
            if status.stalled or status.reason in _WAITS_FOR_THE_USER or status.waits_for_dependency:
                break
            run = run.then(("wait", DEADLINE + 2), "settle")
        else:
            raise Violation("Liveness", f"it waits for ever ({run.world.status.reason}), and is not Stalled")
        run = self._healed()
        for _ in range(6 + 2 * len(run.world.members)):
            run = run.then("settle")
            if run.world.status.reason == "Ready":
                return run._check_failback()
            if run.world.status.reason == "RolledBack":  # members were too slow, so the user pushes again
                run = run.then(("push", "v", run.world.revisions[-1].total), "settle")
            seconds = SOAK + 2 if run.world.status.reason == "Soaking" else DEADLINE + 2
            onward = restrictions.progress(run.world)[::-1]  # it waits for a window before it approves
            run = run.then(*onward, "approve" if run.world.status.approvals else ("wait", seconds))
        raise Violation("Liveness", f"with healthy members it stays {run.world.status.reason}")

    def _check_failback(self):
        """Left alone, it ends on the best groups, and then rests."""
        if not self.world.policy.rebalance or self.world.revisions[0].volumes:
            return
        run, later = self, (("wait", 7 * 3600), "settle", "approve", "settle", ("wait", SOAK + 2), "settle")
        if self.world.restrictions and self.world.restrictions.gated:
            run = run.then(*later, *later)
            if any(token.startswith("approver:") for _, token in run.world.status.approvals):
                raise Violation("Failback", "a move that nobody asked for waits for an approver")
            run = run.then(("restrict", "gate"))
        for _ in range(4):
            run = run.then(*later)
        if moves.unfinished_failback(run.world):
            raise Violation("Liveness", "with healthy members it does not go back to the first groups")
        if [m.told for m in run.then(*later).world.members] != [m.told for m in run.world.members]:
            raise Violation("Failback", "with healthy members it keeps moving")

    def _healed(self):
        world, names = self.world, {member.name for member in self.world.members}
        for member in world.members:
            since = world.now if member.silent else member.ready_since
            world = world.with_member(
                member.name, drained=False, silent=False, stuck=False, claimed=False, ready_since=since
            )
            world = members.reported(
                world.with_member(member.name, lagging=False, needed=False, room=None), member.name
            )
        policy = world.policy._replace(
            names=tuple(name for name in world.policy.names if name in names) or world.policy.names[:0]
        )
        policy = policy._replace(groups=tuple(tuple(n for n in g if n in names) or g for g in policy.groups))
        if (policy, False) != (world.policy, world.strategy.paused):
            world = world.edited(policy=policy, strategy=world.strategy._replace(paused=False))
        if world.restrictions and world.restrictions.pinned is not None:
            world = world.edited(restrictions=world.restrictions._replace(pinned=None))
        last = world.revisions[-1]
        is_sound = (
            world.starts(last.image) and not last.broken_on and not world.status.field("rolledBackFrom")
        )
        return (self._with(world) if is_sound else self._with(world).push("v", last.total)).reconciled()


def _check_restart(stored_status, lost_status):
    if hub.one_pass(stored_status)[0] != hub.one_pass(lost_status)[0]:
        raise Violation("NoMemory", "a hub that restarts before it has written the status decides otherwise")


def ready(envs, policy=Policy(), strategy=Strategy(), total=6, recreates=True, volumes=False):  # noqa: B008
    """A fleet on which the first revision is Ready. `envs` gives each cluster's label."""
    world = World(
        tuple(Member(*each) for each in envs.items()),
        (Content("v0", total, volumes=volumes),),
        policy,
        strategy,
        recreates,
    )
    first = frozenset({"v0"})
    run = Run(world, Ledger(passed=first, released=first)).reconciled()
    for _ in range(5):
        run = run.then("settle", "approve", ("wait", DEADLINE + 2))
    assert run.world.status.reason == "Ready", run.world.status
    return run
