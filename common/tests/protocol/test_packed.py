import base64
import gzip
import json
import random

import pytest

from pennant_common.protocol.packed import UnpackError, manifests_in, pack_objects, unpack_objects

PACKED = {"requires": ["packed"]}


def gzipped(text):
    return base64.b64encode(gzip.compress(text)).decode()


def test_packed_objects_read_as_an_api_server_would_give_them():
    packed = pack_objects([{"b": [2.0, 2.5, "2.0,"], "a": {"replicas": 3.0}}])
    assert gzip.decompress(base64.b64decode(packed)) == b'[{"a":{"replicas":3},"b":[2,2.5,"2.0,"]}]'
    assert unpack_objects(pack_objects([])) == []


@pytest.mark.parametrize(
    ("packed", "said"),
    [
        (gzipped(json.dumps([{"a": "x" * 2**21}]).encode()), "expands to over 2.0 MiB"),
        (gzipped(json.dumps([{}] * 10_001).encode()), "over 10000 objects"),
        (gzipped(b"[{}]")[:-8], "not one whole gzip stream"),
        (base64.b64encode(gzip.compress(b"[{}]") * 2).decode(), "not one whole gzip stream"),
        (gzipped(b"[1]"), "not a list of objects"),
        (gzipped(b"[" * 100_000), "not JSON"),
        ("plain words", "not JSON"),
        (7, "not JSON"),
    ],
    ids=range(8),
)
def test_unpacking_is_bounded_and_names_what_is_wrong(packed, said):
    with pytest.raises(UnpackError, match=said):
        unpack_objects(packed)


def test_an_object_that_packing_would_make_too_large_for_etcd_is_not_packed():
    letters = [chr(code) for code in range(35, 127) if code != ord("\\")]
    assert pack_objects([{"text": "".join(random.Random(0).choices(letters, k=1_460_000))}]) is None


def test_a_work_that_has_lost_its_packed_field_does_not_read_as_empty():
    with pytest.raises(UnpackError, match="upgrade the hub's CRDs"):
        manifests_in({"workload": {"manifests": []}, "delivery": PACKED})
    assert manifests_in({"workload": {"packed": gzipped(b"[]")}, "delivery": PACKED}) == []
    assert manifests_in({"delivery": PACKED | {"partHashes": ["a"]}}) == []


def test_a_hand_written_work_cannot_be_packed():
    """An older agent would see no manifests in it, and nothing that makes it refuse."""
    with pytest.raises(UnpackError, match="for the hub to write"):
        manifests_in({"workload": {"packed": gzipped(b"[{}]")}})
