"""Which form of Work a member gets, and which Works an edit writes."""

import base64
from dataclasses import replace

from e2e.support.packed import as_text, manifests_in
from hub.tests.placement.world import World, cluster
from pennant_common.protocol import sealing
from pennant_hub.clusters.report import report_of
from pennant_hub.placement.works.builder import in_stored_form
from pennant_hub.placement.works.orders import Deliver, Discard, spent
from pennant_hub.placement.works.view import WorkSet, by_cluster, work_view

PASSWORD = base64.b64encode(b"marker-value").decode()
SECRET = {
    "apiVersion": "v1",
    "kind": "Secret",
    "metadata": {"namespace": "app", "name": "login"},
    "data": {"password": PASSWORD},
}


def new_key():
    return sealing.public_key_of(sealing.new_private_key())


def large(edited=None):
    def config_map(n):
        metadata, data = {"namespace": "app", "name": f"m{n:03}"}, {"key": "xy"[n == edited] * 8000}
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}

    return [*map(config_map, range(200)), SECRET]


def world_of(*more, reads_packed=True):
    world = World([replace(cluster("a"), reads_packed=reads_packed, public_key=new_key())])
    world.publish("v1", more=more)
    return world


def written(world):
    """The Works that the next pass writes, head first."""
    stored = world.rehearsal.works.get("a", WorkSet()).intact
    world.reconcile()
    orders = (order for order in world.decision.orders if isinstance(order, Deliver))
    return [in_stored_form(work) for order in orders for work in order.works(stored)]


def names_in(works):
    return [manifest["metadata"]["name"] for work in works for manifest in manifests_in(work)]


def test_both_forms_carry_the_same_manifests_and_no_secret_data():
    packed, plain = (written(world_of(*large(), reads_packed=reads)) for reads in (True, False))
    assert names_in(packed) == names_in(plain) == ["web", *(obj["metadata"]["name"] for obj in large())]
    assert all("packed" in work["spec"]["delivery"]["requires"] for work in packed)
    assert "packed" not in as_text(plain) and len(plain) > 1
    assert "sealed" in as_text(packed) and PASSWORD not in as_text([*packed, *plain])


def test_building_works_compresses_nothing_so_that_no_long_step_blocks_the_hub():
    world = world_of(*large())
    world.reconcile()
    [order] = world.decision.orders
    _, *parts = order.works()
    assert {tuple(part["spec"]["workload"]) for part in parts} == {("manifests",)}
    assert {tuple(in_stored_form(part)["spec"]["workload"]) for part in parts} == {("packed",)}


def test_works_with_one_name_and_hash_hold_the_same_manifests_in_a_mixed_fleet():
    """Previews read the manifests of such Works only once."""
    heavy = [obj | {"data": {"key": "x" * 810 * 1024}} for obj in large()[:2]]
    packed, plain = (written(world_of(*heavy, reads_packed=reads))[0] for reads in (True, False))
    assert (names_in([packed]), names_in([plain])) == ([], ["web"])
    assert packed["spec"]["delivery"]["hash"] != plain["spec"]["delivery"]["hash"]


def test_an_edit_writes_an_empty_head_and_one_part_though_sealing_is_random():
    world = world_of(*large())
    world.settle()
    world.publish("v1", more=large(edited=77))
    head, part = written(world)
    assert names_in([head]) == [] and "m077" in names_in([part])
    assert len(head["spec"]["delivery"]["partHashes"]) > 12


def test_a_fresh_join_rewrites_only_the_part_with_secrets():
    world = world_of(*large())
    world.settle()
    world.change("a", public_key=new_key())
    _, part = written(world)
    assert "login" in names_in([part])


def test_a_lost_or_edited_part_is_written_again_and_only_unlisted_parts_are_deleted():
    world = world_of(*large())
    world.settle()
    before = world.rehearsal.works["a"]
    lost, edited, *_ = before.parts
    parts = {name: part for name, part in before.parts.items() if name != lost}
    parts[edited] = replace(parts[edited], generation=9)
    world.rehearsal.works["a"] = WorkSet(before.head, parts)
    assert [work["metadata"]["name"] for work in written(world)[1:]] == [lost, edited]

    world.publish("v1", more=large(edited=77))
    head, new = map(work_view, written(world))
    stored = [*before.parts.values(), new]
    assert spent("a", by_cluster([before.head, *stored])["a"]) == Discard("a", [new])  # a crash in between
    [old] = spent("a", by_cluster([head, *stored])["a"]).works
    assert old.hash in set(before.head.part_hashes) - set(head.part_hashes)


def test_an_agent_that_learns_to_unpack_is_written_nothing_until_the_next_edit():
    world = world_of(reads_packed=False)
    world.settle()
    world.change("a", reads_packed=True)
    assert written(world) == []
    world.publish("v2")
    assert "packed" in written(world)[0]["spec"]["workload"]


def test_a_downgraded_agent_gets_the_same_revision_unpacked_and_its_refusal_is_no_failure():
    world = world_of()
    [work] = written(world)
    world.settle()
    world.publish("v2")
    world.edit(strategy={"paused": True, "autoRollback": True})

    def refuse(work):
        refusal = {"type": "Applied", "status": "False", "reason": "AgentTooOld", "observedGeneration": 1}
        work["metadata"]["generation"] = work["spec"]["delivery"]["serial"] = 1
        world.rehearsal.works["a"] = WorkSet(work_view(work | {"status": {"conditions": [refusal]}}))

    refuse(work)
    [plain] = written(world)
    assert plain["spec"]["workload"] == {"manifests": manifests_in(work)}
    assert "requires" not in plain["spec"]["delivery"] and not world.decision.plan.blamed
    refuse(plain)  # for another reason, such as hooks
    assert written(world) == [] and world.copies["a"].report.applied.reason == "AgentTooOld"


def test_abilities_that_an_older_agent_has_left_in_its_report_do_not_count():
    said = {"abilities": ["packed"], "abilitiesVersion": "0.2.0"}
    assert b"packed" in report_of(said | {"agentVersion": "0.2.0"}).facts
    assert b"packed" not in report_of(said | {"agentVersion": "0.1.0"}).facts
