"""Installs Pennant's charts through Helm, which is the one source of the manifests."""

import asyncio
import re
import time
from dataclasses import dataclass
from pathlib import Path

import orjson

from pennant_cli import programs
from pennant_cli.charts import chart_path
from pennant_cli.errors import CliError
from pennant_cli.membership.options import ChartOptions
from pennant_cli.target import Target
from pennant_cli.wait import looks
from pennant_common.api.conditions import seconds_of
from pennant_common.api.names import SYSTEM_NAMESPACE
from pennant_common.kube.client import Client
from pennant_common.kube.errors import one_line
from pennant_common.kube.objects import Obj, dig, labels_of, name_of, uid_of
from pennant_common.kube.resources import SECRETS

# Helm is not asked to wait for anything, so an operation that is pending for longer was killed.
_LONGEST_OPERATION_SECONDS = 10
_TOKEN = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]+")


@dataclass(frozen=True)
class Release:
    """A release has its chart's name."""

    name: str
    target: Target
    options: ChartOptions
    helm: Path

    @classmethod
    def of(cls, name: str, target: Target, options: ChartOptions) -> "Release":
        chart_path(name)
        return cls(name, target, options, programs.helm())

    async def install(self, client: Client, values: Obj) -> None:
        """Install or upgrade. Values from earlier runs stay. Ours go in through a pipe, as one is a token."""
        await self._clear_interrupted(client)
        failure = await self._upgrade(values)
        if failure and "conflict occurred" in failure:
            # Helm 4 stops at a field that was edited by hand. Helm 3 overwrites it, and lacks this flag.
            failure = await self._upgrade(values, "--force-conflicts")
        if failure:
            raise CliError(f"Helm could not install {self.name}: {_cause(failure)}")

    async def _upgrade(self, values: Obj, *flags: str) -> str | None:
        """What Helm said, if it failed."""
        process = await asyncio.create_subprocess_exec(
            *self._command(),
            *flags,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            _, said = await process.communicate(orjson.dumps(self.options.values() | values))
        finally:
            if process.returncode is None:
                process.terminate()
                await process.wait()
        if not process.returncode:
            return None
        return said.decode(errors="replace") or f"it exited with {process.returncode}"

    def _command(self) -> list[str | Path]:
        return [
            *(self.helm, "upgrade", "--install", self.name, chart_path(self.name)),
            *(f"--namespace={SYSTEM_NAMESPACE}", "--create-namespace", "--reset-then-reuse-values"),
            "--disable-openapi-validation",
            *([f"--kubeconfig={self.target.kubeconfig}"] if self.target.kubeconfig else []),
            *([f"--kube-context={self.target.context}"] if self.target.context else []),
            *(f"--values={file}" for file in self.options.files),
            "--values=-",
            *(f"--set={setting}" for setting in self.options.settings),
        ]

    async def _clear_interrupted(self, client: Client) -> None:
        """Helm refuses to go on while its record of a killed operation exists."""
        labels = f"owner=helm,name={self.name}"
        async for _ in looks(_LONGEST_OPERATION_SECONDS):
            records = await client.list(SECRETS, SYSTEM_NAMESPACE, labels=labels, metadata_only=True)
            pending = [r for r in records if labels_of(r).get("status", "").startswith("pending-")]
            if all(_age(record) > _LONGEST_OPERATION_SECONDS for record in pending):
                break
        for record in pending:
            await client.delete(
                SECRETS, name_of(record), SYSTEM_NAMESPACE, uid=uid_of(record), missing_ok=True
            )


def _age(record: Obj) -> float:
    """By the clock of the machine that ran Helm, which is most often this one, and else by the server's."""
    stamp = labels_of(record).get("createdAt", "")
    created = int(stamp) if stamp.isdigit() else seconds_of(dig(record, "metadata", "creationTimestamp"))
    return time.time() - created


def _cause(output: str) -> str:
    return one_line(_TOKEN.sub("<token>", output.partition("Error: ")[2] or output), 600)
