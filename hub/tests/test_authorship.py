"""Only what a user wrote travels. The samples have the field managers that each controller really uses."""

import json

import pytest

from e2e.selection.samples import NAMESPACE
from e2e.support.objects import config_map, manifest, namespace, service
from pennant_common.api.applying import DeleteOption
from pennant_common.api.placement import PlacementSpec
from pennant_common.kube import resources
from pennant_common.kube.objects import Identity, Key
from pennant_common.kube.resources import Resource
from pennant_common.protocol.removal import orphans
from pennant_hub.placement.revisions.orphans import Orphan, decode_orphans, delete_option, encode_orphans
from pennant_hub.placement.revisions.rendering.defaults import in_full
from pennant_hub.placement.revisions.selection.carry_over import as_last_stored
from pennant_hub.placement.revisions.selection.catalog import Catalog
from pennant_hub.placement.revisions.selection.exclusions import exclusion_of
from pennant_hub.placement.revisions.selection.query import query_of
from pennant_hub.placement.revisions.selection.rules import Rules
from pennant_hub.placement.revisions.selection.select import select
from pennant_hub.placement.revisions.selection.store import FixedStore
from pennant_hub.placement.revisions.selection.strip import strip
from pennant_hub.placement.revisions.selection.versions import written_version

PULLER = "openshift.io/image-registry-pull-secrets_service-account-controller"
DOCKERCFG = {"type": "kubernetes.io/dockercfg"}


def by(manager, *paths, **entry):
    """A path is written `metadata labels app`."""
    fields = {}
    for path in paths:
        holder = fields
        for step in path.split():
            holder = holder.setdefault(f"f:{step}", {})
    return {"manager": manager, "fieldsV1": fields, **entry}


def stored(obj, *entries, owner=None):
    owners = {"ownerReferences": [{"apiVersion": "v1", "kind": owner, "name": "x"}]} if owner else {}
    return obj | {"metadata": obj["metadata"] | {"uid": "u", "managedFields": list(entries), **owners}}


def core(kind, name="x", **fields):
    return manifest("v1", kind, name, "app", **fields)


def owl(version="v1", **fields):
    return manifest(f"example.com/{version}", "Owl", "barn", "app", **fields)


LINK = "metadata ownerReferences"
STAYS = {
    "registry token": stored(core("Secret", **DOCKERCFG), by(PULLER, "data", LINK), owner="ServiceAccount"),
    "restored registry token": stored(
        core("Secret", annotations={"kubernetes.io/service-account.name": "a"}, **DOCKERCFG),
        by("velero", "data"),
    ),
    "serving certificate": stored(core("Secret"), by("service-ca-operator", "data", LINK), owner="Service"),
    "helm record": stored(core("Secret", type="helm.sh/release.v1"), by("Helm", "data")),
    "helm record in a ConfigMap": config_map("sh.helm.release.v1.a.v1", labels={"owner": "helm"}),
    "cilium endpoint": stored(owl(), by("cilium-agent", LINK, "status"), owner="Pod"),
    "labelled cilium endpoint": stored(
        owl(), by("cilium-agent", LINK, "status"), by("kubectl-label", "metadata labels a"), owner="Pod"
    ),
    "k3s endpoints": stored(core("Endpoints", subsets=[{}]), by("k3s", "subsets")),
    "k3s claim": stored(core("PersistentVolumeClaim"), by("k3s", "spec")),
    "empty endpoints": stored(core("Endpoints")),
    "labelled empty endpoints": stored(core("Endpoints"), by("kube-controller-manager", "metadata labels a")),
    "istio root": stored(config_map("renamed-root-cert"), by("pilot-discovery", "data")),
    "restored istio root": stored(config_map("istio-ca-root-cert"), by("velero", "data")),
    "openshift binding": stored(core("RoleBinding"), by("openshift-controller-manager", "roleRef")),
    "openshift builder": stored(core("ServiceAccount", "builder"), by(PULLER, "imagePullSecrets")),
    "untouched default": stored(
        core("ServiceAccount", "default", imagePullSecrets=[{"name": "default-dockercfg-x7k2p"}]),
        by(PULLER, "imagePullSecrets"),
    ),
}
TRAVELS = {
    "own registry login": stored(core("Secret", **DOCKERCFG), by("kubectl-create", "data")),
    "operator's secret": stored(core("Secret"), by("operator", "data", LINK), owner="Certificate"),
    "adopted object": stored(owl(), by("kubectl", "spec"), by("manager", LINK), owner="Cluster"),
    "adopted namespace": stored(
        namespace("a"), by("kubectl", "metadata labels a"), by("manager", LINK), owner="Tenant"
    ),
    "owner from a webhook": stored(namespace("a"), by("kubectl", "metadata labels a"), owner="Tenant"),
    "scaled on k3s": stored(owl(), by("kubectl", "spec a"), by("k3s", "spec replicas", subresource="scale")),
    "own endpoints": stored(core("Endpoints", subsets=[{}]), by("kubectl", "subsets")),
    "bare account on openshift": stored(core("ServiceAccount", "app"), by(PULLER, "imagePullSecrets")),
    "builder elsewhere": stored(core("ServiceAccount", "builder")),
    "bare namespace on openshift": stored(
        namespace("a"), by("cluster-policy-controller", "metadata annotations openshift.io/sa.scc.mcs")
    ),
}


@pytest.mark.parametrize("name", [*STAYS, *TRAVELS])
def test_an_object_travels_if_a_user_wrote_it(name):
    assert (exclusion_of((STAYS | TRAVELS)[name]) is None) == (name in TRAVELS)


def test_only_copies_of_secrets_records_and_a_pods_objects_are_deleted():
    deleted = {name for name, obj in STAYS.items() if exclusion_of(obj).removes_copies}
    assert deleted == {
        name for name in STAYS if name.endswith(("token", "certificate", "cilium endpoint"))
    } | {
        "helm record",
        "helm record in a ConfigMap",
    }


def test_a_users_pull_secret_travels_though_openshift_has_become_the_lists_manager():
    mine, noted = (
        {"name": "mine"},
        {"openshift.io/internal-registry-pull-secret-ref": "defa-1b2c-dockercfg-x"},
    )
    refs = [mine, {"name": "defa-1b2c-dockercfg-x"}]
    account = core("ServiceAccount", "default", annotations=noted, imagePullSecrets=refs)
    account = stored(account, by(PULLER, "imagePullSecrets"))
    assert exclusion_of(account) is None
    assert strip(account) == core("ServiceAccount", "default", imagePullSecrets=[mine])


RANGE = "openshift.io/sa.scc.uid-range"
RANGED = namespace("app", annotations={RANGE: "1000/10"})
ALLOCATED = by("cluster-policy-controller", f"metadata annotations {RANGE}")


def test_a_field_travels_if_a_user_wrote_it():
    assert strip(stored(RANGED, ALLOCATED)) == namespace("app")
    assert strip(stored(RANGED, by("kubectl", f"metadata annotations {RANGE}"))) == RANGED
    reported = core("Service", annotations={"example.com/state": "x", "cloud.google.com/neg-status": "{}"})
    through_status = by("any", "metadata annotations example.com/state", subresource="status")
    assert strip(stored(reported, through_status)) == core("Service")
    injected = stored(
        core("ConfigMap", data={"service-ca.crt": "x"}), by("service-ca-operator", "data service-ca.crt")
    )
    assert strip(injected) == core("ConfigMap")


def wrote(manager, version, *paths, time="1"):
    return by(manager, *paths, apiVersion=f"example.com/{version}", time=time)


@pytest.mark.parametrize(
    ("entries", "version"),
    [
        (
            [wrote("helm", "v1beta1", "spec a", "spec b"), wrote("operator", "v1", "spec c", time="2")],
            "v1beta1",
        ),
        ([wrote("helm", "v1beta1", "spec a", "spec b"), wrote("helm", "v1", "spec c", time="2")], "v1"),
        ([wrote("operator", "v1", "metadata finalizers")], ""),
        ([], ""),
    ],
)
def test_the_version_is_the_one_that_the_main_author_used_last(entries, version):
    assert written_version(stored(owl(), *entries)) == version


def test_kubectls_record_of_the_file_decides_and_a_stable_built_in_version_does_not_matter():
    last = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(owl("v1alpha1"))}
    assert written_version(stored(owl(annotations=last), wrote("kubectl", "v1beta1", "spec"))) == "v1alpha1"
    scaler = manifest("autoscaling/v2", "HorizontalPodAutoscaler", "a", "app")
    assert written_version(stored(scaler, by("kubectl", "spec", apiVersion="autoscaling/v1"))) == ""


class Converting(FixedStore):
    """Answers in the version that is asked for, as a server does."""

    def __init__(self, objects):
        self._objects = objects

    def _in(self, resource):
        found = (obj for obj in self._objects if obj["kind"] == resource.kind)
        return FixedStore([obj | {"apiVersion": resource.api_version} for obj in found], Rules())

    def get(self, resource, *key):
        return self._in(resource).get(resource, *key)

    def matching(self, resource, *question):
        return self._in(resource).matching(resource, *question)


def revised(hub, before=()):
    owls = [Resource("example.com", version, "owls", "Owl", True) for version in ("v1", "v1beta1")]
    catalog = Catalog((resources.NAMESPACES, resources.SERVICES, resources.SERVICE_ACCOUNTS, *owls))
    spec = PlacementSpec.parse({"resourceSelectors": [NAMESPACE | {"name": "app"}]})
    selection = select(query_of(Key("", "p"), spec, Rules(), catalog), Converting([namespace("app"), *hub]))
    return {obj["kind"]: obj for obj in as_last_stored(selection, list(before)).objects}


def test_an_object_travels_in_its_authors_version_and_follows_a_new_choice():
    def written_in(version, before=()):
        return revised([stored(owl(spec={"a": 1}), wrote("kubectl", version, "spec a"))], before)["Owl"]

    assert in_full(written_in("v1beta1")) == owl("v1beta1", spec={"a": 1})
    assert written_in("v1beta1", [written_in("v1")])["apiVersion"] == "example.com/v1beta1"
    assert written_in("v1alpha1")["apiVersion"] == "example.com/v1"
    assert written_in("v1beta1", [owl(spec={"a": 1})]) == owl(spec={"a": 1})
    assert written_in("v1beta1", [owl(spec={"a": 0})])["apiVersion"] == "example.com/v1beta1"


def test_an_object_without_an_author_keeps_the_version_that_it_travelled_in():
    assert revised([stored(owl())], [owl("v1beta1")])["Owl"] == owl("v1beta1")


def test_a_controllers_field_that_has_travelled_stays_until_the_next_edit():
    assert revised([stored(RANGED, ALLOCATED)], [RANGED])["Namespace"] == RANGED
    edited = namespace("app", labels={"a": "b"}, annotations={RANGE: "1000/10"})
    assert revised([stored(edited, ALLOCATED)], [RANGED])["Namespace"] == namespace("app", labels={"a": "b"})
    before = service("s", "app") | {"metadata": core("Service", "s", labels={"gone": "x"})["metadata"]}
    assert revised([service("s", "app")], [before])["Service"] == service("s", "app")


def test_a_default_account_that_loses_its_additions_travels_empty():
    bare = core("ServiceAccount", "default")
    assert "ServiceAccount" not in revised([stored(bare)])
    assert revised([stored(bare)], [bare | {"imagePullSecrets": [{"name": "a"}]}])["ServiceAccount"] == bare


def test_orphans_survive_their_annotation_and_pick_nothing_else():
    role = Identity("rbac.authorization.k8s.io", "Role", "app", "a*")
    found = (Orphan(role, "roles"), Orphan(Identity("", "Endpoints", "app", "web"), "endpoints"))
    option = DeleteOption.parse(delete_option(decode_orphans(encode_orphans(found))))
    assert all(orphans(option, *each) for each in found)
    assert not orphans(option, role._replace(name="ab"), "roles")
