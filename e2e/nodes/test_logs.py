"""Real logs from real pods, with only the hub's kubeconfig."""

import pytest

from e2e.cli.support import rows, running
from e2e.lookups.support import read_until
from e2e.nodes import images
from e2e.nodes.app import place
from e2e.support.objects import deployment
from e2e.support.waiting import eventually, unique

COUNT = r"printf 'colour\t\033[31m\n'; n=0; while true; do n=$((n+1)); echo line $n; busybox sleep 0.2; done"
CRASH = "echo cannot reach the database >&2; exit 3"


def script(name, namespace, text):
    app = deployment(name, namespace, images.BUSYBOX)
    pod = app["spec"]["template"]["spec"]
    pod["terminationGracePeriodSeconds"] = 1
    pod["containers"][0]["command"] = ["busybox", "sh", "-c", text]
    return app


@pytest.fixture(scope="module")
def home(rig):
    name = unique()
    place(rig, name, "member", script("counter", name, COUNT))
    rig.member.apply(script("crasher", name, CRASH))
    yield name
    rig.member.delete("Deployment", "crasher", name)
    rig.hub.delete("ClusterResourcePlacement.pennant.dev", name)


def test_a_followed_log_has_every_line_once_and_no_escape_code(rig, home):
    [pod] = (each["metadata"]["name"] for each in rig.member.list("Pod", home, "app=counter"))
    arguments = "logs", pod, "-n", home, "--cluster=member"
    [last] = eventually(lambda: rig.pennant(*arguments, "--tail=1").stdout.partition("line ")[2].split())
    upto = int(last) + 25

    with running(rig.hub, *arguments, "--follow", "--tail=-1") as process:
        lines = read_until(process.stdout, f"line {upto}\n").splitlines()

    assert lines == ["colour\t\\x1b[31m", *(f"line {number}" for number in range(1, upto + 1))]


def test_a_crash_shows_its_exit_code_and_its_previous_log(rig, home):
    def said(*arguments):
        return rig.pennant(*arguments, "-n", home, "--cluster=member", check=False).stdout

    eventually(lambda: "] cannot reach the database" in said("logs", "deploy/crasher", "--previous"), 90, 1)
    eventually(lambda: "exit code 3" in said("describe", "pod", "-l", "app=crasher"), 30, 1)
    [row] = rows(rig.pennant("images", home).stdout)[1:]
    assert row[2:5] == ["deployment/counter", "app", images.BUSYBOX] and row[5].startswith("sha256:")
