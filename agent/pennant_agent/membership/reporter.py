"""Looks at the member, and writes the cluster report when it has changed."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Any

from pennant_agent.membership import capacity, properties, readiness
from pennant_agent.membership.apis import ApiSurvey
from pennant_agent.membership.context import Agent
from pennant_agent.membership.failure_log import Complaint
from pennant_agent.membership.membership_work import Mailbox
from pennant_agent.membership.waker import Waker
from pennant_agent.work.informers.pods import PodInformer
from pennant_agent.work.model.orders import ABILITIES
from pennant_common import __version__
from pennant_common.kube.errors import KubeError
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Obj
from pennant_common.kube.resources import NODES, PODS

_SPACING_SECONDS = 1.0
_SURVEY_SECONDS = 15


class Reporter:
    """Nodes, APIs and orphans are reported as they change. Pods change too often, and wait for the tick."""

    def __init__(self, agent: Agent, mailbox: Mailbox) -> None:
        self.waker = Waker()
        self._agent = agent
        self._mailbox = mailbox
        self._usage = capacity.Usage()
        self._nodes = Informer(agent.member, NODES, transform=capacity.node_of, page_size=100)
        self._pods: PodInformer[capacity.Pod] = PodInformer(
            agent.member, PODS, fields=capacity.UNFINISHED_PODS, transform=capacity.pod_of, page_size=250
        )
        self.unready_pods = self._pods.unready
        self._properties = properties.informer_on(agent.member)
        self._apis = ApiSurvey(agent.member, agent.discovery, self.waker.wake)
        self._health = readiness.Steadied()
        self._fault = ""
        self._probed_at = -math.inf
        self._counting, self._surveying = Complaint("count capacity"), Complaint("read the member's APIs")
        self._pods.on_change(self._usage.change)
        self._nodes.on_change(lambda old, new: self.waker.wake() if old != new else None)
        self._properties.on_change(lambda old, new: self.waker.wake())
        mailbox.on_news(self.waker.wake)

    async def run(self, own_facts: Callable[[], Obj]) -> None:
        manager = self._agent.manager
        informers: list[Informer[Any]] = [self._nodes, self._pods, self._properties, *self._apis.informers]
        for informer in informers:
            manager.add_informer(informer, required=False)
        try:
            await self._wait_for_caches()
            await self._keep_reporting(own_facts)
        finally:
            await asyncio.gather(*map(manager.remove_informer, informers))

    async def _wait_for_caches(self) -> None:
        """Past the timeout, health is reported without capacity."""
        deadline = time.monotonic() + self._agent.manager.cache_sync_timeout
        try:
            await self._nodes.wait_synced(deadline - time.monotonic())
            await self._pods.wait_synced(max(deadline - time.monotonic(), 0.1))
        except KubeError as error:
            self._counting.make(error)

    async def _keep_reporting(self, own_facts: Callable[[], Obj]) -> None:
        complaint = Complaint("write the cluster report")
        while True:
            interval = self._mailbox.heartbeat.report_millis / 1000
            if self._mailbox.is_open:
                await self._look(interval)
                try:
                    await self._mailbox.answer("cluster", self._report(own_facts()))
                    complaint.settle()
                except KubeError as error:
                    complaint.make(error)
                await asyncio.sleep(min(_SPACING_SECONDS, interval))
            next_look = self._probed_at + interval - time.monotonic()
            if self._apis.is_settling and not self._fault:
                next_look = min(next_look, _SPACING_SECONDS)
            await self.waker.sleep(max(next_look, 0) if self._mailbox.is_open else None)

    async def _look(self, interval: float) -> None:
        if self._health.healthy is None:
            self._health.healthy = self._reported().get("healthy")
        if (now := time.monotonic()) - self._probed_at >= interval * 0.9:
            self._probed_at, timing = now, self._mailbox.heartbeat
            self._fault = await readiness.probe(self._agent.member) or self._lapse()
            threshold = timing.failure_millis if self._fault else timing.success_millis
            # Ticks are never exactly even, and a threshold of three must not take a fourth.
            self._health.note(not self._fault, now, threshold / 1000 - interval * 0.1)
        if not self._fault:
            try:
                async with asyncio.timeout(_SURVEY_SECONDS):
                    await self._apis.refresh()
                self._surveying.settle()
            except (KubeError, TimeoutError) as error:
                self._surveying.make(str(error) or "no answer")

    def _lapse(self) -> str:
        """Without its Lease the agent applies nothing, and its Works' status stands still."""
        return "" if self._agent.member.fence.is_open else "the agent cannot renew its leader Lease there"

    def _reported(self) -> Obj:
        reported = self._mailbox.answered("cluster")
        return reported if reported.get("clusterID") == self._agent.cluster_id else {}

    def _report(self, own_facts: Obj) -> Obj:
        """What is not known at the moment stays as it was reported."""
        reported = self._reported()
        report = reported | own_facts | self._apis.facts(reported)
        if self._nodes.synced and self._pods.synced:
            self._counting.settle()
            report |= capacity.summarize(self._nodes.items(), self._usage)
            report["resourceSummary"] |= capacity.details(self._nodes.items(), self._usage)
        if self._properties.synced:
            report["ownProperties"] = next(iter(self._properties.items()), None) or None
        report |= {
            "clusterID": self._agent.cluster_id,
            "agentVersion": __version__,
            "abilities": sorted(ABILITIES),
            "abilitiesVersion": __version__,
            "healthy": self._health.healthy,
            "message": None if self._health.healthy else self._fault or reported.get("message"),
        }
        return {key: value for key, value in report.items() if value is not None}
