from dataclasses import replace

import pytest

from pennant_agent.work.inventory import Entry, Inventory, Run, dump_inventory, read_inventory
from pennant_agent.work.model.bodies import Keyring
from pennant_agent.work.model.keys import Account, WorkKey
from pennant_agent.work.model.orders import read_order, whole_revision
from pennant_agent.work.model.outcome import Refused
from pennant_agent.work.model.plan import make_plan
from pennant_agent.work.model.settings import Configuration
from pennant_agent.work.pruner import still_kept
from pennant_agent.work.withdraw import delete_option_of
from pennant_common.api.applying import DeleteOption
from pennant_common.kube.objects import Identity
from pennant_common.kube.resources import CONFIG_MAPS, NAMESPACES, SECRETS
from pennant_common.protocol.packed import pack_objects
from pennant_common.protocol.sealing import new_private_key, public_key_of, seal_secret

KEY = new_private_key()
SERVED = {("", "v1", resource.kind): resource for resource in (CONFIG_MAPS, NAMESPACES, SECRETS)}


def manifest(name="flags", kind="ConfigMap", namespace="shop", **body):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": namespace}, **body}


def order(*manifests, name="work", kind="Work", annotations=None, **spec):
    metadata = {"name": name, "uid": "u", "generation": 1, "annotations": annotations}
    return read_order(kind, {"metadata": metadata, "spec": {"workload": {"manifests": manifests}, **spec}})


def plan(*manifests, previous=None, key=KEY, kind="Work", **spec):
    head = order(*manifests, kind=kind, **spec)
    parts = whole_revision(head, lambda _: None)
    return make_plan(parts, Configuration(kind, head.spec), SERVED, Keyring(key), previous)


def refusal(head, *parts):
    with pytest.raises(Refused) as caught:
        whole_revision(head, {part.key: part for part in parts}.get)
    return caught.value.outcome


def test_a_hand_written_manifest_gets_its_scope_as_with_kubectl():
    items = plan(manifest(namespace=None), manifest("shop", "Namespace", "stray")).items
    assert [item.identity.key for item in items] == [("default", "flags"), ("", "shop")]


def test_an_unchanged_manifest_keeps_its_item_unless_the_settings_change():
    first = plan(manifest("same"), manifest("edited"))
    second = plan(manifest("same"), manifest("edited", data={"a": "b"}), previous=first)
    assert [new is old for new, old in zip(second.items, first.items, strict=True)] == [True, False]
    assert (
        plan(manifest("same"), previous=first, applyStrategy={"type": "ReportDiff"}).items[0]
        is not first.items[0]
    )


def test_what_the_server_owns_is_no_part_of_the_hash():
    exported = manifest(status={"phase": "Active"})
    exported["metadata"] |= {"uid": "u", "resourceVersion": "7", "labels": {"pennant.dev/managed": "true"}}
    assert plan(exported).items[0].hash == plan(manifest()).items[0].hash


def test_the_hash_of_a_secret_follows_its_data_and_needs_the_key():
    def hash_of(secret, key=KEY):
        return plan(secret, key=key).items[0].hash

    secret = manifest(kind="Secret", stringData={"a": "b"})
    assert hash_of(secret) == hash_of(manifest(kind="Secret", data={"a": "Yg=="}))
    assert hash_of(secret) == hash_of(seal_secret(secret, public_key_of(KEY)))
    assert hash_of(secret) != hash_of(secret | {"stringData": {"a": "c"}})
    assert hash_of(secret).split(".")[-1] != hash_of(secret, new_private_key()).split(".")[-1]


def test_rules_add_up_and_the_first_update_strategy_wins():
    def config(name, type):
        identifier = {"resource": "configmaps", "namespace": "*", "name": name}
        return {
            "resourceIdentifier": identifier,
            "updateStrategy": {"type": type},
            "feedbackRules": [{"type": "JSONPaths"}],
        }

    configs = [config("fl*", "CreateOnly"), config("*", "ReadOnly")]
    items = plan(
        manifest(), manifest("other"), manifest(kind="Secret"), kind="ManifestWork", manifestConfigs=configs
    ).items
    assert [(i.settings.mode, len(i.settings.feedback)) for i in items] == [
        ("CreateOnly", 2),
        ("ReadOnly", 1),
        ("Update", 0),
    ]


def test_unknown_fields_are_ignored_and_an_unknown_value_is_named():
    assert plan(manifest(), novelty=1, applyStrategy={"novelty": 1}).items[0].problem is None
    outcome = refusal(order(manifest(), applyStrategy={"type": "Teleport"}))
    assert (outcome.applied, outcome.reason) == (
        False,
        "InvalidWork",
    ) and "applyStrategy.type" in outcome.message


def test_a_delete_option_that_cannot_be_read_deletes_nothing():
    def withdrawn(how):
        head = order(annotations={"pennant.dev/withdraw": how}, deleteOption={"propagationPolicy": "Archive"})
        return delete_option_of(head, Inventory(head.key, head.uid, "epoch"))

    with pytest.raises(Refused, match=r"deleteOption\.propagationPolicy"):
        withdrawn("Delete")
    assert withdrawn("Orphan").propagation_policy == "Orphan"


def test_a_revision_needs_every_part_readable_and_with_its_hash():
    def part(hash, **spec):
        return order(manifest("b"), name="work.1", delivery={"hash": hash, "part": 1, "parts": 2}, **spec)

    head = order(manifest("a"), delivery={"hash": "new", "parts": 2})
    assert refusal(head).reason == refusal(head, part("old")).reason == "WaitingForParts"
    assert refusal(head, part("new", executor={})).reason == "InvalidWork"
    assert len(whole_revision(head, lambda _: part("new"))) == 2


def packed_order(name, objects, **delivery):
    workload = {} if objects is None else {"packed": pack_objects(objects)}
    return order(name=name, workload=workload, delivery={"requires": ["packed"], **delivery})


def test_a_packed_revision_needs_each_part_that_its_head_lists():
    head = packed_order("work", None, hash="new", parts=3, partHashes=["b", "a"])
    a, b, old = (packed_order(f"work.{n}", [manifest(n)], hash=n, part=1) for n in "abc")
    assert refusal(head, a, old).reason == "WaitingForParts"
    assert refusal(head, a, packed_order("work.b", [], hash="c", part=1)).reason == "WaitingForParts"
    assert refusal(head, a, packed_order("work.b", None, hash="b", part=1)).reason == "InvalidWork"
    parts = whole_revision(head, {part.key: part for part in (a, b, old)}.get)
    assert [each.identity.name for part in parts for each in part.manifests] == ["b", "a"]


def test_a_head_without_manifests_of_its_own_decides_what_is_deleted():
    head = replace(packed_order("work", None, parts=2, partHashes=["a"]), withdraw="Delete")
    earlier = Inventory(
        head.key, "other-uid", "epoch", delete_option=DeleteOption(propagation_policy="Orphan")
    )
    assert delete_option_of(head, earlier) is None
    assert delete_option_of(replace(order(), withdraw="Delete"), earlier) == earlier.delete_option


def test_too_many_objects_are_refused():
    assert refusal(order(*(manifest(f"m{n}") for n in range(10_001)))).reason == "TooLarge"


@pytest.mark.parametrize("count", [3, 10_000])
def test_an_inventory_survives_storing(count):
    entries = {Identity("", "ConfigMap", "shop", f"a-long-name-{n}"): Entry() for n in range(count)}
    job = Identity("batch", "Job", "shop", "once")
    entries[job] = Entry(Account("shop", "deployer"), True)
    inventory = Inventory(
        WorkKey("Work", "w"), "u", "e", 1, entries=entries, runs={job: Run("h", "Complete")}
    )
    kept = Identity("", "Namespace", "", "shop")
    inventory = replace(inventory, kept={kept: "occupied"}, kept_by={kept: Account("shop", "deployer")})
    assert still_kept(inventory) == {kept: Entry(Account("shop", "deployer"))}
    stored = dump_inventory(inventory)
    assert ("compressedObjects" in stored["spec"]) == (count > 3)
    assert read_inventory(stored) == inventory
    with pytest.raises(ValueError, match="upgrade the agent"):
        read_inventory({"spec": stored["spec"] | {"format": 2}})


def test_a_manifest_cannot_replace_the_executor_of_its_work():
    weak = {"subject": {"type": "ServiceAccount", "serviceAccount": {"namespace": "shop", "name": "weak"}}}
    strong = manifest(**{"x-pennant": {"executor": {"namespace": "shop", "name": "strong"}}})
    assert plan(strong).items[0].settings.executor == Account("shop", "strong")
    assert "cannot replace" in plan(strong, executor=weak).items[0].problem.message


def test_a_manifest_work_is_refused_for_a_field_that_the_agent_does_not_know():
    config = {"resourceIdentifier": {"resource": "configmaps", "name": "flags"}, "feedbackScrapeType": "Poll"}
    known = {"manifestConfigs": [config | {"blank": ""}], "deleteOption": {"ttlSecondsAfterFinished": 0}}
    assert plan(manifest(), kind="ManifestWork", **known).items[0].problem is None

    newer = order(
        manifest(), kind="ManifestWork", manifestConfigs=[config | {"updateStrategy": {"novelty": 0}}]
    )
    assert "cannot honour manifestConfigs.0.updateStrategy.novelty" in refusal(newer).message
    assert "deleteOption" in order(kind="ManifestWork", deleteOption={"spare": True}).content.unreadable
