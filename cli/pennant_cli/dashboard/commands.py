"""The commands that the page offers to copy.

They are made from the placement's fields. None is taken from a message, since members write parts of those.
"""

import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from pennant_cli.operations.summaries import of_placement
from pennant_cli.target import Target
from pennant_common.kube.kubeconfig import kubeconfig_paths
from pennant_common.kube.objects import Key, Obj, dig, key_of


@dataclass(frozen=True)
class CommandLine:
    """Leads a command to the dashboard's hub from any shell, whatever its folder and current context."""

    prefix: str = ""
    options: tuple[str, ...] = ()
    given: str = ""
    """The options that the dashboard was started with, which the commands in messages need too."""

    @classmethod
    def of(cls, at: Target, context: str) -> Self:
        is_named = at.kubeconfig or os.environ.get("KUBECONFIG")
        files = [str(path.absolute()) for path in kubeconfig_paths(at.kubeconfig)] if is_named else []
        file_option = ["--kubeconfig", *files] if len(files) == 1 else []
        context_option = ["--context", context] if context else []
        return cls(
            f"KUBECONFIG={shlex.quote(os.pathsep.join(files))} " if len(files) > 1 else "",
            (*file_option, *context_option),
            shlex.join([*(file_option if at.kubeconfig else ()), *(context_option if at.context else ())]),
        )

    def pennant(self, *words: str) -> str:
        return self.prefix + shlex.join(["pennant", *words, *self.options])


def commands_for(placement: Obj, command_line: CommandLine) -> Iterator[Obj]:
    """The ways to end what the placement waits for, each with its `purpose`."""
    name, status = _arguments(key_of(placement)), placement.get("status") or {}
    standing, rollout = of_placement(placement), status.get("rollout") or {}

    def offer(purpose: str, *words: str) -> Obj:
        return {"purpose": purpose, "line": command_line.pennant(*words)}

    # With its token, a command that is run later cannot approve more than the page showed.
    for approval in status.get("pendingApprovals", ()):
        verb = "If it cannot wait" if approval["type"] == "Window" else "Approve"
        yield offer(f"{verb}: {approval['message']}", "approve", *name, "--token", approval["token"])
    if dig(placement, "spec", "strategy", "paused"):
        yield offer("Continue the rollout", "rollout", "resume", *name)
    if "rolledBackFrom" in rollout:
        yield offer("See what the failed revision changed", "rollout", "history", *name)
    elif standing.reason in ("ProgressDeadlineExceeded", "ObjectFailed"):
        good = rollout.get("availableRevision", rollout.get("stableRevision"))
        if good not in (None, rollout.get("targetRevision")):
            yield offer(f"Go back to revision {good}", "rollout", "undo", *name, "--to-revision", str(good))


def _arguments(key: Key) -> list[str]:
    return [key.name, "-n", key.namespace] if key.namespace else [key.name]
