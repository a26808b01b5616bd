import asyncio
from contextlib import AsyncExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pennant_agent.lookups.limits import Limits
from pennant_agent.lookups.logs import LINE_BYTES, Lines, sources_in
from pennant_agent.lookups.pods import PodQuery, selector_of
from pennant_agent.lookups.reader import Unanswerable
from pennant_common.api.lookup import Question


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\n"))), st.integers(1, 9))
def test_lines_do_not_depend_on_where_chunks_end(written, size):
    stream, lines = "".join(f"{line}\n" for line in written).encode(), Lines()

    read = [
        line for start in range(0, len(stream), size) for line in lines.feed(stream[start : start + size])
    ]

    assert read + lines.end() == written and not lines.has_cut


def test_an_endless_line_is_cut_and_the_next_is_whole():
    lines = Lines()

    read = [line for chunk in [b"x" * 10_000] * 50 + [b"\nnext"] for line in lines.feed(chunk)]

    assert read + lines.end() == ["x" * LINE_BYTES + "…", "next"] and lines.has_cut


def pod(phase="Running", migrated=True, annotations=None):
    crashed = {"name": "app", "ready": False, "lastState": {"terminated": {"exitCode": 1}}}
    containers = {"initContainers": [{"name": "migrate"}], "containers": [{"name": "proxy"}, {"name": "app"}]}
    return {
        "metadata": {"name": "web", "namespace": "shop", "annotations": annotations},
        "spec": {"nodeName": "node", **containers},
        "status": {
            "phase": phase,
            "initContainerStatuses": [{"name": "migrate", "ready": migrated}],
            "containerStatuses": [{"name": "proxy", "ready": True}, crashed],
        },
    }


@pytest.mark.parametrize(
    ("found", "asked", "containers"),
    [
        (pod(), {}, ["proxy"]),
        (pod(annotations={"kubectl.kubernetes.io/default-container": "app"}), {}, ["app"]),
        (pod("Pending", migrated=False), {}, ["migrate"]),
        (pod(), {"container": "migrate"}, ["migrate"]),
        (pod(), {"container": "other"}, []),
        (pod(), {"all_containers": True}, ["migrate", "proxy", "app"]),
        (pod(), {"previous": True}, ["app"]),
    ],
)
def test_which_containers_are_read(found, asked, containers):
    assert [each.container for each in sources_in(found, Question(view="Logs", **asked))] == containers


@pytest.mark.parametrize(
    ("state", "is_previous"),
    [
        ({"running": {}}, True),
        ({"waiting": {"reason": "CrashLoopBackOff"}}, True),
        ({"terminated": {"exitCode": 0}}, True),
        ({"terminated": {"exitCode": 1}}, False),
    ],
)
def test_previous_is_the_last_crash_at_each_point_of_a_crash_loop(state, is_previous):
    crashing = pod()
    crashing["status"]["containerStatuses"][1]["state"] = state

    [source] = sources_in(crashing, Question(view="Logs", previous=True))

    assert source.is_previous is is_previous
    assert not sources_in(crashing, Question(view="Logs", container="app"))[0].is_previous


def test_each_form_of_a_selector_is_read():
    tests = [
        {"key": "b", "operator": "NotIn", "values": ["x", "y"]},
        {"key": "c", "operator": "DoesNotExist"},
    ]
    workload = {"spec": {"selector": {"matchLabels": {"a": "1"}, "matchExpressions": tests}}}

    assert selector_of(workload) == "a=1,b notin (x,y),!c"
    assert (
        selector_of({"spec": {"selector": {"a": "1"}}})
        == selector_of({"status": {"selector": "a=1"}})
        == "a=1"
    )
    assert selector_of({"spec": {"selector": {}}}) == ""


def test_a_cron_job_does_not_take_the_pods_of_one_with_a_longer_name():
    def of_job(name):
        return {"metadata": {"labels": {"batch.kubernetes.io/job-name": name}}}

    query = PodQuery(cron_job="backup")

    assert query.keeps(of_job("backup-2901")) and not query.keeps(of_job("backup-db-2901"))


def test_a_team_at_its_limits_crowds_out_nobody_else():
    async def run():
        limits = Limits()
        async with AsyncExitStack() as stack:
            for _ in range(4):
                await stack.enter_async_context(limits.turn("greedy", follows=True))
            with pytest.raises(Unanswerable, match="too many logs"):
                await stack.enter_async_context(limits.turn("greedy", follows=True))
            with pytest.raises(Unanswerable, match="questions a second"):
                for _ in range(1000):
                    async with limits.turn("greedy", follows=False):
                        pass
            for other in ("", "modest"):
                await stack.enter_async_context(limits.turn(other, follows=True))

    asyncio.run(run())
