"""Each `pennant ...` in a message of the hub, the agent, the CLI or a chart is a whole command."""

import ast
import asyncio
import os
import re
import shlex
from pathlib import Path

import click
import pytest
from rich.text import Text

from pennant_cli import main
from pennant_cli.console import runnable
from pennant_cli.errors import CliError
from pennant_cli.operations.tables import brief
from pennant_cli.preview.advice import advice_for
from pennant_cli.printed_commands import WITHOUT_HUB
from pennant_common.kube.objects import Key
from pennant_common.protocol.commands import addressed

ROOT = Path(__file__).parents[2]
PACKAGES = ("agent/pennant_agent", "cli/pennant_cli", "common/pennant_common", "hub/pennant_hub")
COMMAND = re.compile(r"`(pennant [a-z{][^`]*)`|(?:^|: ) *(pennant [a-z][^`]*)$")
# What a variable stands for in a command. Any other is a name, which a number will do for as well.
SAMPLES = {
    "{where}": "-n shop --cluster eu-1",
    "{previous}": " --previous",
    "{options}": "--skip --force",
    "{command}": "join eu-1",
    "{box.option}": "--dir=.",
    "{self.option}": "--dir=.",
    "{' '.join(command[:2])}": "version",
    "{' --keep' if keep else ''}": " --keep",
    "{cause.kind.lower()}": "deployment",
    "{listing.noun}": "placement",
    "{found[1]}": "approve",
}
CRASH = (
    "eu-1: Deployment shop/web: pod web-1: container app exited with code 1 (CrashLoopBackOff); "
    "0 of 1 replicas are available"
)


class Connecting(BaseException):
    """The command has accepted its arguments."""


def texts_in(node):
    """The strings of a module, apart from docstrings. A variable is given as its source, in braces."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(
            part.value if isinstance(part, ast.Constant) else f"{{{ast.unparse(part.value)}}}"
            for part in node.values
        )
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from texts_in(child)


def messages():
    for path in (each for package in PACKAGES for each in sorted((ROOT / package).rglob("*.py"))):
        if "pennant " in (source := path.read_text()):
            is_decision = path.is_relative_to(ROOT / "hub/pennant_hub/placement")
            for text in texts_in(ast.parse(source)):
                yield path, addressed(text, Key("shop", "web")) if is_decision else text
    for pattern in ("*/monitoring/alerts.yaml", "*/templates/NOTES.txt", "*/templates/hub-link.yaml"):
        for path in (ROOT / "charts").glob(pattern):
            for line in path.read_text().splitlines():
                yield (
                    path,
                    re.sub(
                        r"\{\{ (\$labels\.\w+|\.) \}\}", "NAME", re.sub(r"\{\{ (with.*?|end) \}\}", "", line)
                    ),
                )


def commands():
    for path, text in messages():
        for found in COMMAND.finditer(text):
            command = re.sub(
                r"\{[^{}]*\}",
                lambda variable: SAMPLES.get(variable[0], str(variable.start())),
                found[1] or found[2],
            )
            yield (
                path.relative_to(ROOT),
                re.sub(r"\b(NAME|NAMESPACE|PLACEMENT|CLUSTER|HOST)\b", lambda m: m[0].lower(), command),
            )


def refusal(command):
    """Why the command line is not accepted. No command gets as far as a cluster or a sandbox."""
    words, group = shlex.split(command)[1:], main.pennant
    try:
        if words[0] in WITHOUT_HUB:
            while isinstance(group, click.Group):
                group = group.get_command(click.Context(group), words.pop(0))
            group.make_context("pennant", words)
        else:
            main.pennant.main(words, standalone_mode=False)
    except click.ClickException as error:
        return error.format_message()
    except (Connecting, CliError):  # the latter is about what FILE or CHART holds
        pass
    return None


@pytest.fixture
def offline(monkeypatch, tmp_path):
    def stop(coroutine, **_):
        coroutine.close()
        raise Connecting

    monkeypatch.setattr(asyncio, "run", stop)
    monkeypatch.setenv("KUBECONFIG", os.devnull)
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "FILE").write_text("")


def test_every_printed_command_is_accepted(offline):
    found = sorted(set(commands()))
    assert len(found) > 80
    refused = [f"{path}: {command}: {why}" for path, command in found if (why := refusal(command))]
    assert not refused, "\n".join(refused)


@pytest.mark.parametrize(
    "command", ["approve", "join eu-1", "drain", "rollout resume", "wrap", "status a --all"]
)
def test_an_incomplete_command_is_noticed(offline, command):
    assert refusal(f"pennant {command}")


def test_printed_commands_lead_to_the_same_hub():
    text = "see `pennant status a`, or `pennant sandbox up`\n  pennant approve a\nGo on: pennant uncordon c"
    with click.Context(main.pennant) as context:
        assert runnable(Text(text)).plain == text
        context.meta["pennant.context"] = "my hub"
        assert runnable(Text(text)).plain.splitlines() == [
            "see `pennant status a --context 'my hub'`, or `pennant sandbox up`",
            "  pennant approve a --context 'my hub'",
            "Go on: pennant uncordon c --context 'my hub'",
        ]
        assert runnable(Text("")).plain == ""


def test_an_error_repeats_the_options_too(capsys, monkeypatch):
    def fail(coroutine):
        coroutine.close()
        raise CliError("see `pennant get clusters`")

    monkeypatch.setattr(asyncio, "run", fail)
    assert main.run(["cordon", "eu-1", "--context=hub"]) == 1
    assert "`pennant get clusters --context hub`" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("rollout", "offered"),
    [
        ({"targetRevision": 0}, False),
        ({"targetRevision": 1, "stableRevision": 0}, True),
        ({"targetRevision": 1, "stableRevision": 1, "rolledBackFrom": 2}, False),
    ],
)
def test_undo_is_advised_only_where_it_can_run(rollout, offered):
    placement = {"metadata": {"name": "web", "namespace": "shop"}, "status": {"rollout": rollout}}
    advice = advice_for("NotAvailable", CRASH, placement)
    assert "`pennant logs web-1 -n shop --cluster eu-1 --container app --previous`" in advice
    assert ("`pennant rollout undo web -n shop`" in advice) is offered


def test_a_members_text_gets_into_a_command_only_as_a_name():
    advice = advice_for("NotAvailable", CRASH.replace("web-1", "$(id)"), {"metadata": {"name": "web"}})
    assert "$" not in advice and "pennant describe deployment web -n shop" in advice


def test_a_cell_is_short_and_holds_no_part_of_a_command():
    assert brief(CRASH) == "eu-1: app exited with code 1 (CrashLoopBackOff)"
    assert brief("eu-1: is silent; `pennant drain eu-1` is the way past it") == "eu-1: is silent"
    assert brief(f"{'word ' * 9}run `pennant approve web -n shop` now") == f"{'word ' * 9}run…"
    assert brief("") == ""
