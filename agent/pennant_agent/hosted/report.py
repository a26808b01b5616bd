"""Writes the report that the host passes on to the hub."""

import time
from dataclasses import asdict

from pennant_agent.membership.failure_log import Complaint
from pennant_common.api.limits import clip
from pennant_common.kube.client import Client
from pennant_common.kube.errors import KubeError
from pennant_common.kube.pacing import backoff
from pennant_common.kube.resources import CONFIG_MAPS
from pennant_common.protocol.hosting import REPORT_CONFIG_MAP, AgentReport


class Reporting:
    def __init__(self, home: Client, namespace: str) -> None:
        self._home = home.unfenced().unthrottled(10)
        self._namespace = namespace
        self._sent: AgentReport | None = None
        self._retry_at = 0.0
        self._complaint = Complaint("report to the host")

    async def send(self, report: AgentReport, *, verify: bool = False) -> None:
        """With `verify`, an unchanged report is compared with the stored one: another pod may write it."""
        if (report == self._sent and not verify) or time.monotonic() < self._retry_at:
            return
        where = CONFIG_MAPS, REPORT_CONFIG_MAP, self._namespace
        data = {key: clip(value, 500) for key, value in asdict(report).items()}
        try:
            if report != self._sent or (await self._home.get(*where)).get("data") != data:
                await self._home.patch(*where, {"data": data}, metadata_only=True)
        except KubeError as error:
            self._complaint.make(error)
            self._retry_at = time.monotonic() + backoff(self._complaint.failures, 0.25, 15)
        else:
            self._complaint.settle()
            self._sent = report
