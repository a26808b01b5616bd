"""Renews the agent's Lease on the hub."""

import math
import time

from pennant_agent.membership import metrics
from pennant_agent.membership.failure_log import Complaint
from pennant_agent.membership.membership_work import Mailbox
from pennant_agent.membership.tokens import Tokens
from pennant_agent.membership.waker import Waker
from pennant_common.api.names import HEARTBEAT_LEASE
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Fenced, KubeError
from pennant_common.kube.objects import Obj, resource_version_of
from pennant_common.kube.pacing import backoff
from pennant_common.kube.resources import LEASES
from pennant_common.runtime.clock import Clock, micro_timestamp

_SHORTEST_TIMEOUT = 2


async def keep_beating(hub: Client, namespace: str, mailbox: Mailbox, tokens: Tokens) -> None:
    complaint, waker, version = Complaint("renew the heartbeat"), Waker(), ""
    mailbox.on_news(waker.wake)
    try:
        while True:
            started, interval = time.monotonic(), mailbox.heartbeat.renew_millis / 1000
            # For readers of the Lease. The hub waits longer before it calls a member unreachable.
            missed_after = math.ceil(1.5 * interval) + 1
            spec = {
                "holderIdentity": tokens.key,
                "renewTime": micro_timestamp(Clock().now()),
                "leaseDurationSeconds": missed_after,
            }
            try:
                client = hub.unthrottled(max(interval, _SHORTEST_TIMEOUT))
                version = resource_version_of(await _renew(client, namespace, spec, version))
            except KubeError as error:
                mailbox.sole_until = 0
                metrics.HEARTBEAT_FAILURES.inc()
                complaint.make(tokens.explain(error))
                interval = backoff(complaint.failures, 0.2, interval)
            else:
                mailbox.sole_until = started + interval + _SHORTEST_TIMEOUT
                complaint.settle()
            metrics.HUB_CONNECTED.set(not complaint.failures)
            await waker.sleep(max(started + interval - time.monotonic(), 0))
    finally:
        metrics.HUB_CONNECTED.set(0)


async def _renew(hub: Client, namespace: str, spec: Obj, last_version: str) -> Obj:
    """A leader that cannot reach its own cluster carries on, unless a successor has renewed since."""
    try:
        return await hub.patch(LEASES, HEARTBEAT_LEASE, namespace, {"spec": spec}, metadata_only=True)
    except Fenced:
        if not last_version:
            raise
    patch = {"metadata": {"resourceVersion": last_version}, "spec": spec}
    return await hub.unfenced().patch(LEASES, HEARTBEAT_LEASE, namespace, patch, metadata_only=True)
