"""Opens the hub and a member, and says plainly which of them is the trouble."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pennant_cli.errors import CliError
from pennant_cli.target import Target
from pennant_common.kube.client import Client
from pennant_common.kube.credentials import Credentials
from pennant_common.kube.errors import KubeError


@asynccontextmanager
async def connected(target: Target, role: str) -> AsyncIterator[Client]:
    try:
        credentials = Credentials.load(target.kubeconfig, target.context)
    except KubeError as error:
        raise CliError(f"{role}: {error}") from error
    async with Client(credentials) as client:
        try:
            await client.request("GET", "/version", timeout=10)
        except KubeError as error:
            raise CliError(f"{role}: {error}") from error
        yield client
