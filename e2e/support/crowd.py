"""Simulated members, for more clusters than one machine can run.

They join a real hub, heartbeat and answer their Works, and apply nothing. A Crowd does all that as an
administrator, through one watch. In a ConnectedCrowd each member has its own token and watches.
"""

import asyncio
import random
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import ClassVar

from e2e.support.packed import manifests_in
from pennant_agent.membership.apis import enablements
from pennant_agent.work.model.orders import ABILITIES
from pennant_common import __version__
from pennant_common.api import names
from pennant_common.api.conditions import timestamp
from pennant_common.api.resources import MANIFEST_WORKS, MEMBER_CLUSTERS, WORKS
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


async def until(check, timeout=60.0, interval=0.01):
    deadline = time.monotonic() + timeout
    while not (result := check()):
        assert time.monotonic() < deadline, f"still not true after {timeout}s"
        await asyncio.sleep(interval)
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
    _WATCHED = ""  # a field selector
    _SPEC: ClassVar = {"leaseDurationSeconds": 4 * HEARTBEAT_SECONDS}

    def __init__(self, hub):
        self.hub = hub
        self.names = []
        self.failure = None
        self.answers = 0
        self.beats = []
        """How many seconds each heartbeat took."""
        self._interval = HEARTBEAT_SECONDS
        self._keys = {}
        self._holders = {}
        self._clusters = Informer(hub, MEMBER_CLUSTERS, transform=_is_ready)
        self.works = Informer(hub, WORKS, fields=self._WATCHED, transform=_unanswered, page_size=100)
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
        await until(lambda: self.ready == len(self.names), 60 + count, interval=0.1)

    @property
    def ready(self):
        """How many the hub calls Ready."""
        return sum(bool(self._clusters.get(Key("", name))) for name in self.names)

    async def answer_directly(self, work, failure=None):
        (namespace, head), hashes = key_of(work), work["spec"]["delivery"].get("partHashes", ())
        parts = [await self.hub.find(WORKS, f"{head}.{each}", namespace) for each in hashes]
        await self._write_status(key_of(work), status_for(work, failure, filter(None, parts)))

    async def _enrol(self, number):
        name = f"simulated-{number:04}"
        self._keys[name] = sealing.new_private_key()
        key = sealing.public_key_of(self._keys[name])
        self.names.append(name)
        self._holders[name] = joining.fingerprint(key)
        spec = {"identity": {"clusterID": name, "publicKey": key}, **self._SPEC}
        metadata = {"name": name, "labels": {"zone": f"zone-{number % 10}"}}
        await self.hub.create(MEMBER_CLUSTERS, {"metadata": metadata, "spec": spec})

    async def _answer(self, key):
        work, cluster = self._work(key), names.cluster_of(key.namespace)
        if not work or cluster not in self._holders:
            return
        if key.name == names.MEMBERSHIP_WORK:
            await self._join(cluster, work)
        else:
            self.answers += 1
            await self.answer_directly(work, self.failure)

    async def _join(self, cluster, membership):
        await self._write_status(key_of(membership), {"membership": {"cluster": self._report(cluster)}})
        await self._renew(cluster)
        # At a random offset, or all that joined together would renew together.
        self._beating.enqueue(cluster, after=random.uniform(0, self._interval))

    def _work(self, key):
        return self.works.get(key)

    def _client_of(self, cluster):
        return self.hub

    async def _write_status(self, key, status):
        with suppress(NotFound):
            await self._client_of(names.cluster_of(key.namespace)).patch(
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
        started = time.monotonic()
        await self._renew(cluster)
        self.beats.append(seconds := time.monotonic() - started)
        return Result(after=max(self._interval - seconds, 0))

    async def _renew(self, cluster):
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {"holderIdentity": self._holders[cluster], "renewTime": now}
        await self._client_of(cluster).patch(
            LEASES,
            names.HEARTBEAT_LEASE,
            names.cluster_namespace(cluster),
            {"spec": spec},
            metadata_only=True,
        )


class ConnectedCrowd(Crowd):
    """Each member unseals the token that the hub sends it, and opens an agent's four watches on the hub.

    Its heartbeats come as often as the hub orders. Only its first token comes through the shared watch.
    """

    _WATCHED = f"metadata.name={names.MEMBERSHIP_WORK}"
    _SPEC: ClassVar = {}

    def __init__(self, hub):
        super().__init__(hub)
        self._clients, self._informers = {}, {}
        self._beating = Controller("crowd-heartbeats", self._beat, workers=1000)

    async def __aexit__(self, *_):
        await super().__aexit__()
        await asyncio.gather(*(informer.stop() for each in self._informers.values() for informer in each))
        await asyncio.gather(*(client.close() for client in self._clients.values()))

    @property
    def watches(self):
        """How many are open and current."""
        return sum(informer.healthy for each in self._informers.values() for informer in each)

    async def _join(self, cluster, membership):
        order = membership["spec"]["membership"]
        if "credential" not in order:
            return
        if cluster not in self._clients:
            purpose, hub = joining.token_purpose(cluster), self.hub.credentials
            token = sealing.unseal(order["credential"]["sealed"], self._keys[cluster], purpose).decode()
            self._clients[cluster] = Client(Credentials.from_values(hub.server, hub.ca_pem, token), qps=0)
            self._informers[cluster] = self._watch(cluster)
        self._interval = order["heartbeat"]["renewMillis"] / 1000
        await super()._join(cluster, membership)

    def _watch(self, cluster):
        client, namespace = self._clients[cluster], names.cluster_namespace(cluster)
        others = f"metadata.name!={names.MEMBERSHIP_WORK}"
        works = Informer(
            client, WORKS, namespace, labels=names.NO_LOOKUPS, fields=others, transform=_unanswered
        )
        works.on_change(lambda _, work: work and self._answering.enqueue(key_of(work)))
        informers = [
            works,
            Informer(client, WORKS, namespace, fields=self._WATCHED, transform=bool),
            Informer(client, WORKS, namespace, labels=names.LOOKUP, transform=bool),
            Informer(client, MANIFEST_WORKS, namespace, transform=bool),
        ]
        for informer in informers:
            informer.start()
        return informers

    def _work(self, key):
        if key.name == names.MEMBERSHIP_WORK:
            return super()._work(key)
        return self._informers[names.cluster_of(key.namespace)][0].get(key)

    def _client_of(self, cluster):
        return self._clients[cluster]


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
