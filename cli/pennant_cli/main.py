"""The `pennant` entry point. A command's module is imported only when that command runs."""

import importlib
import io
import os
import signal
import sys

import click

from pennant_cli.completion import add_name_completion
from pennant_cli.errors import CliError, describe
from pennant_cli.printed_commands import WITHOUT_HUB, target_options, with_options
from pennant_cli.target import add_target_options
from pennant_common import __version__

# Command name: ("module:attribute" under pennant_cli.commands, its line in `pennant --help`).
COMMANDS: dict[str, tuple[str, str]] = {
    "chart": ("chart:chart", "Install, upgrade and remove Helm charts on the fleet."),
    "completion": ("completion:completion", "Print a completion script for bash, zsh or fish."),
    "dashboard": ("dashboard:dashboard", "Serve a live web page about the fleet."),
    "doctor": ("doctor:doctor", "Find what is wrong with the fleet, and how to fix it."),
    "convert": ("convert:convert", "Turn KubeFleet's and Karmada's objects into Pennant's."),
    "lint": ("lint:lint", "Check files for mistakes, without a cluster."),
    "cordon": ("cordon:cordon", "Keep new placements off a cluster."),
    "approve": ("approve:approve", "Let a stage, a held removal or a restore go ahead."),
    "drain": ("drain:drain", "Move placements off clusters."),
    "explain": ("explain:explain", "Say why a placement is or is not on each cluster."),
    "plan": ("plan:plan", "Show what a change would do to the fleet, before it is made."),
    "rebalance": ("rebalance:rebalance", "Move copies and replicas to the clusters that they prefer."),
    "render": ("render:render", "Print the manifests that one cluster gets."),
    "get": ("get:get", "List clusters, placements or Works, or any type on members."),
    "describe": ("members:describe", "Show an object on members, with its pods and events."),
    "events": ("members:events", "List events on members."),
    "logs": ("members:logs", "Print or follow the logs of pods on members."),
    "images": ("members:images", "List the images that pods run on each member."),
    "import": ("importing:import_", "Make a cluster a member, with its agent on another."),
    "init": ("init:init", "Install or upgrade Pennant on the hub."),
    "join": ("join:join", "Make a cluster a member."),
    "leave": ("leave:leave", "Take a member out of the fleet."),
    "token": ("join:token", "Let someone who has only the member join it."),
    "uncordon": ("cordon:uncordon", "Let placements choose a cluster again."),
    "rollout": ("rollout:rollout", "Follow, pause or undo a rollout, and see its history."),
    "status": ("status:status", "Show how a placement is doing on each cluster."),
    "prune": ("prune:prune", "Remove what a vanished Work left on a member."),
    "sandbox": ("sandbox:sandbox", "Run a local fleet, with no Docker and no root."),
    "version": ("version:version", "Print Pennant's version."),
    "wrap": ("wrap:wrap", "Put rendered manifests into envelopes, with a placement."),
    "virtual": ("virtual:virtual", "Have the hub create clusters, and delete them."),
}

_INTERRUPTED = 130


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, attribute = COMMANDS[cmd_name][0].split(":")
        command: click.Command = getattr(importlib.import_module(f"pennant_cli.commands.{module}"), attribute)
        if cmd_name not in WITHOUT_HUB:
            add_target_options(command)
            add_name_completion(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, COMMANDS[name][1]) for name in self.list_commands(ctx)])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except CliError as error:
            error.args = (with_options(str(error), target_options()),)
            raise


@click.group(
    cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, message="pennant %(version)s")
def pennant() -> None:
    """Place Kubernetes objects on many clusters, and see how they are doing.

    \b
    Try it on this machine:
      pennant sandbox up
      export KUBECONFIG=$PWD/.sandbox/kubeconfig
      pennant get clusters
    """


add_target_options(pennant)


def main() -> None:
    # A termination unwinds like Ctrl-C, so that commands clean up after themselves.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # as kubectl does, whatever the locale
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit code."""
    try:
        code = pennant.main(arguments, prog_name="pennant", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt) as error:
        interrupted = isinstance(error.__context__ or error, KeyboardInterrupt)
        click.echo("Interrupted." if interrupted else "Aborted.", err=True)
        return _INTERRUPTED if interrupted else 1
    except Exception as error:
        if os.environ.get("PENNANT_DEBUG"):
            raise
        click.echo(f"Error: {describe(error)}", err=True)
        return 1
    return code if isinstance(code, int) else 0
