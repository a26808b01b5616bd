"""Writes the conditions and facts in `MemberCluster.status`, and the health taints."""

import logging
from collections.abc import Callable
from dataclasses import replace

import orjson

from pennant_common.api.conditions import find, settle
from pennant_common.kube.objects import Key, Obj
from pennant_common.runtime.controller import DONE, Controller, Result
from pennant_hub.clusters import metrics
from pennant_hub.clusters.conditions import Evidence, Problem, conditions_of, is_silent, taints_of
from pennant_hub.clusters.credentials import lifetime_of
from pennant_hub.clusters.heartbeats import Beat, Heartbeats
from pennant_hub.clusters.liveness import Pulse
from pennant_hub.clusters.membership_work import Exchanges
from pennant_hub.clusters.rate_limit import ReportSpacing
from pennant_hub.clusters.report import Report
from pennant_hub.clusters.settings import ClusterSettings
from pennant_hub.clusters.view import ClusterView
from pennant_hub.clusters.writer import patch_cluster, replace_status
from pennant_hub.context import Hub

log = logging.getLogger(__name__)


class ClusterStatusController:
    def __init__(
        self, hub: Hub, settings: ClusterSettings, exchanges: Exchanges, heartbeats: Heartbeats
    ) -> None:
        self._hub = hub
        self._settings = settings
        self._exchanges = exchanges
        self._heartbeats = heartbeats
        self.amend: Callable[[ClusterView, list[Obj]], list[Obj]] = lambda _, conditions: conditions
        """Where hosted import has its say."""
        self._problems: dict[str, Problem] = {}
        self._heard: set[str] = set()  # a heartbeat tells nothing new of these
        self._spacing = ReportSpacing(hub.clock)
        self.controller = Controller("cluster-status", self.reconcile, workers=settings.cluster_workers)
        self.controller.watch(hub.clusters, lambda cluster: [cluster.name])
        self.controller.watch(heartbeats.informer, lambda beat: [beat.cluster], changed=self._is_news)
        self.controller.watch(exchanges.informer, lambda exchange: [exchange.cluster])

    def note_problem(self, name: str, problem: Problem | None) -> None:
        if self._problems.pop(name, None) != problem:
            self.controller.enqueue(name)
        if problem:
            self._problems[name] = problem

    async def reconcile(self, name: str) -> Result:
        self._heard.discard(name)
        cluster = self._hub.clusters.get(Key("", name))
        if cluster is None:
            self._forget(name)
            return DONE
        evidence, recheck = await self._gather(cluster)
        conditions = self.amend(cluster, conditions_of(evidence))
        cluster = await self._write_taints(cluster, conditions, evidence.now)
        await self._write_status(cluster, conditions, evidence)
        self._announce(evidence, conditions)
        if evidence.pulse is Pulse.HEARD:
            self._heard.add(name)
        return Result(after=recheck)

    async def _gather(self, cluster: ClusterView) -> tuple[Evidence, float | None]:
        seconds = self._settings.lease_seconds(cluster)
        verify = cluster.joined and not is_silent(cluster.stored.conditions)
        pulse, recheck = await self._heartbeats.judge(cluster, seconds, verify=verify)
        exchange = self._exchanges.of(cluster)
        report, next_report = self._spacing.take(cluster.name, exchange.report)
        evidence = Evidence(
            cluster=cluster,
            exchange=replace(exchange, report=report),
            has_spoken=self._heartbeats.has_spoken(cluster),
            pulse=pulse,
            lease_seconds=seconds,
            now=self._hub.clock.now().timestamp(),
            problem=self._problems.get(cluster.name),
        )
        expiry = evidence.report.credential_expiry if evidence.report else None
        if recheck is None and expiry and expiry > evidence.now:
            recheck = min(expiry - evidence.now, 3600)
        return evidence, min(filter(None, (recheck, next_report)), default=None)

    async def _write_taints(self, cluster: ClusterView, conditions: list[Obj], now: float) -> ClusterView:
        taints = taints_of(cluster.taints, conditions, now)
        if taints == cluster.taints:
            return cluster
        return await patch_cluster(
            self._hub, cluster, {"spec": {"taints": [t.dump() for t in taints] or None}}
        )

    async def _write_status(self, cluster: ClusterView, conditions: list[Obj], evidence: Evidence) -> None:
        """With no usable report, the last known facts stay."""
        stored, report = cluster.stored, evidence.report
        settled = settle(conditions, stored.conditions, stored.generation, evidence.now)
        status = {"conditions": settled, "observedGeneration": stored.generation}
        if report and (report.facts != stored.facts or report.apis is not stored.apis):
            await replace_status(self._hub, cluster, status | _facts(report))
        elif tuple(settled) != stored.conditions:
            await patch_cluster(self._hub, cluster, {"status": status}, "status")

    def _announce(self, evidence: Evidence, conditions: list[Obj]) -> None:
        cluster, events, ready = evidence.cluster, self._hub.events, find(conditions, "Ready") or {}
        if not evidence.joined:
            return
        metrics.READY.labels(cluster.name).set(ready["status"] == "True")
        if evidence.report and evidence.report.credential_expiry:
            metrics.CREDENTIAL_EXPIRY.labels(cluster.name).set(evidence.report.credential_expiry)
        if evidence.exchange.order and (credential := evidence.exchange.order.credential):
            metrics.CREDENTIAL_LIFETIME.labels(cluster.name).set(lifetime_of(credential))
        if not cluster.joined:
            events.normal(cluster.reference, "Joined", "The agent has joined.")
        before = find(cluster.stored.conditions, "Ready") or {}
        if ready["reason"] == before.get("reason") or ready["reason"].startswith("Waiting"):
            return
        if ready["status"] != before.get("status"):
            metrics.TRANSITIONS.labels(ready["status"]).inc()
        log.info("Ready is %s: %s", ready["status"], ready["message"])
        record = events.normal if ready["status"] == "True" else events.warning
        record(cluster.reference, ready["reason"], ready["message"])

    def _is_news(self, old: Beat, new: Beat) -> bool:
        return old.holder != new.holder or new.cluster not in self._heard

    def _forget(self, name: str) -> None:
        self._problems.pop(name, None)
        self._spacing.forget(name)
        metrics.forget(name)


def _facts(report: Report) -> Obj:
    apis = {"apiEnablements": report.apis.enablements()} if report.apis else {}
    return {**orjson.loads(report.facts), **apis}
