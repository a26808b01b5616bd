"""Whether Pennant is whole on the hub, runs, and has the rights that it needs."""

from collections.abc import AsyncIterator
from contextlib import suppress

from pennant_cli.doctor.hub_state import Finding, HubState
from pennant_cli.errors import CliError
from pennant_cli.membership.pods import rollout_problem
from pennant_cli.operations.barrier import fresh_placement
from pennant_cli.operations.leases import HUB_LEASE, is_held, renewed_at
from pennant_cli.operations.summaries import of_placement
from pennant_cli.operations.text import duration
from pennant_common.api import resources
from pennant_common.api.generate.kinds import KINDS
from pennant_common.api.names import SYSTEM_NAMESPACE
from pennant_common.kube.errors import NotFound
from pennant_common.kube.objects import Obj, dig, is_terminating, key_of, name_of, namespace_of
from pennant_common.kube.resources import CRDS, LEASES, NAMESPACES, ROLE_BINDINGS, SERVICE_ACCOUNTS, Resource
from pennant_hub.stored import MEMBER_ROLE

HUB = "pennant-hub"
REINSTALL = "Run `pennant init`. It keeps the chart's values, and workloads stay."
_LOGS = f"Read `kubectl -n {SYSTEM_NAMESPACE} logs deployment/{HUB}`. In a sandbox, run `pennant sandbox up`."
_REVIEWS = Resource("authorization.k8s.io", "v1", "subjectaccessreviews", "SubjectAccessReview", False)
# A verb, a kind and a subresource, without which nothing works.
_HUB_NEEDS = [
    ("watch", NAMESPACES, ""),
    ("create", NAMESPACES, ""),
    ("create", SERVICE_ACCOUNTS, "token"),
    ("patch", resources.MEMBER_CLUSTERS, "status"),
    ("patch", resources.CLUSTER_PLACEMENTS, "status"),
    ("patch", resources.PLACEMENTS, "status"),
    ("create", resources.CLUSTER_SNAPSHOTS, ""),
    ("create", resources.SNAPSHOTS, ""),
    *((verb, resources.WORKS, "") for verb in ("create", "patch", "delete")),
]
_AGENT_NEEDS = [("watch", resources.WORKS, ""), ("patch", resources.WORKS, "status")]


async def installation(state: HubState) -> AsyncIterator[Finding]:
    installed = {name_of(crd): crd for crd in await state.all(CRDS, brief=True)}
    for name in (str(kind.resource) for kind in KINDS if kind.chart == HUB and not kind.only_if):
        if name not in installed:
            yield Finding("error", name, "the CRD is missing", REINSTALL)
        elif is_terminating(installed[name]):
            yield Finding("error", name, "the CRD is being deleted", f"Wait until it is gone. {REINSTALL}")
    if not await state.hub.find(SERVICE_ACCOUNTS, HUB, SYSTEM_NAMESPACE):
        yield Finding("error", HUB, "its ServiceAccount is missing", REINSTALL)
    try:
        with suppress(NotFound):  # installed with --no-deploy
            if problem := await rollout_problem(state.hub, HUB):
                yield Finding("warning", HUB, problem, f"Read `kubectl -n {SYSTEM_NAMESPACE} describe pods`.")
    except CliError as error:
        yield Finding("error", HUB, str(error), "Run `pennant init --image IMAGE`.")


async def controller(state: HubState) -> AsyncIterator[Finding]:
    """Where the Lease is missing, the controller is asked to answer on a placement."""
    stale = "so every status may be out of date"
    if lease := await state.hub.find(LEASES, HUB_LEASE, SYSTEM_NAMESPACE):
        if not is_held(lease, state.now):
            silence = duration(state.now - renewed_at(lease))
            yield Finding("error", HUB, f"no replica has led for {silence}, {stale}", _LOGS)
        return
    candidates = [each for each in await state.placements() if not is_terminating(each)]
    if not candidates:
        yield Finding("warning", HUB, "cannot tell whether it runs: it holds no Lease", _LOGS)
        return
    placement = min(candidates, key=lambda each: of_placement(each).state != "Ready")
    try:
        await fresh_placement(state.hub, key_of(placement), state.patience)
    except CliError:
        yield Finding("error", HUB, f"it did not answer in {state.patience:g}s, {stale}", _LOGS)


async def rights(state: HubState) -> AsyncIterator[Finding]:
    account = {"namespace": SYSTEM_NAMESPACE, "name": HUB}
    if denied := await _denied(state, account, "", _HUB_NEEDS):
        yield Finding("error", HUB, f"it may not {denied}", REINSTALL)
    bindings = await state.all(ROLE_BINDINGS, fields=f"metadata.name={MEMBER_ROLE}")
    # All agents share one role, so one of them tells of it.
    if binding := next((each for each in bindings if dig(each, "subjects", 0, "namespace")), None):
        account = binding["subjects"][0]
        if denied := await _denied(state, account, namespace_of(binding), _AGENT_NEEDS):
            yield Finding("error", f"ClusterRole {MEMBER_ROLE}", f"agents may not {denied}", REINSTALL)


async def _denied(
    state: HubState, account: Obj, namespace: str, needs: list[tuple[str, Resource, str]]
) -> str:
    user, denied = f"system:serviceaccount:{account['namespace']}:{account['name']}", []
    for verb, kind, part in needs:
        wanted = {"verb": verb, "group": kind.group, "resource": kind.plural, "subresource": part}
        spec = {"user": user, "resourceAttributes": wanted | {"namespace": namespace}}
        if not dig(await state.hub.create(_REVIEWS, {"spec": spec}), "status", "allowed"):
            denied.append(f"{verb} {kind.plural}/{part}".removesuffix("/"))
    return ", ".join(denied)
