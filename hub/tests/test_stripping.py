from copy import deepcopy

from e2e.support.objects import config_map, job, manifest, service
from pennant_hub.placement.revisions.selection.strip import strip


def stored(obj, **fields_by_manager):
    entries = [
        {"manager": m.replace("_", "-"), "fieldsV1": fields} for m, fields in fields_by_manager.items()
    ]
    metadata = obj["metadata"] | {"uid": "u", "resourceVersion": "1", "managedFields": entries}
    return obj | {"metadata": metadata, "status": {"some": "thing"}}


def test_only_what_the_control_plane_alone_added_leaves_the_metadata():
    obj = config_map("a", labels={"mine": "1", "both": "2", "theirs": "3"}) | {
        "x-pennant": {"readOnly": True}
    }
    obj["metadata"] |= {"finalizers": ["f"], "ownerReferences": [{}], "generateName": "a-"}
    found = strip(
        stored(
            obj,
            kubectl={"f:metadata": {"f:labels": {"f:mine": {}, "f:both": {}}}},
            kube_controller_manager={"f:metadata": {"f:labels": {"f:theirs": {}, "f:both": {}}}},
        )
    )
    assert found == config_map("a", labels={"mine": "1", "both": "2"})


def allocated(*owned):
    obj = service("s", clusterIP="10.0.0.9", clusterIPs=["10.0.0.9"], ipFamilies=["IPv4"])
    return strip(stored(obj, kubectl={"f:spec": {f"f:{field}": {} for field in owned}}))["spec"]


def test_a_cluster_ip_travels_only_if_a_person_chose_it():
    assert allocated() == service("s")["spec"]
    assert allocated("clusterIP") == service("s", clusterIP="10.0.0.9")["spec"]
    assert allocated("clusterIP", "clusterIPs") == service("s")["spec"]


def test_all_of_a_file_counts_as_chosen():
    written = service("s", clusterIP="10.0.0.9", ports=[{"port": 80, "nodePort": 30080}])
    assert strip(written) == written


def test_a_manual_job_selector_travels_and_the_original_is_untouched():
    generated = job("j", selector={"matchLabels": {"batch.kubernetes.io/controller-uid": "u"}})
    generated["spec"]["template"]["metadata"]["labels"]["batch.kubernetes.io/controller-uid"] = "u"
    before = deepcopy(generated)
    assert strip(generated) == job("j") and generated == before
    generated["spec"]["manualSelector"] = True
    assert strip(generated) == generated


def test_aggregated_rules_and_token_references_stay_on_the_hub():
    role = manifest("rbac.authorization.k8s.io/v1", "ClusterRole", "r", aggregationRule={"a": 1})
    assert strip(role | {"rules": [{"verbs": ["get"]}]}) == role
    account = manifest("v1", "ServiceAccount", "app", "ns", secrets=[{"name": "mine"}])
    assert strip(account | {"secrets": [{"name": "app-token-x7k2p"}, {"name": "mine"}]}) == account


def test_a_ca_bundle_is_dropped_only_where_an_injector_put_it():
    def bundle(**metadata):
        hooks = [{"clientConfig": {"caBundle": "Y2E="}}]
        api = ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration")
        return strip(manifest(*api, "w", webhooks=hooks, **metadata))["webhooks"][0]["clientConfig"]

    assert bundle() == {"caBundle": "Y2E="}
    assert bundle(annotations={"cert-manager.io/inject-ca-from": "ns/cert"}) == {}


def test_the_requester_of_a_certificate_stays_on_the_hub():
    request = manifest("certificates.k8s.io/v1", "CertificateSigningRequest", "r", spec={"request": "cmVx"})
    assert strip(request | {"spec": {"request": "cmVx", "username": "admin", "groups": ["a"]}}) == request
