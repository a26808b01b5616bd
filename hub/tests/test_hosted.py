import base64
from dataclasses import replace

import pytest

from pennant_common.api.cluster import MemberClusterSpec
from pennant_common.kube.objects import Key
from pennant_common.protocol import joining
from pennant_common.protocol.hosting import AgentReport
from pennant_hub.clusters.view import ClusterView, Stored
from pennant_hub.hosted.condition import judge
from pennant_hub.hosted.detacher import next_to_go
from pennant_hub.hosted.kubeconfigs import Kubeconfig, copy_of, file_of, offer_of
from pennant_hub.hosted.settings import Settings
from pennant_hub.hosted.state import HostedState
from pennant_hub.hosted.works import AGENT, CREDENTIAL, KUBECONFIG, HostedWork, work_of

SERVER = {"server": "https://edge.example"}
TOKEN = {"token": "marker"}


def secret(annotations=None, **data):
    metadata = {"name": "s", "namespace": "n", "uid": "u", "resourceVersion": "7", "annotations": annotations}
    return {"metadata": metadata, "data": {k: base64.b64encode(v.encode()).decode() for k, v in data.items()}}


def config(cluster=SERVER, user=TOKEN):
    return file_of(Kubeconfig(cluster, user)).decode()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (config(user={**TOKEN, "exec": {"command": "sh"}}), "uses exec"),
        (config(user={"auth-provider": {"config": {"id-token": "marker"}}}), "auth-provider"),
        (config(user={"tokenFile": "/token"}), "uses tokenFile"),
        (config(user={**TOKEN, "client-key": "/key"}), "uses client-key"),
        (config(user={**TOKEN, "client-certificate": "/crt"}), "uses client-certificate"),
        (config({**SERVER, "certificate-authority": "/ca"}), "uses certificate-authority"),
        (config({"server": "http://edge.example"}), "not an https address"),
        (config({"server": 7}), "malformed"),
        (config(user={}), "no credential"),
        (config(user={"client-certificate-data": ["marker"]}), "malformed"),
        (
            config(user={**TOKEN, "as-groups": "X"}).replace('"X"', f" [&g {'g' * 9000}{', *g' * 40}]"),
            "expands",
        ),
        ("token: [marker", "not valid YAML"),
        ("- marker", "not a kubeconfig"),
        ("#" * 300_000, "256 KiB"),
        ("", "neither the key kubeconfig"),
    ],
    ids=lambda value: value[:24],
)
def test_kubeconfig_is_refused_without_being_quoted(text, words):
    offer = offer_of(secret(kubeconfig=text))
    assert offer.kubeconfig is None
    assert words in offer.refusal and "marker" not in offer.refusal


def test_only_known_fields_of_the_current_context_reach_the_host():
    mine = Kubeconfig(
        {**SERVER, "tls-server-name": "api", "extensions": [1]}, {**TOKEN, "Exec": {"command": "sh"}}
    )
    other = Kubeconfig(SERVER, {"exec": {"command": "sh"}}, "other")
    passed = offer_of(secret(kubeconfig=file_of(mine, other).decode())).kubeconfig
    assert passed == Kubeconfig({**SERVER, "tls-server-name": "api"}, TOKEN)


def test_hubs_copy_reads_back_with_its_revision():
    offered = offer_of(secret(server="https://edge.example\n", token="marker\n")).kubeconfig
    kept = copy_of(secret(kubeconfig=file_of(offered).decode())).kubeconfig
    assert (kept, kept.revision) == (Kubeconfig(SERVER, TOKEN), offered.revision)


def work(host, part, **report):
    key = Key(f"pennant-cluster-{host}", f"edge-{part}")
    return HostedWork(key, "edge", "u", 1, "1", {}, (), False, True, "", "", "", AgentReport(**report))


def imported(ready_reason="ClusterReady", spec=None, **report):
    tenure = {"host": "h", "number": 5, "previousKey": joining.fingerprint("old")}
    spec = MemberClusterSpec.parse({"hosted": {"hostingCluster": "h"}, "hostTenure": tenure, **(spec or {})})
    stored = Stored(spec, conditions=({"type": "Ready", "reason": ready_reason},))
    said = {"tenure": "l/5", "tried": "r", "cluster_id": "id", "key": joining.fingerprint("new"), **report}
    return HostedState(
        cluster=ClusterView("edge", cluster_id="id", public_key="new", stored=stored),
        host=ClusterView("h", joined=True, ready=True, public_key="key"),
        settings=Settings("", "", "", "", 60, (), "[]"),
        hub_url="https://hub.example",
        lineage="l",
        proven=Kubeconfig(SERVER, TOKEN, "r"),
        works=(work("h", AGENT, **said), work("h", KUBECONFIG)),
        has_spoken=True,
    )


def test_only_the_present_agent_on_the_pinned_cluster_counts_as_imported():
    now = imported()
    assert judge(now).reason == "Imported"
    for other in (
        imported(tenure="l/4"),
        imported(tried="earlier"),
        imported(cluster_id="another"),
        imported(spec={"joinRequest": {"id": "open"}}),
        replace(now, has_spoken=False),
        replace(now, cluster=replace(now.cluster, public_key="old")),
    ):
        assert (judge(other).reason, other.is_proven) == ("Importing", False)


def test_update_on_its_way_does_not_undo_an_import_but_a_failed_one_does():
    now = imported()
    for applied, reason in ((None, "Imported"), (False, "ImportFailed")):
        works = tuple(replace(each, applied=applied) for each in now.works)
        assert judge(replace(now, works=works)).reason == reason


def test_pod_restarts_for_a_later_kubeconfig_once_the_host_has_it_and_not_for_the_first():
    def runs(*works):
        return replace(imported(), works=works).credential_to_run

    def naming(part, revision, applied=True):
        return replace(work("h", part), annotations={CREDENTIAL: revision}, applied=applied)

    assert runs() == runs(naming(AGENT, "r"), naming(KUBECONFIG, "r")) == "r"
    assert runs(naming(AGENT, "old"), naming(KUBECONFIG, "r", applied=None)) == "old"
    assert runs(naming(AGENT, "old"), naming(KUBECONFIG, "r")) == "r"


def test_revoked_credential_has_no_fallback():
    said = judge(imported(refusal="rejected"))
    assert (said.reason, "previous one" in said.message) == ("ImportFailed", False)


def test_unknown_hub_address_names_the_chart_value():
    said = judge(replace(imported(), hub_url=""))
    assert (said.reason, said.stalls, "hosted.hubURL" in said.message) == ("ImportFailed", True, True)


def test_agent_joins_afresh_only_when_its_identity_is_lost_or_expired():
    assert imported("Unreachable", key="").needs_join
    assert imported("CredentialExpired").needs_join
    assert not imported("Unreachable").needs_join
    assert not imported(key="").needs_join  # the report lags behind the heartbeat


def test_tenure_rises_although_the_clock_does_not():
    assert imported().next_tenure(now=1) == 6
    overtaken = imported(superseded="900")
    assert (overtaken.needs_tenure, overtaken.next_tenure(now=1)) == (True, 901)


def test_agent_goes_before_its_kubeconfig_on_each_host():
    works = [work("a", AGENT), work("a", KUBECONFIG), work("b", KUBECONFIG)]
    assert {(w.host, w.part) for w in next_to_go(works)} == {("a", AGENT), ("b", KUBECONFIG)}


def test_hosts_report_stays_short_plain_text():
    values = [{"name": "refusal", "fieldValue": {"string": "\x1b[2J" + "x" * 9000}}]
    status = {"resourceStatus": {"manifests": [{"statusFeedback": {"values": values}}]}}
    metadata = {"name": "edge-hosted-agent", "labels": {"pennant.dev/hosted-cluster": "edge"}}
    refusal = work_of({"metadata": metadata, "status": status}).report.refusal
    assert refusal.isprintable() and 0 < len(refusal) <= 500
