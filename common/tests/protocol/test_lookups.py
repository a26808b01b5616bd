import base64
import random
import zlib

import pytest

from pennant_common.api.limits import SEALED_ANSWER_BYTES
from pennant_common.api.lookup import SealedAnswer
from pennant_common.kube.resources import Resource
from pennant_common.protocol.lookups import Answer, LogLine, Row, named_type, open_answer, seal_answer
from pennant_common.protocol.sealing import new_private_key, public_key_of, seal

KEY = new_private_key()
PUBLIC = public_key_of(KEY)


def noise(size):
    return base64.b64encode(random.Random(size).randbytes(size)).decode()


def test_an_answer_opens_only_for_its_asker_its_cluster_and_its_turn():
    answer = Answer(rows=[Row("shop", "web", ["web", "1/1"])])
    sealed = seal_answer(answer, PUBLIC, "eu-1", 1)

    assert open_answer(sealed, KEY, "eu-1") == answer
    assert open_answer(sealed, new_private_key(), "eu-1").reason == "Failed"
    assert open_answer(sealed, KEY, "eu-2").reason == "Failed"
    assert open_answer(sealed.model_copy(update={"sequence": 2}), KEY, "eu-1").reason == "Failed"


@pytest.mark.parametrize(
    "text", [b'{"message": "' + b"x" * 5_000_000 + b'"}', b'{"rows": [1]}', b"[]"], ids=len
)
def test_an_oversized_or_malformed_answer_is_a_failure_of_that_cluster(text):
    sealed = SealedAnswer(sequence=1, sealed=seal(zlib.compress(text), PUBLIC, "lookup/eu-1/1"))

    assert open_answer(sealed, KEY, "eu-1").reason == "Failed"


def test_a_log_that_does_not_fit_keeps_the_newest_lines_of_each_pod():
    lines = [
        LogLine(pod, "app", noise(2000 + 100 * number + len(pod)))
        for pod in ("a", "bb")
        for number in range(50)
    ]

    sealed = seal_answer(Answer(lines=lines), PUBLIC, "eu-1", 1)

    opened = open_answer(sealed, KEY, "eu-1")
    assert len(sealed.sealed) <= SEALED_ANSWER_BYTES and opened.cut
    assert lines[49] in opened.lines and lines[99] in opened.lines and lines[0] not in opened.lines


def test_one_object_that_does_not_fit_is_left_out():
    opened = open_answer(seal_answer(Answer(objects=[{"data": noise(500_000)}]), PUBLIC, "a", 1), KEY, "a")

    assert opened.objects == [] and opened.cut


SERVED = [
    Resource("", "v1", "pods", "Pod", True, short_names=("po",)),
    Resource("apps", "v1", "deployments", "Deployment", True, short_names=("deploy",)),
    Resource("metrics.k8s.io", "v1beta1", "pods", "PodMetrics", True),
]


@pytest.mark.parametrize(
    ("word", "index"),
    [
        ("po", 0),
        ("pods", 0),
        ("Deployment", 1),
        ("deploy.apps", 1),
        ("deployments.v1.apps", 1),
        ("pods.metrics.k8s.io", 2),
    ],
)
def test_a_type_is_named_as_in_kubectl(word, index):
    assert named_type(SERVED, word) is SERVED[index]
    assert named_type(SERVED, word, group="other") is None
