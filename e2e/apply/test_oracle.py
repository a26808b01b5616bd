"""By any route from manifest A to B, the member ends up as if B were created afresh, or says why not.

The oracle is the member's own API server, asked by a dry run. For a longer search, set PENNANT_TEST_PAIRS
and PENNANT_TEST_SEED.
"""

import json
import os

import pytest

from e2e.apply.pairs import IMMUTABLE, LATEST, TRAITS, pairs
from e2e.apply.works import CLUSTER_NAMESPACE
from e2e.support.objects import condition, manifest
from e2e.support.packed import entries_of
from e2e.support.waiting import eventually

SEED, COUNT = os.environ.get("PENNANT_TEST_SEED", "1"), int(os.environ.get("PENNANT_TEST_PAIRS", "6"))
_SYSTEM_KEYS = ("pennant.dev/", "deployment.kubernetes.io/")
# Each as it writes: by an update, or by server-side apply.
_TOOLS = [
    ("kubectl-client-side-apply", "Update"),
    ("kubectl", "Apply"),
    ("helm", "Update"),
    ("argocd-controller", "Update"),
    ("kustomize-controller", "Apply"),
    ("karmada-controller-manager", "Update"),
    ("work-api-agent", "Update"),
]


@pytest.fixture
def edits(request):
    return pairs(f"{SEED} {request.node.name}", COUNT)


def content(obj):
    """Without what a cluster allocates."""
    result = {key: value for key, value in obj.items() if key not in ("apiVersion", "metadata", "status")}
    for part in ("labels", "annotations"):
        entries = obj["metadata"].get(part, {})
        result[part] = {key: value for key, value in entries.items() if not key.startswith(_SYSTEM_KEYS)}
    if obj["kind"] == "Service":
        spec = {key: value for key, value in obj["spec"].items() if not key.startswith("clusterIP")}
        ports = [port | {"nodePort": "nodePort" in port} for port in spec["ports"]]
        result["spec"] = spec | {"ports": ports, "headless": obj["spec"]["clusterIP"] == "None"}
    return result


def on_member(member, ns):
    return {o["metadata"]["name"]: content(o | {"kind": k}) for k in TRAITS for o in member.list(k, ns)}


def applied(fleet, ns):
    works = [work for work in fleet.hub.list("Work", CLUSTER_NAMESPACE) if ns in work["metadata"]["name"]]
    entries = [entry for work in works for entry in entries_of(work).values()]
    ours = [entry for entry in entries if entry["identifier"].get("namespace") == ns]
    return {entry["identifier"]["name"]: condition(entry, "Applied") for entry in ours}


def differing(one, other, path=""):
    if isinstance(one, dict) and isinstance(other, dict):
        return [d for key in {*one, *other} for d in differing(one.get(key), other.get(key), f"{path}/{key}")]
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return [
            d for n, pair in enumerate(zip(one, other, strict=True)) for d in differing(*pair, f"{path}/{n}")
        ]
    return [] if one == other else [f"{path}: {json.dumps(one)} for {json.dumps(other)}"]


def check(fleet, member, ns, edits, *, may_refuse=False):
    """A refusal passes only where there is a reason for it, and then the object must be as it was."""
    __tracebackhide__ = True

    def afresh(choice):
        return content(member.create(choice.manifest("default"), dryRun="All"))

    expected = [(a, b, afresh(a), afresh(b)) for a, b in edits]

    def settled():
        live, conditions, wrong = on_member(member, ns), applied(fleet, ns), []
        for a, b, before, after in expected:
            said = conditions[b.name]
            is_fixed = any(a.traits[t] != b.traits[t] for t in IMMUTABLE & a.traits.keys())
            excuse = "FailedToTakeOver" if may_refuse and before != after else is_fixed and "ImmutableField"
            if said.get("reason") != excuse and said.get("status") != "True":
                wrong.append(f"{b.name}: {said.get('reason')}: {said.get('message')}")
            elif found := differing(live[b.name], after if said["status"] == "True" else before):
                wrong.append(f"{b.name} ({said['reason']}) has {found}")
        assert not wrong, "\n".join(wrong)
        return True

    eventually(settled, 15, 0.3)


def side(edits, index, ns):
    return [pair[index].manifest(ns) for pair in edits]


def deploy_with_other_tools(member, manifests):
    for number, obj in enumerate(manifests):
        manager, operation = _TOOLS[number % len(_TOOLS)]
        member.apply(obj, manager=manager) if operation == "Apply" else member.create(
            obj, fieldManager=manager
        )


def test_placed(fleet, member, place, name, edits):
    edits = [(a, b.taking(a, {*IMMUTABLE, "families"})) for a, b in edits]  # the hub would keep these too
    place(*side(edits, 0, name), wait=False)
    check(fleet, member, name, [(a, a) for a, _ in edits])
    for obj in side(edits, 1, name):
        if obj["kind"] == "PersistentVolumeClaim":
            fleet.hub.apply(obj)
        else:
            fleet.hub.replace(obj)
    check(fleet, member, name, edits)


def test_enveloped(fleet, member, place, name, edits):
    def envelope(index):
        data = {obj["metadata"]["name"]: obj for obj in side(edits, index, name)}
        return manifest("pennant.dev/v1beta1", "ResourceEnvelope", "app", name, data=data)

    place(envelope(0), wait=False)
    check(fleet, member, name, [(a, a) for a, _ in edits])
    fleet.hub.apply(envelope(1))
    check(fleet, member, name, edits)


@pytest.mark.parametrize("how", ["ServerSideApply", "ClientSideApply"])
def test_adopted_and_then_edited(fleet, member, work, ns, edits, how):
    deploy_with_other_tools(member, side(edits, 0, ns))
    before = on_member(member, ns)
    work.write(*side(edits, 0, ns), applyStrategy={"type": how}).wait()
    assert on_member(member, ns) == before
    work.write(*side(edits, 1, ns), applyStrategy={"type": how})
    check(fleet, member, ns, edits)


@pytest.mark.parametrize("when", ["IfNoDiff", "Always"])
def test_adopted_by_the_other_manifest(fleet, member, work, ns, edits, when):
    edits = [(a, b.taking(a, {"size"})) for a, b in edits]  # a larger claim is adopted as it is
    deploy_with_other_tools(member, side(edits, 0, ns))
    work.write(*side(edits, 1, ns), applyStrategy={"whenToTakeOver": when})
    check(fleet, member, ns, edits, may_refuse=when == "IfNoDiff")


def merge_patch(before, after):
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return after
    changed = {key: merge_patch(before.get(key), value) for key, value in after.items()}
    return dict.fromkeys(before) | changed


def test_drifted(fleet, member, work, ns, edits):
    """What a person adds stays, so the hand edit changes only the traits that B has."""
    work.write(*side(edits, 1, ns)).wait()
    for a, b in edits:
        shared = {t for t, option in a.traits.items() if option and b.traits[t]} - IMMUTABLE
        if LATEST in (a.traits.get("image"), b.traits.get("image")):
            shared.remove("image")  # or the patch would set a pull policy, which then is the person's
        patch = merge_patch(b.manifest(ns), b.taking(a, shared).manifest(ns))
        if b.kind in ("Deployment", "StatefulSet") and "strategy" in shared:
            patch["spec"]["strategy" if b.kind == "Deployment" else "updateStrategy"].setdefault(
                "rollingUpdate"
            )
        member.patch(b.kind, b.name, patch, ns, manager="kubectl-edit")
    check(fleet, member, ns, [(b, b) for _, b in edits])
