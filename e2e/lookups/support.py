"""Asking without the command line's start-up, for tests that ask many times."""

import asyncio

from pennant_cli.inspection.client import Asker
from pennant_common.api.lookup import Question
from pennant_common.kube.client import Client
from pennant_common.kube.credentials import Credentials


def asking(kubeconfig, action):
    async def run():
        async with Client(Credentials.load(str(kubeconfig))) as hub:
            return await action(await Asker.connect(hub))

    return asyncio.run(run())


def ask(kubeconfig, cluster, view="Table", **fields):
    return asking(kubeconfig, lambda asker: asker.ask_one(Question(view=view, **fields), cluster, timeout=30))


def questions(fleet):
    return fleet.hub.list("Work", labels="pennant.dev/lookup") + fleet.hub.list("Lookup")


def read_until(stream, *words):
    """The process's own timeout ends the wait."""
    text = ""
    while not all(word in text for word in words):
        line = stream.readline()
        assert line, f"it ended before {words}: {text}"
        text += line
    return text
