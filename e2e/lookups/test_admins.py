"""Looking into members with only an admin's kubeconfig of the hub."""

import asyncio
import base64
import json
import secrets
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from e2e.cli.support import MEMBERS, rows
from e2e.lookups.support import ask, asking, questions, read_until
from e2e.support.objects import config_map, manifest, namespace
from e2e.support.waiting import eventually
from pennant_common.api.lookup import Question

ESCAPES = "\x1b[2J\x9b\u202e"


@pytest.fixture
def pennant(fleet, shop):
    """The fleet is shared, so it may have further clusters that would not answer."""
    members = f"--cluster-selector=pennant.dev/name in ({','.join(MEMBERS)})"

    def run(command, *arguments, **options):
        return fleet.pennant(
            command, members, *arguments, "-n", shop, kubeconfig=fleet.hub.kubeconfig, **options
        )

    return run


@contextmanager
def following(fleet, *arguments):
    command = [Path(sys.executable).with_name("pennant"), f"--kubeconfig={fleet.hub.kubeconfig}", *arguments]
    with subprocess.Popen([*command, "--follow"], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_get_has_kubectls_columns_behind_the_cluster(fleet, shop, pennant):
    header, *listed = rows(pennant("get", "-l", "app=web", "po").stdout)

    assert header == ["CLUSTER", *rows(fleet.member("member-1").kubectl("get", "po", "-n", shop).stdout)[0]]
    assert sorted(row[:2] for row in listed) == [
        [member.name, pod["metadata"]["name"]]
        for member in fleet.members
        for pod in member.list("Pod", shop, "app=web")
    ]
    nodes = rows(pennant("get", "nodes", "--cluster-selector=pennant.dev/name=member-2", "-owide").stdout)
    assert "INTERNAL-IP" in nodes[0] and {row[0] for row in nodes[1:]} == {"member-2"}
    found = json.loads(pennant("get", "deploy/web", "-o", "json").stdout)["items"]
    assert [each["metadata"]["annotations"]["pennant.dev/cluster"] for each in found] == [
        "member-1",
        "member-2",
    ]
    assert questions(fleet) == []


def test_describe_events_logs_and_images_tell_of_a_crashing_pod(fleet, shop, pennant):
    [pod] = (each["metadata"]["name"] for each in fleet.member("member-1").list("Pod", shop, "app=broken"))

    described = pennant("describe", "deployment", "broken").stdout
    assert all(word in described for word in ("member-1", pod, "CrashLoopBackOff", "ScalingReplicaSet"))
    assert "member-2" not in described
    events = rows(pennant("events", "--for", f"po/{pod}").stdout)[1:]
    assert events and all(f"Pod/{pod}" in row for row in events)
    assert pennant("logs", "deploy/broken", "--previous", "--tail=1").stdout.splitlines() == [
        f"[member-1/{pod}] fatal: simulated failure, exiting with code 1"
    ]
    assert rows(fleet.pennant("images", shop).stdout)[1:] == [
        [cluster, shop, "deployment/web", "app", "example.invalid/app:1", "-", "2/2"]
        for cluster in ("member-1", "member-2")
    ]


def test_no_answer_holds_a_secrets_value_and_the_hub_sees_only_sealed_ones(fleet, shop):
    member, hub = fleet.member("member-1"), fleet.hub.kubeconfig
    applied = manifest("v1", "Secret", "applied", shop, stringData={"key": "hunter2"})
    member.kubectl("apply", "-f", "-", input=json.dumps(applied))
    release = {"type": "helm.sh/release.v1", "stringData": {"release": "hunter2"}}
    member.apply(
        manifest("v1", "Secret", "sh.helm.release.v1.web.v1", shop, **release),
        config_map("envelope", shop, {"secret.json": json.dumps(applied), "plain": "in-the-open"}),
    )
    seen = fleet.hub.watch("Work", labels="pennant.dev/lookup", seconds=60)

    answers = [
        ask(hub, "member-1", view, resource=resource, namespace=shop, name=name)
        for view in ("Table", "Objects")
        for resource, name in (("secrets", ""), ("Secret", "applied"), ("cm", ""))
    ]

    said = str([answer.dump() for answer in answers])
    assert all(answer.rows or answer.objects for answer in answers) and "in-the-open" in said
    assert "hunter2" not in said and base64.b64encode(b"hunter2").decode() not in said
    stored = []
    for change, work in seen:
        stored += [work] if change == "DELETED" else []
        if len(stored) == len(answers):
            break
    assert [list(work["status"]) for work in stored] == [["lookup"]] * len(answers)
    assert "in-the-open" not in str(stored)


def test_a_members_text_stays_text(fleet, shop, pennant):
    event = {"involvedObject": {"kind": "ConfigMap", "name": "odd", "namespace": shop}, "message": ESCAPES}
    odd = config_map("odd", shop, {"text": ESCAPES}, annotations={"note": ESCAPES})
    fleet.member("member-2").create(odd)
    fleet.member("member-2").create(manifest("v1", "Event", "odd", shop, **event))

    for printed in (pennant("events", "--for=cm/odd").stdout, pennant("describe", "cm/odd").stdout):
        assert "\\x1b[2J" in printed and not set(printed) & set("\x1b\x9b\u202e")


def test_a_large_answer_is_cut_and_says_so(fleet, name):
    member = fleet.member("member-3")
    member.apply(
        namespace(name), *(config_map(f"c{n}", name, {"x": secrets.token_urlsafe(90_000)}) for n in range(6))
    )

    result = fleet.pennant("get", "cm", "-n", name, "--cluster=member-3", "-ojson", check=False)

    member.delete("Namespace", name)
    assert result.returncode == 1 and "member-3: the answer is cut" in result.stderr
    assert 0 < len(json.loads(result.stdout)["items"]) < 6


def test_clusters_that_are_silent_or_have_turned_lookups_off_are_named(fleet, pennant):
    fleet.agent("member-3").restart("--enable-lookups=false")
    eventually(lambda: ask(fleet.hub.kubeconfig, "member-3").reason == "Disabled", 30)
    fleet.agent("member-2").pause()

    result = pennant("get", "deploy", "--timeout=4s", check=False)

    assert result.returncode == 1 and {row[0] for row in rows(result.stdout)[1:]} == {"member-1"}
    assert "member-2: it did not answer in 4 s" in result.stderr
    assert "member-3: it has turned lookups off" in result.stderr
    assert questions(fleet) == []


def test_questions_past_the_rate_are_refused_and_a_delivery_goes_on(fleet, shop):
    question = Question(view="Table", namespace=shop)

    def release():
        """All the questions reach the agent at once, with the edit behind them."""
        eventually(lambda: len(questions(fleet)) == 60, 60, 0.25)
        fleet.hub.apply(config_map("meanwhile", shop))
        fleet.agent("member-2").resume()

    async def flood(asker):
        fleet.agent("member-2").pause()
        asked = [asker.ask_all(question, {"member-2": None}, timeout=90) for _ in range(60)]
        *answers, _ = await asyncio.gather(*asked, asyncio.to_thread(release))
        return {answer["member-2"].reason for answer in answers}

    assert asking(fleet.hub.kubeconfig, flood) == {"", "Busy"}
    eventually(lambda: fleet.member("member-2").get("ConfigMap", "meanwhile", shop), 30)
    assert not [each for each in fleet.member("member-2").list("AppliedWork") if "lookup-" in str(each)]


def test_following_loses_no_line_and_the_hub_cleans_up_after_a_killed_command(fleet, shop):
    [pod, _] = (each["metadata"]["name"] for each in fleet.member("member-1").list("Pod", shop, "app=web"))
    arguments = "logs", pod, "-n", shop, "--cluster=member-1"

    with following(fleet, *arguments) as killed, following(fleet, *arguments) as patient:
        read_until(killed.stdout, "tick 1")
        text = read_until(patient.stdout, "tick 1")
        assert "lookup-" not in fleet.pennant("get", "works").stdout
        killed.kill()
        assert len(questions(fleet)) == 2
        eventually(lambda: len(questions(fleet)) == 1, 60)
        text += read_until(patient.stdout, "tick 22")
        patient.send_signal(signal.SIGINT)
        assert patient.wait(30) == 130

    assert text.splitlines()[3:] == [f"simulated: tick {number}" for number in range(1, 23)]
    assert questions(fleet) == []


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("get podz", 1, "member-1, member-2, member-3: there is no type named podz"),
        ("describe placement web", 1, "on the hub, and not on members; see `pennant get placements"),
        ("get pods --cluster nowhere", 1, "the hub has no cluster named nowhere"),
        ("logs deploy/web -c nope --cluster member-1", 1, "container named nope"),
        ("get pods/a/exec", 2, "cannot name an object"),
    ],
)
def test_bad_input_gets_one_line(pennant, line, code, words):
    result = pennant(*line.split(), check=False)

    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (code, "", 1)
    assert words in result.stderr
