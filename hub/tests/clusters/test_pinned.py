import pytest

from pennant_common.kube.objects import Key
from pennant_hub.clusters.view import view_of
from pennant_hub.virtual.ownership import owners


def pinned(key, number):
    return {"identity": {"clusterID": "id", "publicKey": key}, "hostTenure": {"host": "h", "number": number}}


@pytest.mark.parametrize(
    ("spec", "status", "key", "number", "is_recorded", "is_intact"),
    [
        (pinned("a", 5), pinned("a", 5), "a", 5, True, True),
        (pinned("a", 5), {}, "a", 5, False, True),  # stored by an earlier release, or created from an export
        ({}, pinned("a", 5), "a", 5, True, False),
        (pinned("revoked", 4), pinned("a", 5), "a", 5, True, False),
        (pinned("a", 6), pinned("a", 5), "a", 6, False, True),
    ],
)
def test_the_status_outranks_the_spec_but_for_a_later_tenure(
    spec, status, key, number, is_recorded, is_intact
):
    view = view_of({"metadata": {"name": "a"}, "spec": spec, "status": {"pinned": status}})
    assert (view.public_key, view.stored.spec.host_tenure.number) == (key, number)
    assert (view.stored.is_recorded, view.stored.is_intact, view.stored.facts) == (
        is_recorded,
        is_intact,
        b"{}",
    )


def test_a_replaced_member_still_belongs_to_its_virtual_cluster():
    member = {"metadata": {"name": "a"}, "status": {"pinned": {"virtualCluster": "team/a"}}}
    assert owners(member) == [Key("team", "a")] and not view_of(member).stored.is_intact
