import base64

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.tests.placement.world import KEY, KEYS
from pennant_common.protocol import sealing
from pennant_hub.placement.parts import TooLarge, split
from pennant_hub.placement.revisions.snapshots.codec import pack, revision_hash, unpack
from pennant_hub.placement.revisions.snapshots.encryption import Keyring, Unreadable
from pennant_hub.placement.revisions.snapshots.history import History, snapshot_view

MARKER = b"marker-value"


def obj(kind, name, api_version="v1", **body):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"namespace": "app", "name": name}, **body}


def secret(value=MARKER, name="login"):
    return obj("Secret", name, data={"password": base64.b64encode(value).decode()})


def blob(name, kib):
    return obj("ConfigMap", name, data={"blob": "x" * kib * 1024})


def packed(objects, overrides=(), index=0, keys=KEYS):
    return pack(KEY, index, objects, overrides, keys, revision_hash(objects, overrides, keys))


def test_large_revision_is_a_master_and_numbered_parts():
    objects = [blob("a", 500), blob("b", 1000), blob("c", 300), blob("d", 300)]
    parts = packed(objects, index=4)
    assert [part["metadata"]["name"] for part in parts] == ["app-4-snapshot", "app-4-0", "app-4-1"]
    assert parts[0]["metadata"]["annotations"]["pennant.dev/number-of-parts"] == "3"
    assert unpack(parts, KEYS) == (objects, [])
    with pytest.raises(Unreadable, match="does not match its hash"):
        unpack(parts[:2], KEYS)


@given(st.lists(st.integers(0, 300)))
def test_split_keeps_order_and_only_a_lone_object_passes_the_limit(sizes):
    objects = [{"n": n, "data": "x" * size} for n, size in enumerate(sizes)]
    parts = split(objects, limit=200)
    assert [each for part in parts for each in part] == objects
    assert all(len(part) == 1 or len(orjson.dumps(part)) <= 202 for part in parts)


@pytest.mark.parametrize(
    ("objects", "said"),
    [
        (lambda: [blob("big", 1500)], "ConfigMap app/big is 1.46 MiB as JSON, over the limit of 1.4 MiB"),
        (lambda: [blob("a", 1024)] * 65, "limit of 64 MiB"),
        (lambda: [blob("a", 0)] * 10_001, "10001 objects are over the limit of 10000"),
    ],
)
def test_limits_are_refused_by_name(objects, said):
    with pytest.raises(TooLarge, match=said):
        pack(KEY, 0, objects(), [], KEYS, "hash")


def test_secret_data_is_hidden_wherever_it_sits():
    inner = obj("Secret", "inner", stringData={"password": MARKER.decode()})
    envelope = obj("ResourceEnvelope", "wrap", "pennant.dev/v1beta1", data={"s": inner})
    spec = {"resourceSelectors": [{"version": "v1", "kind": "Secret"}], "policy": {"value": MARKER.decode()}}
    override = obj("ResourceOverride", "swap", "pennant.dev/v1beta1", spec=spec)
    parts = packed([secret(), envelope], [override])
    assert MARKER not in orjson.dumps(parts)
    assert base64.b64encode(MARKER) not in orjson.dumps(parts)
    assert unpack(parts, KEYS) == ([secret(), envelope], [override])


def test_full_secret_fits_in_etcd_both_encrypted_and_sealed():
    full, key = secret(b"\xff" * 2**20), sealing.new_private_key()
    sealed = sealing.seal_secret(full, sealing.public_key_of(key))
    assert max(len(orjson.dumps(packed([full]))), len(orjson.dumps(sealed))) < 1.4 * 2**20
    assert sealing.unseal_secret(sealed, key)["data"] == full["data"]


def test_sealed_secret_opens_only_for_its_key_and_name():
    key = sealing.new_private_key()
    sealed = sealing.seal_secret(secret(), sealing.public_key_of(key))
    renamed = {**sealed, "metadata": {"namespace": "app", "name": "other"}}
    for manifest, private in ((sealed, sealing.new_private_key()), (renamed, key)):
        with pytest.raises(sealing.SealError, match="another key or for another object"):
            sealing.unseal_secret(manifest, private)


def test_only_hashes_over_secrets_depend_on_the_key():
    other = Keyring.of(Keyring.new_data())
    assert revision_hash([secret()], [], KEYS) != revision_hash([secret()], [], other)
    assert revision_hash([blob("a", 1)], [], KEYS) == revision_hash([blob("a", 1)], [], other)


def test_retired_key_still_opens_history_and_a_lost_one_is_named():
    old = Keyring.new_data()
    parts = packed([secret()], keys=Keyring.of(old))
    rotated = {**old, "encryption": b"n" * 32}
    assert unpack(parts, Keyring.of({**rotated, "encryption-1": old["encryption"]}))[0] == [secret()]
    with pytest.raises(Unreadable, match="which pennant-hub-key does not hold"):
        unpack(parts, Keyring.of(rotated))


def test_history_ignores_half_written_revisions_and_keeps_those_in_use():
    revisions = [packed([blob("a", 500), blob(f"b{index}", 500)], index=index) for index in range(5)]
    stored = [part for parts in revisions[:4] for part in parts] + revisions[4][1:]
    history = History(map(snapshot_view, stored))
    assert history.latest.index == 3
    assert {view.index for view in history.expired(2, {0})} == {1, 4}
