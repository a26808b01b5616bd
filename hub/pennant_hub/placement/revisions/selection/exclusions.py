"""Single objects that are never placed, though others of their kind are."""

from collections.abc import Callable
from typing import NamedTuple

from pennant_common.api.names import GROUP, MANAGED
from pennant_common.api.resources import LEGACY_PLACEMENTS
from pennant_common.kinds.builtin import SECRET
from pennant_common.kube.objects import Identity, Obj, annotations_of, dig, labels_of, name_of
from pennant_common.protocol.default_account import SERVICE_ACCOUNT, is_default_account
from pennant_hub.placement.revisions.selection.authorship import Authorship
from pennant_hub.placement.revisions.selection.strip import strip

FOR_AN_OWNER = "it was generated for the"
_OWN_COPY = "each cluster makes its own"
_GENERATED = "the hub's control plane generated it"
_HELM_RECORD = "it is Helm's record of a release on the hub"

_CONFIG_MAP = ("", "ConfigMap")
_IN_EVERY_NAMESPACE = ("kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert", "istio-ca-crl")
_OPENSHIFT_ACCOUNTS = ("builder", "deployer")
_TOKEN_TYPES = ("kubernetes.io/service-account-token", "bootstrap.kubernetes.io/token")
# OpenShift's registry Secrets name the account whose token they hold: before 4.16, and since.
_TOKEN_OF = (
    "kubernetes.io/service-account.name",
    "openshift.io/internal-registry-auth-token.service-account",
)
# What these own stands for an identity or a process on the hub.
_HUB_BOUND_OWNERS = (("v1", "Pod"), ("v1", "ServiceAccount"))


class Exclusion(NamedTuple):
    why: str
    removes_copies: bool = False
    """Copies that were placed before are deleted. Others stay, since the member may use them as its own."""


def exclusion_of(obj: Obj) -> Exclusion | None:
    """Why this object is never placed, if so."""
    kind, author = Identity.of(obj).group_kind, Authorship(obj)
    judge = _BY_KIND.get(kind)
    why = (judge and judge(obj, author)) or _by_author(obj, author)
    if why is None:
        return None
    is_of_a_pod = any(owner.get("kind") == "Pod" for owner in _owners(obj))
    return Exclusion(why, removes_copies=kind == SECRET or why == _HELM_RECORD or is_of_a_pod)


def holds_hub_token(obj: Obj) -> bool:
    """It reads only what a snapshot keeps of an object, so it can judge a stored revision too."""
    if (obj["apiVersion"], obj["kind"]) != ("v1", "Secret"):
        return False
    type_ = str(obj.get("type"))
    is_for_registry = type_.startswith("kubernetes.io/dockerc")
    return type_ in _TOKEN_TYPES or (is_for_registry and any(key in annotations_of(obj) for key in _TOKEN_OF))


def _by_author(obj: Obj, author: Authorship) -> str | None:
    # Selecting it would turn an envelope's contents into their own source on a hub that is a member.
    if MANAGED in labels_of(obj):
        return "Pennant's agent placed it on the hub"
    if owner := _generating_owner(obj, author):
        return f"{FOR_AN_OWNER} {owner.get('kind')} {owner.get('name')}"
    if labels_of(obj).get("kubernetes.io/bootstrapping") == "rbac-defaults":
        return _GENERATED
    # `kubectl create serviceaccount` sets no field, so OpenShift's additions are all that shows of one.
    if author.generator and Identity.of(obj).group_kind != SERVICE_ACCOUNT:
        return f"{author.generator} generated it on the hub"
    return None


def _owners(obj: Obj) -> list[Obj]:
    owners = dig(obj, "metadata", "ownerReferences")
    return [owner for owner in owners if isinstance(owner, dict)] if isinstance(owners, list) else []


def _generating_owner(obj: Obj, author: Authorship) -> Obj | None:
    owners = _owners(obj)
    # An operator's output of these kinds, such as a certificate, is what people want to spread.
    if Identity.of(obj).group_kind in (_CONFIG_MAP, SECRET):
        owners = [
            owner for owner in owners if (owner.get("apiVersion"), owner.get("kind")) in _HUB_BOUND_OWNERS
        ]
    controller = next((owner for owner in owners if owner.get("controller")), None)
    return controller or (owners[0] if owners and author.is_by_owner else None)


def _config_map(obj: Obj, author: Authorship) -> str | None:
    if labels_of(obj).get("owner") == "helm" and name_of(obj).startswith("sh.helm.release.v1."):
        return _HELM_RECORD
    return _OWN_COPY if name_of(obj) in _IN_EVERY_NAMESPACE else None


def _secret(obj: Obj, author: Authorship) -> str | None:
    if holds_hub_token(obj):
        return "it holds a token for the hub"
    return _HELM_RECORD if obj.get("type") == "helm.sh/release.v1" else None


def _service_account(obj: Obj, author: Authorship) -> str | None:
    if is_default_account(Identity.of(obj)):
        stripped = strip(obj)
        has_additions = stripped.keys() - {"apiVersion", "kind", "metadata"} or (
            labels_of(stripped) or annotations_of(stripped)
        )
        return None if has_additions else _OWN_COPY
    return _OWN_COPY if name_of(obj) in _OPENSHIFT_ACCOUNTS and author.generator else None


def _endpoints(obj: Obj, author: Authorship) -> str | None:
    """Before Kubernetes 1.33 they have no label, and those of a Service without pods no field at all."""
    is_labelled = "endpoints.kubernetes.io/managed-by" in labels_of(obj)
    return _GENERATED if is_labelled or not (author.has_user or obj.get("subsets")) else None


def _volume(obj: Obj, author: Authorship) -> str | None:
    is_provisioned = "pv.kubernetes.io/provisioned-by" in annotations_of(obj)
    return "a provisioner on the hub generated it" if is_provisioned else None


def _definition(obj: Obj, author: Authorship) -> str | None:
    is_ours = dig(obj, "spec", "group") in (GROUP, LEGACY_PLACEMENTS.group)
    return "it is one of Pennant's own CRDs" if is_ours else None


# For what `managedFields` cannot tell: a restore from a backup, for one, makes its tool the author of all.
_BY_KIND: dict[tuple[str, str], Callable[[Obj, Authorship], str | None]] = {
    _CONFIG_MAP: _config_map,
    SECRET: _secret,
    SERVICE_ACCOUNT: _service_account,
    ("", "Endpoints"): _endpoints,
    ("", "PersistentVolume"): _volume,
    ("apiextensions.k8s.io", "CustomResourceDefinition"): _definition,
}
