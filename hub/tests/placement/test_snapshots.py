import base64

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from e2e.support.packed import as_text, objects_in
from hub.tests.placement.world import KEY, KEYS
from pennant_common.protocol import sealing
from pennant_hub.placement.parts import TooLarge, split
from pennant_hub.placement.revisions.snapshots import codec
from pennant_hub.placement.revisions.snapshots.codec import pack, revision_hash, snapshot_names, unpack
from pennant_hub.placement.revisions.snapshots.encryption import Keyring, Unreadable
from pennant_hub.placement.revisions.snapshots.history import History, snapshot_view

MARKER = b"marker-value"


def obj(kind, name, api_version="v1", **body):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"namespace": "app", "name": name}, **body}


def secret(value=MARKER, name="login"):
    return obj("Secret", name, data={"password": base64.b64encode(value).decode()})


def blob(name, kib):
    return obj("ConfigMap", name, data={"blob": "x" * kib * 1024})


def packed(objects, overrides=(), index=0, keys=KEYS, stored=()):
    hash_ = revision_hash(objects, overrides, keys)
    master, parts = pack(KEY, index, objects, overrides, keys, hash_, stored=stored)
    return [master, *parts]


def history_of(snapshots):
    return History(map(snapshot_view, snapshots))


def test_large_revision_is_an_empty_master_and_parts():
    objects = [blob("a", 500), blob("b", 1000), blob("c", 300)]
    parts = packed(objects, index=4)
    assert [objects_in(part) for part in parts] == [[], *([each] for each in objects)]
    assert snapshot_names(history_of(parts).latest) == [part["metadata"]["name"] for part in parts]
    assert unpack(parts, KEYS) == (objects, [])
    with pytest.raises(Unreadable, match="does not match its hash"):
        unpack(parts[:2], KEYS)


def test_parts_are_compressed_one_at_a_time(monkeypatch):
    sizes = []
    monkeypatch.setattr(codec, "pack_objects", lambda objects: sizes.append(len(objects)))
    _, parts = pack(KEY, 0, [blob(name, 200) for name in "abc"], [], KEYS, "hash")
    next(parts)
    assert sizes == [0, 1]  # the empty master, and the one part that was taken


def test_numbered_parts_of_format_1_still_open():
    objects = [blob("a", 1), secret()]
    marks = {"pennant.dev/placement": "app", "pennant.dev/resource-hash": revision_hash(objects, [], KEYS)}
    own = {"snapshot": {"pennant.dev/number-of-parts": "2"}, "0": {"pennant.dev/sub-index": "0"}}
    labels = {"pennant.dev/resource-index": "4"}
    parts = [
        {
            "metadata": {"name": f"app-4-{end}", "labels": labels, "annotations": marks | own[end]},
            "spec": {"format": 1, "selectedResources": [KEYS.protect(each)], "overrides": []},
        }
        for end, each in zip(own, objects, strict=True)
    ]
    assert snapshot_names(history_of(parts).latest) == ["app-4-snapshot", "app-4-0"]
    assert unpack(parts, KEYS) == (objects, [])
    assert history_of(parts[:1]).latest is None


def sized(sizes):
    return [obj("ConfigMap", f"m{n:03}", data="x" * size) for n, size in sorted(sizes.items())]


def parts_of(objects):
    return [objects[where] for where in split(objects, limit=1000)]


SIZES = st.dictionaries(st.integers(0, 200), st.integers(0, 1200))


@settings(derandomize=True)
@given(SIZES)
def test_split_keeps_order_and_only_a_lone_object_passes_the_limit(sizes):
    parts = parts_of(sized(sizes))
    assert [each for part in parts for each in part] == sized(sizes)
    assert all(len(part) == 1 or len(orjson.dumps(part)) <= 1001 for part in parts)


@settings(derandomize=True)
@given(st.integers(0, 400), st.integers(0, 300))
def test_an_edited_new_or_removed_object_changes_only_the_parts_around_it(number, size):
    sizes = {n: n * 37 % 200 for n in range(0, 400, 2)}
    before, after = parts_of(sized(sizes)), parts_of(sized(sizes | {number: size}))
    for one, other in ((before, after), (after, before)):
        changed = [each for part in one if part not in other for each in part]
        assert len(orjson.dumps(changed)) <= 3 * 1000 < len(orjson.dumps(one)) / 10


def test_parts_are_shared_except_for_secrets_under_a_retired_key():
    data, objects = Keyring.new_data(), [blob("a", 200), blob("b", 200), secret()]
    stored = history_of(packed(objects, keys=Keyring.of(data))).shared
    assert len(packed(objects, index=1, keys=Keyring.of(data), stored=stored)) == 1
    rotated = Keyring.of({**data, "encryption": b"n" * 32})
    _, part = packed(objects, index=1, keys=rotated, stored=stored)
    assert [each["kind"] for each in objects_in(part)] == ["Secret"]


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
    assert MARKER not in as_text(parts).encode()
    assert base64.b64encode(MARKER) not in as_text(parts).encode()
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
    history = history_of([part for parts in revisions[:4] for part in parts] + revisions[4][1:])
    assert history.latest.index == 3
    assert {view.index for view in history.expired(2, {0})} == {1}
    assert [part.key.name for part in history.unused_parts()] == [revisions[4][2]["metadata"]["name"]]


def test_a_revision_that_lacks_a_part_does_not_count_and_keeps_its_other_parts():
    history = history_of(packed([blob("a", 200), blob("b", 200)])[:2])
    assert (history.latest, history.unused_parts(), history.expired(1, {0})) == (None, [], [])
