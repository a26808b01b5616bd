"""All that the hub knows about one hosted cluster at one moment, and what follows from it."""

from dataclasses import dataclass

from pennant_common.api.conditions import find
from pennant_common.api.membership import Invitation
from pennant_common.protocol import joining
from pennant_common.protocol.hosting import AgentReport
from pennant_hub.clusters.conditions import is_silent
from pennant_hub.clusters.view import ClusterView
from pennant_hub.hosted.kubeconfigs import Kubeconfig, Offer
from pennant_hub.hosted.settings import Settings
from pennant_hub.hosted.works import AGENT, CREDENTIAL, KUBECONFIG, HostedWork


def host_of(cluster: ClusterView) -> str:
    hosted = cluster.stored.spec.hosted
    return hosted.hosting_cluster if hosted else ""


@dataclass(frozen=True)
class HostedState:
    cluster: ClusterView
    host: ClusterView | None = None
    settings: Settings | None = None
    hub_url: str = ""
    """Empty where none is known that a pod on this host can use."""
    lineage: str = ""
    offer: Offer | None = None
    proven: Kubeconfig | None = None
    works: tuple[HostedWork, ...] = ()
    invitation: Invitation | None = None
    has_spoken: bool = False

    @property
    def host_name(self) -> str:
        return host_of(self.cluster)

    @property
    def agent_work(self) -> HostedWork | None:
        return self._work(AGENT)

    @property
    def kubeconfig_work(self) -> HostedWork | None:
        return self._work(KUBECONFIG)

    @property
    def former_works(self) -> list[HostedWork]:
        return [work for work in self.works if work.host != self.host_name]

    @property
    def host_key(self) -> str | None:
        """None where the host cannot take this agent. One that is leaving takes no new guests."""
        if self.host is None or not self.host.joined or (self.host.leaving and not self.agent_work):
            return None
        return self.host.public_key

    @property
    def kubeconfigs(self) -> list[Kubeconfig]:
        """A new one goes first. The proven one stays behind it, so that a bad one costs nothing."""
        offered = self.offer.kubeconfig if self.offer else None
        return [each for each in (None if offered == self.proven else offered, self.proven) if each]

    @property
    def credential_to_run(self) -> str:
        """The kubeconfig's revision that the pod names. A change restarts the pod, so it waits for the host.

        The first pod cannot start before its Secret is there, and names what is on the way.
        """
        if self.kubeconfig_work and self.kubeconfig_work.applied:
            return self.kubeconfig_work.annotations.get(CREDENTIAL, "")
        if self.agent_work:
            return self.agent_work.annotations.get(CREDENTIAL, "")
        return self.kubeconfigs[0].revision if self.kubeconfigs else ""

    @property
    def tenure(self) -> str:
        """Empty until the present host has been given one."""
        tenure = self.cluster.stored.spec.host_tenure
        return f"{self.lineage}/{tenure.number}" if tenure and tenure.host == self.host_name else ""

    @property
    def report(self) -> AgentReport | None:
        work = self.agent_work
        return work.report if work and self.tenure and work.report.tenure == self.tenure else None

    @property
    def key(self) -> str:
        return joining.fingerprint(self.cluster.public_key) if self.cluster.public_key else ""

    @property
    def has_identity(self) -> bool:
        """Whether the agent on the present host has joined, and not merely its predecessor."""
        tenure = self.cluster.stored.spec.host_tenure
        return bool(self.tenure and tenure and self.has_spoken and self.key != (tenure.previous_key or ""))

    @property
    def is_in(self) -> bool:
        return self.has_identity and self.cluster.stored.spec.join_request is None

    @property
    def is_proven(self) -> bool:
        """Whether the agent is in, and reaches the pinned cluster with the first kubeconfig."""
        report, kubeconfigs = self.report, self.kubeconfigs
        return bool(
            self.is_in
            and report
            and kubeconfigs
            and (report.tried, report.refusal) == (kubeconfigs[0].revision, "")
            and report.cluster_id == self.cluster.cluster_id
        )

    def next_tenure(self, now: float) -> int:
        """Above all earlier ones, those of an earlier import under this name too."""
        tenure, rival = self.cluster.stored.spec.host_tenure, self.report.superseded if self.report else ""
        return max(
            int(now), tenure.number + 1 if tenure else 0, int(rival[:12]) + 1 if rival.isdecimal() else 0
        )

    @property
    def needs_tenure(self) -> bool:
        """A later one than its own can be on the cluster after a hub restore."""
        return not self.tenure or bool(self.report and self.report.superseded.isdecimal())

    @property
    def needs_join(self) -> bool:
        """After a join token has expired, or the agent's identity is lost or out of date."""
        if self.cluster.stored.spec.join_request:
            return False
        said = self.cluster.stored.conditions
        lost = is_silent(said) and self.report is not None and self.report.key != self.key
        return (
            not self.has_identity or lost or (find(said, "Ready") or {}).get("reason") == "CredentialExpired"
        )

    def _work(self, part: str) -> HostedWork | None:
        return next((w for w in self.works if (w.host, w.part) == (self.host_name, part)), None)
