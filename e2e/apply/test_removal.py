"""What goes, what stays, and what blocks."""

from contextlib import suppress

from e2e.apply.webhook import webhook
from e2e.apply.works import ADMISSION, CLUSTER_NAMESPACE, CRD, claim, with_spec
from e2e.support.client import ApiError
from e2e.support.objects import (
    CRP,
    autoscaler,
    condition,
    config_map,
    deployment,
    manifest,
    namespace,
    pod_template,
    service,
    uid,
)
from e2e.support.waiting import consistently, eventually

KEEP = "pennant.dev/keep"


def is_released(obj):
    marks = {**obj["metadata"].get("labels", {}), **obj["metadata"].get("annotations", {})}
    return "deletionTimestamp" not in obj["metadata"] and not {
        "pennant.dev/managed",
        "pennant.dev/applied",
    } & set(marks)


def is_kept(obj):
    """Pennant no longer manages it, but would know it again."""
    metadata = obj["metadata"]
    managed = "pennant.dev/managed" in metadata.get("labels", {})
    return "pennant.dev/applied" in metadata["annotations"] and not managed and not is_going(obj)


def is_going(obj):
    return obj is None or "deletionTimestamp" in obj["metadata"]


def test_delete_options_and_the_keep_annotation_decide_what_stays(member, new_work, ns):
    rules = [{"resource": "configmaps", "namespace": ns, "name": "chosen-*"}]
    selective = {"propagationPolicy": "SelectivelyOrphan", "selectivelyOrphans": {"orphaningRules": rules}}
    kept = config_map("kept", ns, annotations={KEEP: "true"})
    some = new_work().write(config_map("chosen-1", ns), config_map("goes", ns), kept, deleteOption=selective)
    every = new_work("-all").write(config_map("orphan", ns), deleteOption={"propagationPolicy": "Orphan"})
    some.wait()
    every.wait()

    some.write(deleteOption=selective).wait()
    every.delete()
    assert KEEP in some.kept()["kept"]
    assert member.get("ConfigMap", "goes", ns) is None
    assert all(is_released(member.get("ConfigMap", each, ns)) for each in ("chosen-1", "orphan"))
    assert is_kept(member.get("ConfigMap", "kept", ns))
    assert member.get("AppliedWork", every.name) is None


def test_keep_protects_an_object_even_if_that_edit_never_arrived(member, work, ns):
    work.write(config_map("precious", ns)).wait()
    work.write(config_map("precious", ns, {"not a key": "x"}, annotations={KEEP: "true"}))
    work.wait("Applied", "False")
    work.delete()
    assert is_kept(member.get("ConfigMap", "precious", ns))


def test_a_namespace_or_crd_stays_until_nothing_foreign_is_in_it(member, work, widgets, ns):
    placed = f"{ns}-placed"
    work.write(namespace(placed), config_map("ours", placed), widgets.crd(), widgets.one("ours", ns)).wait()
    member.create(config_map("theirs", placed))
    member.create(widgets.one("theirs", ns))

    work.write().wait()
    assert f"ConfigMap {placed}/theirs" in work.kept()[placed]
    assert f"Widget {ns}/theirs" in work.kept()[widgets.crd_name]
    assert member.get("ConfigMap", "ours", placed) is member.get(widgets.kind, "ours", ns) is None
    assert not is_going(member.get("Namespace", placed)) and not is_going(member.get(CRD, widgets.crd_name))

    member.delete(widgets.kind, "theirs", ns)
    eventually(lambda: member.get(CRD, widgets.crd_name) is None)
    assert not is_going(member.get("Namespace", placed))
    member.delete("ConfigMap", "theirs", placed)
    eventually(lambda: is_going(member.get("Namespace", placed)))


def test_a_deleted_placement_leaves_volumes_and_the_namespace_that_holds_them(fleet, member, place, name):
    place(claim("data", name), claim("scratch", name, {KEEP: "false"}), config_map("flags", name))
    fleet.hub.delete(CRP, name)
    eventually(lambda: fleet.hub.get(CRP, name) is None, 30)
    assert is_kept(member.get("PersistentVolumeClaim", "data", name))
    assert is_kept(member.get("Namespace", name))
    assert (
        member.get("PersistentVolumeClaim", "scratch", name) is member.get("ConfigMap", "flags", name) is None
    )


def test_a_dropped_volume_stays_and_keep_false_lifts_any_protection(member, work, ns):
    source = {"csi": {"driver": "example.com", "volumeHandle": ns}, "storageClassName": ns}
    spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], **source}
    lifted = namespace(f"{ns}-lifted", annotations={KEEP: "false"})
    work.write(manifest("v1", "PersistentVolume", ns, spec=spec), claim("data", ns), lifted).wait()
    member.create(config_map("theirs", f"{ns}-lifted"))

    work.write().wait()
    assert {name: "may hold data" in why for name, why in work.kept().items()} == {ns: True, "data": True}
    assert is_kept(member.get("PersistentVolume", ns))
    assert is_going(member.get("Namespace", f"{ns}-lifted"))
    member.delete("PersistentVolume", ns)


def test_a_renamed_workload_stays_until_its_replacement_is_available(member, work, widgets, ns):
    def there():
        kinds = ("Secret", "Deployment", "HorizontalPodAutoscaler")
        return [obj["metadata"]["name"] for kind in kinds for obj in member.list(kind, ns)]

    work.write(manifest("v1", "Secret", "old", ns), deployment("old", ns), autoscaler("old", ns, 1)).wait()
    new = deployment("new", ns)
    for manifests, spec, words in [
        ([with_spec(new, replicas=-1)], {}, f"it stays until Deployment {ns}/new is applied"),
        ([new | {"apiVersion": "app/v1"}], {}, f"it stays until Deployment {ns}/new is applied"),
        (
            [deployment("old", ns) | {"apiVersion": "app/v1"}],
            {},
            f"it stays until Deployment {ns}/old is applied",
        ),
        ([deployment("old", ns) | {"kind": "Deploymnt"}], {}, "it stays until Deploymnt"),
        ([widgets.one("old", ns)], {}, "it stays until Widget"),
        ([new], {"applyStrategy": {"type": "ReportDiff"}}, "ReportDiff deletes nothing"),
    ]:
        message = work.write(*manifests, **spec).wait("Pruned", "False")["message"]
        assert f"Deployment {ns}/old: {words}" in message
        assert there() == ["old"] * 3

    unschedulable = with_spec(new, template=pod_template("new", nodeSelector={"no": "node"}))
    message = work.write(unschedulable).wait("Pruned", "False")["message"]
    assert f"Deployment {ns}/old: it stays until Deployment {ns}/new is available" in message
    consistently(lambda: there() == ["old", "new", "old", "old"], 1)

    work.write(new).wait()
    eventually(lambda: there() == ["new"])


def test_a_renamed_service_gets_the_node_port_of_the_old_one(member, work, ns):
    work.write(service("old", ns, type="NodePort")).wait()
    ports = member.get("Service", "old", ns)["spec"]["ports"]
    work.write(service("new", ns, type="NodePort", ports=ports)).wait()
    assert [each["metadata"]["name"] for each in member.list("Service", ns)] == ["new"]


def test_a_crd_whose_conversion_webhook_is_gone_does_not_block_a_withdrawal(member, work, widgets, ns):
    crd = widgets.crd(versions=("v1", "v1alpha1"))
    crd["spec"]["versions"].reverse()
    gone = {"service": {"namespace": ns, "name": "operator"}}
    conversion = {"clientConfig": gone, "conversionReviewVersions": ["v1"]}
    work.write(crd, widgets.one("ours", ns)).wait()
    member.create(widgets.one("theirs", ns))
    work.write(with_spec(crd, conversion={"strategy": "Webhook", "webhook": conversion})).wait()
    try:
        work.delete()
        assert is_kept(member.get(CRD, widgets.crd_name))
    finally:  # or the garbage collector would try to list them for good
        member.patch(CRD, widgets.crd_name, {"spec": {"conversion": {"strategy": "None", "webhook": None}}})


def test_a_dropped_quota_does_not_block_a_rename_for_good(member, work, ns):
    quota = manifest("v1", "ResourceQuota", "none", ns, spec={"hard": {"count/deployments.apps": "0"}})
    work.write(deployment("old", ns)).wait()
    work.write(deployment("old", ns), quota).wait()
    eventually(lambda: member.get("ResourceQuota", "none", ns)["status"]["used"], 30)
    work.write(deployment("new", ns)).wait(timeout=30)
    eventually(lambda: member.get("Deployment", "old", ns) is None)


def test_two_works_swap_their_workloads(member, new_work, ns):
    first, second = new_work(), new_work("-second")
    first.write(deployment("a", ns, replicas=0)).wait()
    second.write(deployment("b", ns, replicas=0)).wait()
    first.write(deployment("b", ns, replicas=1)).wait("Applied", "False")
    assert first.reasons() == {"b": "ConflictingWork"}
    assert member.get("Deployment", "a", ns)
    second.write(deployment("a", ns, replicas=1)).wait()
    first.wait()
    assert [each["spec"]["replicas"] for each in member.list("Deployment", ns)] == [1, 1]


def test_deleting_the_old_workload_or_the_work_ends_the_wait_for_a_replacement(member, work, ns):
    work.write(deployment("first", ns), deployment("second", ns)).wait()
    work.write(with_spec(deployment("new", ns), replicas=-1)).wait("Pruned", "False")

    member.delete("Deployment", "first", ns)
    eventually(lambda: "first" not in work.wait("Pruned", "False")["message"])
    assert member.get("Deployment", "second", ns)
    work.delete()
    assert member.list("Deployment", ns) == []


def test_a_failed_edit_keeps_what_the_running_workload_may_still_need(member, work, ns):
    web = deployment("web", ns)
    work.write(web, config_map("flags-1", ns)).wait()
    message = work.write(with_spec(web, replicas=-1), config_map("flags-2", ns)).wait("Pruned", "False")[
        "message"
    ]
    assert f"ConfigMap {ns}/flags-1: it stays until Deployment {ns}/web is applied" in message
    assert member.get("ConfigMap", "flags-1", ns)
    work.write(web, config_map("flags-2", ns))
    eventually(lambda: member.get("ConfigMap", "flags-1", ns) is None)


def test_a_placement_tells_of_a_dropped_object_that_cannot_go(fleet, member, place, name):
    def message():
        return fleet.hub.get(CRP, name)["status"]["placementStatuses"][0].get("message", "")

    place(config_map("held", name), config_map("stays", name))
    member.patch("ConfigMap", "held", {"metadata": {"finalizers": ["example.com/backup"]}}, name)
    fleet.hub.delete("ConfigMap", "held", name)
    eventually(lambda: message().startswith(f"not removed yet: ConfigMap {name}/held"))
    assert "example.com/backup" in fleet.pennant("status", name, check=False).stdout
    member.patch("ConfigMap", "held", {"metadata": {"finalizers": None}}, name)
    eventually(lambda: message() == "")


def test_a_foreign_finalizer_is_named_and_never_stripped(fleet, member, place, name):
    place(config_map("held", name))
    member.patch("ConfigMap", "held", {"metadata": {"finalizers": ["example.com/backup"]}}, name)
    fleet.hub.patch(CRP, name, {"spec": {"strategy": {"progressDeadlineSeconds": 2}}})
    fleet.hub.delete(CRP, name)

    def removing():
        status = fleet.hub.get(CRP, name)["status"]
        assert f"ConfigMap {name}/held" in str(status) and "example.com/backup" in str(status), status
        return status["clusters"]["removing"] == 1

    eventually(removing)
    eventually(lambda: condition(fleet.hub.get(CRP, name), "Stalled")["reason"] == "RemovalBlocked", 45)
    assert member.get("ConfigMap", "held", name)["metadata"]["finalizers"] == ["example.com/backup"]
    member.patch("ConfigMap", "held", {"metadata": {"finalizers": None}}, name)
    eventually(lambda: is_going(member.get("Namespace", name)))


def test_a_policy_that_blocks_a_delete_is_quoted_and_orphaning_is_a_way_out(fleet, member, work, ns):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["DELETE"]}
    here = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns}}}
    validations = [{"expression": "false", "message": "frozen until Monday"}]
    spec = {"matchConstraints": {"resourceRules": [rule], **here}, "validations": validations}
    binding = {"policyName": ns, "validationActions": ["Deny"]}

    def is_in_force():
        with suppress(ApiError):
            member.delete("ConfigMap", "frozen", ns, dryRun=["All"])
            return False
        return True

    member.apply(
        manifest(ADMISSION, "ValidatingAdmissionPolicy", ns, spec=spec),
        manifest(ADMISSION, "ValidatingAdmissionPolicyBinding", ns, spec=binding),
    )
    try:
        work.write(config_map("frozen", ns)).wait()
        eventually(is_in_force)
        work.write()
        assert "frozen until Monday" in work.wait("Pruned", "False")["message"]
        work.delete(wait=False)
        message = work.wait("Withdrawn", "False", "RemovalBlocked")["message"]
        assert f"ConfigMap {ns}/frozen" in message and "frozen until Monday" in message

        order = {"metadata": {"annotations": {"pennant.dev/withdraw": "Orphan"}}}
        fleet.hub.patch("Work", work.name, order, CLUSTER_NAMESPACE)
        eventually(lambda: work.get() is None)
        assert is_released(member.get("ConfigMap", "frozen", ns))
    finally:
        member.delete("ValidatingAdmissionPolicyBinding", ns)
        member.delete("ValidatingAdmissionPolicy", ns)


def test_a_deleted_inventory_deletes_nothing_and_comes_back(member, work, ns):
    work.write(config_map("flags", ns)).wait()
    before = uid(member.get("ConfigMap", "flags", ns))
    member.delete("AppliedWork", work.name)
    assert eventually(lambda: member.get("AppliedWork", work.name))["spec"]["count"] == 1
    assert uid(member.get("ConfigMap", "flags", ns)) == before


def test_letting_go_ends_even_where_the_marks_cannot_be_removed(member, work, ns):
    def refuse(obj):
        return "hands off" if obj["metadata"]["name"] == "frozen" else []

    work.write(config_map("frozen", ns), deleteOption={"propagationPolicy": "Orphan"}).wait()
    with webhook(member, ns, "", "configmaps", config_map("probe", ns), refuse):
        work.delete()
    assert member.get("ConfigMap", "frozen", ns)["metadata"]["labels"] == {"pennant.dev/managed": "true"}
