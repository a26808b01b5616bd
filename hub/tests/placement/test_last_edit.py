"""Which revisions count as a user's edit, and so end a rollback."""

import pytest

from e2e.support.objects import config_map, manifest
from hub.tests.placement.world import KEY, KEYS, override, web
from pennant_common.kube.objects import Identity
from pennant_hub.placement.revisions.edits import is_edit
from pennant_hub.placement.revisions.snapshots.codec import pack
from pennant_hub.placement.revisions.snapshots.history import snapshot_view

BAD, RECORD = web("bad"), config_map("sh.helm.release.v1.a.v1", "app")
ACCOUNT = manifest("v1", "ServiceAccount", "default", "app")


@pytest.mark.parametrize(
    ("before", "after", "on_upgrade", "later"),
    [
        ([BAD, RECORD], [BAD], False, False),
        ([BAD], [BAD, ACCOUNT], False, True),
        ([BAD, RECORD, override()], [BAD], False, True),
        ([BAD, RECORD], [web("good")], True, True),
        ([BAD, RECORD], [BAD, config_map("flags", "app")], True, True),
        ([BAD, RECORD, ACCOUNT], [BAD], True, True),
        ([BAD, override()], [BAD], True, True),
        ([BAD], [BAD], True, True),
    ],
)
def test_what_is_an_edit(before, after, on_upgrade, later):
    found = [is_edit(before, after, Identity.of(RECORD).__eq__, is_upgrade=each) for each in (True, False)]
    assert found == [on_upgrade, later]


def test_a_snapshot_keeps_its_last_edit():
    stored = (snapshot_view(pack(KEY, 3, [], [], KEYS, "", last_edit=each)[0]) for each in (None, 0))
    assert [view.last_edit for view in stored] == [3, 0]
