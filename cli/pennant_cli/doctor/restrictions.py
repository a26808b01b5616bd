"""Whether windows can be read, and whether approvers can be verified."""

from collections.abc import AsyncIterator

from pennant_cli.doctor.hub_state import Finding, HubState
from pennant_cli.doctor.installation import REINSTALL
from pennant_common.api.names import REQUIRE_APPROVAL
from pennant_common.api.resources import MEMBER_CLUSTERS
from pennant_common.kube.resources import ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS, NAMESPACES
from pennant_common.protocol.approvals import POLICY
from pennant_hub.stored import view_of


async def windows_and_approvers(state: HubState) -> AsyncIterator[Finding]:
    """These faults show in no status until a change has to wait for them, or goes through unasked."""
    from pennant_hub.preview import Tenancies, window_problems

    fleet = list(map(view_of, await state.all(MEMBER_CLUSTERS)))
    for cluster in fleet:
        for _, problem in window_problems(cluster.windows, cluster.time_zone):
            yield Finding("error", cluster.name, problem, "Correct the spec of its MemberCluster.")
    for kind in (ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS):
        if not await state.hub.find(kind, POLICY, metadata_only=True):
            yield Finding(
                "error", POLICY, f"the {kind.kind} is missing, so no approver is verified", REINSTALL
            )
    for name, tenancy in Tenancies.read(await state.all(NAMESPACES, brief=True)).by_namespace.items():
        if (selector := tenancy.approver_for) and not any(selector.matches(each.labels) for each in fleet):
            message = f"its {REQUIRE_APPROVAL} selects no member"
            yield Finding(
                "warning", f"Namespace {name}", message, "Correct the selector, or label the clusters."
            )
