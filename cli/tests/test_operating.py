import click
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pennant_cli import main
from pennant_cli.errors import CliError
from pennant_cli.files.yaml_text import parse_yaml
from pennant_cli.operations import summaries
from pennant_cli.operations.barrier import is_synced
from pennant_cli.operations.formats import as_json, as_yaml
from pennant_cli.operations.rollout_undo import revision_before
from pennant_cli.operations.text import columns, printable
from pennant_common.kube.objects import Key


def reported(generation=1, **conditions):
    found = [
        {"type": type_, "status": status, "observedGeneration": 1} for type_, status in conditions.items()
    ]
    return {"metadata": {"generation": generation}, "status": {"conditions": found}}


def test_green_is_only_for_the_generation_that_was_observed():
    assert summaries.of_placement(reported(Ready="True")).state == "Ready"
    assert summaries.of_placement(reported(2, Ready="True")).state == "Pending"
    assert summaries.of_placement(reported(2, Ready="False", Stalled="True")).state == "Pending"
    assert summaries.of_work(reported(Applied="True", Available="True")).state == "Available"
    assert summaries.of_work(reported(2, Applied="True", Available="True")).state == "Pending"
    assert summaries.of_cluster(reported(Joined="True", Ready="Unknown")).state == "Unreachable"


@pytest.mark.parametrize(
    ("token", "echo", "observed", "passes"),
    [("a", "a", 2, True), ("b", "a", 2, False), ("a", "a", 1, False), (None, None, 2, False)],
)
def test_the_barrier_needs_the_present_token_and_generation(token, echo, observed, passes):
    metadata = {"generation": 2, "annotations": {"pennant.dev/sync": token}}
    status = {"observedSync": echo, "observedGeneration": observed}
    assert is_synced({"metadata": metadata, "status": status}) is passes


@pytest.mark.parametrize(("current", "stable", "expected"), [(5, 2, 2), (5, 5, 4), (4, 5, 2), (5, None, 4)])
def test_undo_prefers_the_last_revision_that_worked(current, stable, expected):
    rollout = {"targetRevision": current, "stableRevision": stable}
    assert revision_before(Key("", "web"), rollout, [2, 4, 5]) == expected


@pytest.mark.parametrize("rollout", [{}, {"targetRevision": 2}, {"targetRevision": 4, "rolledBackFrom": 5}])
def test_undo_refuses_to_guess(rollout):
    with pytest.raises(CliError, match=r"no earlier revision|by itself"):
        revision_before(Key("", "web"), rollout, [2, 4, 5])


def test_columns_line_up_and_leave_out_the_empty():
    lines = columns(("A", "EMPTY", "B"), [("long name", "", "x"), ("\n", "", "")])
    assert [text.plain for text in lines] == ["A           B", "long name   x", r"\n"]


texts = st.text(st.characters(codec="utf-8", max_codepoint=0x2100), max_size=12) | st.sampled_from(
    ["y", "No", "1e3", "0o7", "010", "1_0", ".5", "~", "2026-01-01", "a\n b\n", "\x1b[2J\n", "=", "<<"]
)


@settings(derandomize=True, deadline=None)
@given(texts)
def test_any_text_is_safe_to_print_and_reads_back_from_yaml_as_in_kubectl(text):
    printed = printable(text) + as_yaml({"key": text}) + as_json(text)
    assert not [c for c in printed if c != "\n" and (c < " " or "\x7f" <= c <= "\x9f" or c == "\u202e")]
    assert parse_yaml(as_yaml({"key": text}).encode())[0][0] == {"key": text}


@pytest.mark.parametrize(
    "name", ["get", "status", "rollout", "approve", "drain", "rebalance", "explain", "render", "plan"]
)
def test_help_has_an_example(name):
    command = main.pennant.get_command(click.Context(main.pennant), name)
    for each in (command, *getattr(command, "commands", {}).values()):
        assert f"pennant {name}" in each.help.partition("Example")[2]
