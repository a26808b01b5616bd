"""Judges the fleet by what its etcds store, against what the run asked for."""

import json
import math
import re
import threading
from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

from e2e.chaos.intent import Thing
from e2e.chaos.witness import Witness
from e2e.support.objects import condition, is_true
from e2e.support.packed import objects_in

_PENNANT = "/registry/pennant.dev/"
_KINDS = {"namespaces": "Namespace", "configmaps": "ConfigMap", "secrets": "Secret"}
_EDITION = re.compile(rb"edition-(\d+)\.")


class Violation(AssertionError):
    pass


class Held(NamedTuple):
    edition: int
    marked: bool


class Doubt(NamedTuple):
    """A claim that was ahead of the member's witness. It is false unless made good by that revision."""

    member: str
    content: tuple
    revision: int
    placement: str


def _edition_in(value):
    found = _EDITION.search(value)
    return int(found[1]) if found else 0


def _placement_of(obj):
    return obj["metadata"].get("labels", {}).get("pennant.dev/placement")


class Checker:
    """It looks only at names that start with `prefix`. Hold `lock` to change the intent."""

    def __init__(self, fleet, intent, prefix):
        self.lock = threading.RLock()
        self.tally = Counter()
        self.hub = defaultdict(dict)  # Pennant's objects, by plural and then by the rest of their key
        self._intent, self._prefix = intent, prefix
        self._members = [member.name for member in fleet.members]
        self._holdings, self._given = defaultdict(dict), defaultdict(dict)
        self._inventories = defaultdict(set)
        self._doubts, self._violations = [], []
        self._witnesses = {
            m.name: Witness(m.plane, "", partial(self._on_member, m.name)) for m in fleet.members
        }
        self._witnesses["hub"] = Witness(fleet.hub.plane, _PENNANT, self._on_hub)

    def close(self):
        for witness in self._witnesses.values():
            witness.close()

    def begin_round(self):
        with self.lock:
            for member in self._members:
                held = self._holdings[member]
                self.tally["objects guarded"] += sum(self._intent.forbids_deleting(t, member) for t in held)
                self._given[member] = {(t, e): 0 for t, each in held.items() for e in (each.edition, None)}
            self._intent.begin_round()

    def check(self):
        """Raises for the first thing that must never happen."""
        assert all(witness.alive for witness in self._witnesses.values()), "a witness has stopped"
        with self.lock:
            for doubt in [d for d in self._doubts if self._witnesses[d.member].revision >= d.revision]:
                self._doubts.remove(doubt)
                if self._given[doubt.member].get(doubt.content, math.inf) > doubt.revision:
                    thing, edition = doubt.content
                    what = f"{thing} in edition {edition}" if edition else thing
                    self._violations.append(
                        f"{doubt.placement} was Ready, but {doubt.member} never got {what}"
                    )
            if self._violations:
                raise Violation(self._violations[0])

    def unsettled(self):
        """All that is not yet as it should be, but for `leftovers`."""
        with self.lock:
            members = (line for member in self._members for line in self._unsettled_on(member))
            return [*members, *self._unsettled_on_hub(), *(f"in doubt: {doubt}" for doubt in self._doubts)]

    def leftovers(self, member):
        """What a member rightly kept when it left, and no placement has taken over since."""
        with self.lock:
            wanted, kept = self._intent.wanted_on(member), self._intent.left.get(member) == "Keep"
            return [
                t
                for t, held in self._holdings[member].items()
                if kept and not held.marked and t not in wanted
            ]

    def _unsettled_on(self, member):
        wanted, held = self._intent.wanted_on(member), self._holdings[member]
        for thing, edition in wanted.items():
            if held.get(thing) != Held(edition, True):
                yield f"{member} should have {thing} in edition {edition}, and has {held.get(thing)}"
        for thing in held.keys() - wanted.keys() - set(self.leftovers(member)):
            yield f"{member} still has {thing}: {held[thing]}"
        placements = {name for name, placed in self._intent.placements.items() if member in placed.members}
        works = [
            w
            for key, w in self.hub["works"].items()
            if key.startswith(f"pennant-cluster-{member}/{self._prefix}")
        ]
        if (found := set(map(_placement_of, works))) != placements:
            yield f"{member} should have Works of {sorted(placements)}, and has those of {sorted(found)}"
        heads = {work["metadata"]["name"] for work in works if not work["spec"]["delivery"].get("part")}
        if len(works) != sum(
            w["spec"]["delivery"].get("parts", 1) for w in works if w["metadata"]["name"] in heads
        ):
            yield f"{member} has too many or too few parts of Works"
        if self._inventories[member] != heads:
            yield f"{member} has the AppliedWorks {sorted(self._inventories[member])} for {sorted(heads)}"
        cluster = self.hub["memberclusters"].get(member)
        if not is_true(cluster, "Ready") or cluster["metadata"].get("deletionTimestamp"):
            yield f"{member} is not a Ready member: {cluster and cluster.get('status', {}).get('conditions')}"

    def _unsettled_on_hub(self):
        stored = {
            n: p for n, p in self.hub["clusterresourceplacements"].items() if n.startswith(self._prefix)
        }
        for name in stored.keys() | self._intent.placements.keys():
            if name not in self._intent.placements or not is_true(stored.get(name), "Ready"):
                yield f"placement {name}: {condition(stored.get(name), 'Ready')}"
        for name, snapshot in self.hub["clusterresourcesnapshots"].items():
            if name.startswith(self._prefix) and _placement_of(snapshot) not in self._intent.placements:
                yield f"the snapshot {name} is left over"

    def _on_member(self, member, key, value, revision):
        if key.startswith(f"{_PENNANT}appliedworks/{self._prefix}"):
            with self.lock:
                (self._inventories[member].add if value else self._inventories[member].discard)(
                    key.split("/")[-1]
                )
        plural, *names = key.removeprefix("/registry/").split("/")
        if plural not in _KINDS or not names[0].startswith(self._prefix) or names[-1] == "kube-root-ca.crt":
            return
        thing = Thing(_KINDS[plural], *names)
        with self.lock:
            if value is None:
                del self._holdings[member][thing]
                self.tally["deletions judged"] += 1
                if self._intent.forbids_deleting(thing, member):
                    self._violations.append(f"{thing} was deleted on {member}, where it is wanted")
                return
            held = self._holdings[member][thing] = Held(_edition_in(value), b"pennant.dev/managed" in value)
            for edition in (held.edition, None):
                self._given[member].setdefault((thing, edition), revision)

    def _on_hub(self, key, value, revision):
        plural, _, name = key.removeprefix(_PENNANT).partition("/")
        obj = value and json.loads(value)
        with self.lock:
            if obj is None:
                del self.hub[plural][name]
                return
            self.hub[plural][name] = obj
            is_ours = plural == "clusterresourceplacements" and name.startswith(self._prefix)
            if is_ours and is_true(obj, "Ready"):
                self._judge_claim(name, obj)

    def _judge_claim(self, name, placement):
        self.tally["claims of Ready judged"] += 1
        status = placement["status"]
        content = list(self._revision(name, status["observedResourceIndex"]))
        if not content:
            self._violations.append(f"{name} was Ready at a revision that does not exist")
        available = [
            row["clusterName"] for row in status.get("placementStatuses", ()) if row["state"] == "Available"
        ]
        for member in placement["spec"].get("policy", {}).get("clusterNames") or available:
            if unseen := [each for each in content if each not in self._given[member]]:
                revision = self._witnesses[member].present_revision()
                self._doubts += [Doubt(member, each, revision, name) for each in unseen]

    def _revision(self, placement, index):
        """A Secret is encrypted there, so any edition counts. The end of the round checks which it is."""
        snapshots = self.hub["clusterresourcesnapshots"]
        if (master := snapshots.get(f"{placement}-{index}-snapshot")) is None:
            return
        hashes = master["metadata"]["annotations"].get("pennant.dev/part-hashes", "").split()
        parts = [snapshots.get(f"{placement}-part-{each}") for each in hashes]
        for obj in (obj for part in (master, *parts) for obj in objects_in(part)) if all(parts) else ():
            if not obj["kind"].endswith("Override"):
                names = filter(None, (obj["metadata"].get("namespace"), obj["metadata"]["name"]))
                value = obj.get("data", {}).get("value")
                yield Thing(obj["kind"], *names), value and _edition_in(value.encode())
