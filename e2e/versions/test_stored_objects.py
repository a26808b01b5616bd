"""Today's code opens what every release stored. If one of these fails, change the code and not the file."""

import json

import pytest

from e2e.support.packed import as_text
from e2e.versions.stored import FIXTURES, NAME, PASSWORD
from pennant_agent.membership.secrets import Identity
from pennant_agent.work.inventory import read_inventory
from pennant_agent.work.model import bodies, marks
from pennant_agent.work.model.orders import read_order, whole_revision
from pennant_agent.work.model.packing import unpack as unpack_manifest
from pennant_cli.sandbox.folder import Sandbox
from pennant_common import __version__
from pennant_common.kube.objects import Key
from pennant_common.protocol import joining, sealing
from pennant_hub.clusters.membership_work import exchange_of
from pennant_hub.clusters.view import view_of
from pennant_hub.placement.revisions.snapshots.codec import unpack
from pennant_hub.placement.revisions.snapshots.encryption import KEY_SECRET, Keyring
from pennant_hub.placement.revisions.snapshots.history import History, snapshot_view
from pennant_hub.placement.view import placement_view
from pennant_hub.placement.works.builder import Addressee
from pennant_hub.placement.works.view import work_view


class Release:
    def __init__(self, path):
        self.stored = json.loads(path.read_text())
        self.identity = Identity.of(self.one("member", "Secret", joining.IDENTITY_SECRET))
        self.cluster = view_of(self.one("hub", "MemberCluster"))
        # Were the name derived otherwise, an upgraded hub would orphan everything.
        self.work = self.one("hub", "Work", Addressee(Key("", NAME), self.cluster).head_name)

    def all(self, side, kind):
        return [obj for obj in self.stored[side] if obj["kind"] == kind]

    def one(self, side, kind, name=None):
        (found,) = [obj for obj in self.all(side, kind) if name in (None, obj["metadata"]["name"])]
        return found


@pytest.fixture(params=FIXTURES, ids=lambda path: path.stem)
def release(request):
    return Release(request.param)


def test_this_version_has_its_objects_stored():
    assert __version__ in [path.stem for path in FIXTURES], "run `pytest e2e/versions/capture.py`"


def test_hub_opens_stored_snapshots_with_the_stored_key(release):
    snapshots = release.all("hub", "ClusterResourceSnapshot")
    latest = History(map(snapshot_view, snapshots)).latest
    keys = Keyring.of(sealing.secret_data(release.one("hub", "Secret", KEY_SECRET)))
    objects, overrides = unpack([release.one("hub", "ClusterResourceSnapshot", latest.key.name)], keys)
    (secret,) = filter(sealing.is_secret, objects)
    assert sealing.secret_data(secret) == {"value": PASSWORD.encode()}
    assert secret["data"]["value"] not in as_text(snapshots)
    assert [override["kind"] for override in overrides] == ["ResourceOverride"]


def test_hub_resumes_from_stored_placements_clusters_and_works(release):
    placement, work = placement_view(release.one("hub", "ClusterResourcePlacement")), work_view(release.work)
    assert placement.invalid is None and placement.has_finalizer
    assert (work.placement, work.revision) == (placement.key, placement.rollout.stable_revision)
    assert work.untouched and work.report.healthy and work.stamp.content
    assert release.cluster.joined and release.cluster.ready


def test_agent_uses_its_stored_credentials(release):
    identity, order = release.identity, exchange_of(release.one("hub", "Work", "membership")).order
    assert sealing.public_key_of(identity.private_key) == release.cluster.public_key
    assert order.credential.key == joining.fingerprint(release.cluster.public_key)
    purpose = joining.token_purpose(identity.cluster_name)
    assert sealing.unseal(order.credential.sealed, identity.private_key, purpose).decode() == identity.token
    assert joining.read_token(identity.token).account == joining.agent_account(release.cluster.public_key)


def test_agent_opens_stored_works_and_knows_their_objects_for_its_own(release):
    order, inventory = read_order("Work", release.work), read_inventory(release.one("member", "AppliedWork"))
    (content,) = whole_revision(order, lambda key: None)
    assert (inventory.work, inventory.uid) == (order.key, order.uid)
    assert inventory.entries.keys() == {manifest.identity for manifest in content.manifests}
    keys = bodies.Keyring(release.identity.private_key)
    for kind in ("ConfigMap", "Secret", "Deployment"):
        (manifest,) = [each for each in content.manifests if each.identity.kind == kind]
        body = keys.body_of(unpack_manifest(manifest.packed), manifest.identity)
        live = release.one("member", kind, manifest.identity.name)
        assert body.get("data") == live.get("data")
        # With another hash, an upgraded agent would write every object again.
        assert (marks.stamp_of(live).work, marks.stamp_of(live).hash) == (order.key.name, keys.hash_of(body))


def test_command_line_reads_a_stored_sandbox_folder(release, tmp_path):
    for name, text in release.stored["sandbox"].items():
        (tmp_path / name).write_text(text)
    sandbox = Sandbox(tmp_path)
    assert sandbox.complete and [member.name for member in sandbox.members] == ["member-1"]
