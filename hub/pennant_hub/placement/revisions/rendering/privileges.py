"""Whose power a manifest is applied with, and what an override may ask of the agent's own. Pure."""

from collections.abc import Iterable

from pennant_common.api.names import SERVICE_ACCOUNT, SYSTEM_NAMESPACE
from pennant_common.kinds.builtin import built_in
from pennant_common.kube.objects import Key, namespace_of
from pennant_hub.placement.revisions.rendering.model import Rendered, RenderError, TenantEdit
from pennant_hub.placement.revisions.selection.catalog import is_extension
from pennant_hub.placement.tenancy.model import Account, Tenancies

DEFAULT_ACCOUNT = Account(SYSTEM_NAMESPACE, "pennant-tenant")


def executor_of(rendered: Rendered, tenancies: Tenancies) -> Account | None:
    """None stands for the agent itself. Raises RenderError."""
    if rendered.enveloped and not rendered.tenant_authored:
        return None  # a ClusterResourceEnvelope, which is how an admin delivers the account and its rights
    tenancy = tenancies.of(namespace_of(rendered.manifest))
    if tenancy.problem:
        raise RenderError(tenancy.problem)
    return tenancy.account or (DEFAULT_ACCOUNT if rendered.tenant_authored else None)


def check_edits(placement: Key, edits: Iterable[TenantEdit], tenancies: Tenancies) -> None:
    """Refuses an override that would keep an admin's quota or policy off a cluster. Raises RenderError.

    The member cannot judge that: an object that is left out is removed by whoever applied it, and one
    whose patch is forbidden is missing while the workloads arrive. A team's own placement needs no such
    check, since the team chooses what it selects.
    """
    for rule, target, deletes in () if placement.namespace else edits:
        if tenancies.of(target.namespace).account or built_in(target.group_kind).for_teams:
            continue
        if deletes or not is_extension(target.group):
            raise RenderError(
                f"{rule}: a team's override cannot {'delete' if deletes else 'change'} a {target.kind} that "
                "a ClusterResourcePlacement delivers; select other objects, or have an admin annotate the "
                f"Namespace with {SERVICE_ACCOUNT}"
            )
