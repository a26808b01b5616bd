"""Simulated members, for more clusters than one machine can run.

They join a real hub, heartbeat and answer their Works, all as an administrator. They apply nothing.
"""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime

from e2e.support.packed import manifests_in
from pennant_agent.membership.apis import enablements
from pennant_agent.work.model.orders import ABILITIES
from pennant_common import __version__
from pennant_common.api import names
from pennant_common.api.conditions import timestamp
from pennant_common.api.resources import MEMBER_CLUSTERS, WORKS
from pennant_common.kube.client import Client
from pennant_common.kube.credentials import Credentials
from pennant_common.kube.discovery import Discovery
from pennant_common.kube.errors import NotFound
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, key_of, split_api_version
from pennant_common.kube.resources import LEASES
from pennant_common.protocol import joining, sealing
from pennant_common.runtime.controller import Controller, Result

HEARTBEAT_SECONDS = 60
_ROOM = {"cpu": "64", "memory": "256Gi", "pods": "1000"}


def connect(kubeconfig):
    return Client(Credentials.load(str(kubeconfig), None), user_agent="crowd", qps=0)


async def each(action, items, at_once=16):
    waiting = iter(items)

    async def work():
        for item in waiting:
            await action(item)

    await asyncio.gather(*(work() for _ in range(at_once)))


async def until(check, timeout=60.0):
    deadline = time.monotonic() + timeout
    while not (result := check()):
        assert time.monotonic() < deadline, f"still not true after {timeout}s"
        await asyncio.sleep(0.01)
    return result


def status_for(work, failure=None, parts=()):
    """What an agent would report: all is well, or every manifest has failed with this message."""
    state = {"status": "False" if failure else "True", "reason": "Simulated", "message": failure or ""}
    state |= {
        "observedGeneration": work["metadata"]["generation"],
        "lastTransitionTime": timestamp(time.time()),
    }
    if names.WITHDRAW in work["metadata"].get("annotations", {}):
        return {"conditions": [{**state, "type": "Withdrawn", "status": "True"}]}
    conditions = [{"type": type_, **state} for type_ in ("Applied", "Available")]
    manifests = [manifest for each in (work, *parts) for manifest in manifests_in(each)]
    is_slim = not failure and "packed" in work["spec"]["delivery"].get("requires", ())
    entries = [
        {"identifier": _identifier(ordinal, manifest), "conditions": conditions}
        for ordinal, manifest in enumerate(() if is_slim else manifests[:100])
    ]
    counts = dict.fromkeys(["total", "applied", "available", "failed"], 0)
    counts |= dict.fromkeys(["total", *(["failed"] if failure else ["applied", "available"])], len(manifests))
    return {"conditions": conditions, "counts": counts, "manifestConditions": entries or None}


def _identifier(ordinal, manifest):
    group, version = split_api_version(manifest["apiVersion"])
    where = {key: manifest["metadata"][key] for key in ("namespace", "name") if key in manifest["metadata"]}
    return {"ordinal": ordinal, "group": group, "version": version, "kind": manifest["kind"], **where}


class Crowd:
    def __init__(self, hub):
        self.hub = hub
        self.names = []
        self.failure = None
        self.answers = 0
        self._holders = {}
        self._clusters = Informer(hub, MEMBER_CLUSTERS, transform=_is_ready)
        self.works = Informer(hub, WORKS, transform=_unanswered, page_size=100)
        self._answering = Controller("crowd-answers", self._answer, workers=16)
        self._beating = Controller("crowd-heartbeats", self._beat)
        self.works.on_change(lambda _, work: work and self._answering.enqueue(key_of(work)))

    async def __aenter__(self):
        discovery = Discovery(self.hub)
        await discovery.refresh()
        self._apis = enablements(discovery.all(), (), [])
        self._tasks = [asyncio.create_task(part.run()) for part in (self._answering, self._beating)]
        for informer in (self._clusters, self.works):
            await informer.__aenter__()
        return self

    async def __aexit__(self, *_):
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        for informer in (self._clusters, self.works):
            await informer.stop()

    async def grow_to(self, count):
        """Members are spread over ten values of the label `zone`. Returns once all are Ready."""
        await each(self._enrol, range(len(self.names), count))
        await until(lambda: all(self._clusters.get(Key("", name)) for name in self.names), 60 + count)

    async def answer_directly(self, work, failure=None):
        (namespace, head), hashes = key_of(work), work["spec"]["delivery"].get("partHashes", ())
        parts = [await self.hub.find(WORKS, f"{head}.{each}", namespace) for each in hashes]
        await self._write_status(key_of(work), status_for(work, failure, filter(None, parts)))

    async def _enrol(self, number):
        name, key = f"simulated-{number:04}", sealing.public_key_of(sealing.new_private_key())
        self.names.append(name)
        self._holders[name] = joining.fingerprint(key)
        spec = {
            "identity": {"clusterID": name, "publicKey": key},
            "leaseDurationSeconds": 4 * HEARTBEAT_SECONDS,
        }
        metadata = {"name": name, "labels": {"zone": f"zone-{number % 10}"}}
        await self.hub.create(MEMBER_CLUSTERS, {"metadata": metadata, "spec": spec})

    async def _answer(self, key):
        work, cluster = self.works.get(key), names.cluster_of(key.namespace)
        if not work or cluster not in self._holders:
            return
        if key.name == names.MEMBERSHIP_WORK:
            await self._write_status(key, {"membership": {"cluster": self._report(cluster)}})
            self._beating.enqueue(cluster)
        else:
            self.answers += 1
            await self.answer_directly(work, self.failure)

    async def _write_status(self, key, status):
        with suppress(NotFound):
            await self.hub.patch(
                WORKS, key.name, key.namespace, {"status": status}, subresource="status", metadata_only=True
            )

    def _report(self, cluster):
        return {
            "clusterID": cluster,
            "healthy": True,
            "agentVersion": __version__,
            "abilities": sorted(ABILITIES),
            "abilitiesVersion": __version__,
            "kubernetesVersion": "v1.34.0",
            "apiEnablements": self._apis,
            "nodeSummary": {"totalNum": 8, "readyNum": 8},
            "resourceSummary": dict.fromkeys(("capacity", "allocatable", "available"), _ROOM),
        }

    async def _beat(self, cluster):
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {"holderIdentity": self._holders[cluster], "renewTime": now}
        await self.hub.patch(LEASES, names.HEARTBEAT_LEASE, names.cluster_namespace(cluster), {"spec": spec})
        return Result(after=HEARTBEAT_SECONDS)


def _is_ready(cluster):
    conditions = cluster.get("status", {}).get("conditions", ())
    return any((each["type"], each["status"]) == ("Ready", "True") for each in conditions)


def _unanswered(work):
    """The Work if it needs an answer, and otherwise nothing that takes room."""
    metadata, status = work["metadata"], work.get("status", {})
    if metadata["name"] == names.MEMBERSHIP_WORK:
        return "membership" not in status and work
    answered = {
        c["type"] for c in status.get("conditions", ()) if c["observedGeneration"] == metadata["generation"]
    }
    if names.WITHDRAW in metadata.get("annotations", {}):
        return "Withdrawn" not in answered and work
    delivery = work["spec"].get("delivery", {})
    return "hash" in delivery and not delivery.get("part") and "Applied" not in answered and work
