"""A fleet in memory. The hub's real decision code runs against members that the test plays."""

from dataclasses import replace
from decimal import Decimal

from pennant_common.api.cluster import Taint
from pennant_common.api.placement_status import RolloutStatus
from pennant_common.kube.objects import Key
from pennant_common.protocol.work_state import Report, Verdict
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.decision import decide
from pennant_hub.placement.plan.model import Environment, Goal
from pennant_hub.placement.plan.progress import aim
from pennant_hub.placement.plan.schedule.failover import FailoverLimits, mostly_silent
from pennant_hub.placement.preview.rehearsal import Rehearsal
from pennant_hub.placement.revisions.revision import Revision, Settings
from pennant_hub.placement.revisions.snapshots.codec import revision_hash
from pennant_hub.placement.revisions.snapshots.encryption import Keyring
from pennant_hub.placement.status.summary import summarize
from pennant_hub.placement.tenancy.model import NO_TENANCIES
from pennant_hub.placement.view import placement_view
from pennant_hub.placement.works.view import WorkSet

KEY = Key("", "app")
KEYS = Keyring.of(Keyring.new_data())
WEB = "Deployment/app/web"


def cluster(name, cpu=100, taints=(), **labels):
    properties = {"pennant.dev/available-cpu": Decimal(cpu), "pennant.dev/available-memory": Decimal(2**40)}
    taints = tuple(Taint.parse(taint) for taint in taints)
    return ClusterView(name, labels=labels, taints=taints, joined=True, ready=True, properties=properties)


def web(image, replicas=3):
    container = {"name": "web", "image": image, "resources": {"requests": {"cpu": "1"}}}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"namespace": "app", "name": "web"},
        "spec": {"replicas": replicas, "template": {"spec": {"containers": [container]}}},
    }


def override(**rule):
    selector = {"group": "apps", "version": "v1", "kind": "Deployment", "name": "web"}
    return {
        "apiVersion": "pennant.dev/v1beta1",
        "kind": "ResourceOverride",
        "metadata": {"namespace": "app", "name": "web"},
        "spec": {
            "resourceSelectors": [selector],
            "policy": {"overrideRules": [{"clusterSelector": {}, **rule}]},
        },
    }


NEEDS_REGION = override(
    jsonPatchOverrides=[
        {"op": "add", "path": "/metadata/labels/r", "value": "${MEMBER-CLUSTER-LABEL-KEY-region}"}
    ]
)


class World:
    """An image whose name starts with `bad` never becomes available."""

    name = "app"
    asked = 0
    """How often the user has run `pennant rebalance`."""
    tenancies = NO_TENANCIES

    def __init__(self, clusters, **spec):
        self.fleet = {each.name: each for each in clusters}
        self.spec, self.generation, self.approved = spec, 1, []
        self.revisions, self.images = {}, {}
        self.rollout, self.now, self.watching_since = RolloutStatus(), 1000.0, 0.0
        self.rehearsal = Rehearsal({})
        self.given, self.last_edit, self.reading = {}, None, None
        self.publish("v0")

    @property
    def placement(self):
        selector = {"version": "v1", "kind": "Namespace", "name": "app"}
        annotations = {"pennant.dev/approved": ",".join(self.approved)}
        annotations |= {"pennant.dev/rebalance": str(self.asked)} if self.asked else {}
        metadata = {"name": self.name, "uid": "u", "generation": self.generation, "annotations": annotations}
        view = placement_view({"metadata": metadata, "spec": {"resourceSelectors": [selector], **self.spec}})
        return replace(view, approved=view.approved.union(self.approved))  # the user is an approver too

    @property
    def copies(self):
        live = {name: works.live for name, works in self.rehearsal.works.items()}
        return {name: head for name, head in live.items() if head and head.revision is not None}

    @property
    def running(self):
        return {name: self.images[head.revision] for name, head in self.copies.items()}

    @property
    def shares(self):
        return {name: head.stamp.shares[WEB] for name, head in self.copies.items()}

    @property
    def up(self):
        return {name for name, head in self.copies.items() if head.report.healthy and self.fleet[name].ready}

    def publish(self, image, replicas=3, more=(), overrides=()):
        index, objects, overrides = len(self.revisions), [web(image, replicas), *more], list(overrides)
        hash_ = revision_hash(objects, overrides, KEYS)
        self.revisions[index] = Revision(KEY, index, hash_, objects, overrides, KEYS)
        self.images[index] = image

    def edit(self, **spec):
        self.spec |= spec
        self.generation += 1

    def change(self, name, **fields):
        self.fleet[name] = replace(self.fleet[name], **fields)

    def silence(self, name):
        taint = Taint(key="pennant.dev/unreachable", effect="NoSchedule")
        self.change(name, ready=None, ready_since=self.now, taints=(taint,))

    def revive(self, name):
        self.change(name, ready=True, ready_since=self.now, taints=())

    def drain(self, name):
        self.change(name, taints=(Taint(key="pennant.dev/drained", effect="NoExecute"),))

    def approve(self):
        self.approved += [each.approval.token for each in self.decision.approvals]

    def reconcile(self):
        """One pass of the hub. The rollout's state goes through its stored form, as over a restart."""
        placement = self.placement
        rollout = aim(
            self.rollout, placement.spec.strategy, max(self.revisions), self.revisions, self.last_edit
        )
        goal = Goal(
            placement, rollout, dict(self.revisions), Settings.of(placement.spec, "hub", self.tenancies)
        )
        limits = FailoverLimits(self.watching_since, mostly_silent(self.fleet.values()))
        self.decision = decide(
            goal, Environment(dict(self.fleet), self.now, limits), dict(self.rehearsal.works), self.reading
        )
        self.reading = self.decision.reading()
        self.summary = summarize(self.decision, {})
        self.rollout = RolloutStatus.parse(self.decision.plan.rollout.dump())
        self.rehearsal.play(self.decision.orders)
        for name, image in self.running.items():
            self.given.setdefault(name, set()).add(image)
        return bool(self.decision.orders) or self.rollout != rollout

    def say(self, name, report):
        if works := self.rehearsal.works.get(name):
            flipped_at = works.head.flipped_at if report.healthy == works.head.report.healthy else self.now
            self.rehearsal.works[name] = WorkSet(replace(works.head, report=report, flipped_at=flipped_at))

    def fail(self, name, ready=0):
        unwell = Verdict(False, "NotAvailable", "it is not available")
        self.say(name, Report(Verdict(True, "", ""), unwell, ready_replicas={WEB: ready}))

    def answer(self, name):
        if name not in self.rehearsal.works or not self.fleet[name].ready:
            return
        if self.running.get(name, "").startswith("bad"):
            self.fail(name)
        else:
            self.rehearsal.answer(name, self.now)

    def settle(self, after=0):
        """Runs until nothing more happens without time passing. Gives the reason of Ready."""
        self.now += after
        for _ in range(200):
            for name in self.fleet:
                self.answer(name)
            if not self.reconcile():
                return self.summary.problem.why.reason if self.summary.problem else "Ready"
            self.reconcile()  # the hub's own writes wake it before any member can answer
        raise AssertionError("the hub never came to rest")

    @property
    def message(self):
        return self.summary.problem.why.message
