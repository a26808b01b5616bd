"""A hosted agent's hold on its member: connect, report, and stop when a restart is called for."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pennant_agent.hosted import access, lease_takeover
from pennant_agent.hosted.report import Reporting
from pennant_agent.membership.failure_log import Complaint
from pennant_agent.membership.secrets import Secrets
from pennant_common.api.names import SYSTEM_NAMESPACE
from pennant_common.kube.client import Client
from pennant_common.kube.credentials import Credentials
from pennant_common.kube.errors import Forbidden, KubeconfigError, KubeError, Unauthorized
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj, annotations_of, dig
from pennant_common.kube.pacing import backoff
from pennant_common.kube.resources import LEASES, SECRETS
from pennant_common.protocol import hosting, joining, sealing
from pennant_common.runtime.manager import Manager

_TICK_SECONDS = 0.25
_TICKS_TO_A_CHECK = 80

log = logging.getLogger(__name__)


class Guest:
    """A process keeps one connection for life. To change it, it exits, and its pod starts it again."""

    def __init__(
        self, manager: Manager, namespace: str, kubeconfig: Path, connect: Callable[[Credentials], Client]
    ) -> None:
        self._manager = manager
        self._namespace = namespace
        self._kubeconfig = kubeconfig
        self._connect = connect
        self._reporting = Reporting(manager.client, namespace)
        self._report = hosting.AgentReport()

    @property
    def cluster_id(self) -> str:
        return self._report.cluster_id

    async def connect(self) -> Client:
        """Wait until a kubeconfig works and this agent's turn has come. The election moves to the member."""
        complaint = Complaint("reach the member")
        while True:
            try:
                if member := await self._attempt():
                    complaint.settle()
                    self._manager.exit_stack.push_async_callback(member.close)
                    self._manager.lease_client = member
                    return member
                complaint.make(self._report.refusal or self._report.waits)
            except KubeError as error:
                self._report = replace(self._report, waits=str(error))
                complaint.make(error)
            await self._reporting.send(self._report, verify=True)
            await asyncio.sleep(backoff(complaint.failures, 0.25, 15))

    def follow(self, member: Client, secrets: Secrets, not_ready: Callable[[], str | None]) -> None:
        """Keep reporting to the host, and keep the member's equipment up to date."""
        from pennant_agent.hosted import member_setup

        leases = Informer(member, LEASES, SYSTEM_NAMESPACE, fields=f"metadata.name={lease_takeover.LEASE}")
        self._manager.add_informer(leases, required=False)
        self._manager.add_task(
            "hosted", lambda: self._keep_following(member, leases, secrets, not_ready), leader_only=False
        )
        self._manager.add_task("equipment", lambda: member_setup.upgrade(member))

    async def _keep_following(
        self, member: Client, leases: Informer[Obj], secrets: Secrets, not_ready: Callable[[], str | None]
    ) -> None:
        stamp, tick = self._stamp(), 0
        while True:
            tick += 1
            lease, is_due = (
                leases.get(Key(SYSTEM_NAMESPACE, lease_takeover.LEASE)),
                tick % _TICKS_TO_A_CHECK == 0,
            )
            if lease_takeover.successor(lease, self._report.tenure):
                return self._restart("the agent on another host takes over")
            if stamp != (stamp := self._stamp()) and self._has_new_kubeconfig():
                return self._restart("the kubeconfig has changed")
            if is_due and await self._recheck(member):
                return self._restart("the new kubeconfig works now")
            if is_due and self._manager.leading and not member.fence.is_open:
                await _provide_again(member)
            holder = dig(lease, "spec", "holderIdentity")
            waits = not_ready() if self._manager.leading or not holder else _held_by(holder)
            if secrets.informer.synced:
                report = replace(self._report, key=_key_of(secrets), waits=waits or "")
                await self._reporting.send(report, verify=is_due)
            await asyncio.sleep(_TICK_SECONDS)

    async def _attempt(self) -> Client | None:
        link = await self._manager.client.get(
            SECRETS, joining.LINK_SECRET, self._namespace, metadata_only=True
        )
        terms = annotations_of(link)
        self._report = hosting.AgentReport(tenure=terms.get(hosting.TENURE, ""))
        contexts = access.contexts_of(self._kubeconfig)
        self._report = replace(self._report, tried=contexts[0])
        # Only a file that the hub wrote holds a fallback. In any other, the contexts are other clusters.
        for context in contexts if terms.get(hosting.EXPECTED_CLUSTER) else contexts[:1]:
            try:
                member, cluster_id = await self._open(context, terms.get(hosting.EXPECTED_CLUSTER, ""))
            except KubeError as error:
                self._report = replace(self._report, refusal=self._report.refusal or str(error))
            else:
                self._report = replace(self._report, cluster_id=cluster_id)
                return await self._take_turn(member)
        return None

    async def _open(self, context: str, expected: str) -> tuple[Client, str]:
        member = self._connect(Credentials.load(self._kubeconfig, context))
        try:
            return member, await access.check(member, expected)
        except BaseException:
            await member.close()
            raise

    async def _take_turn(self, member: Client) -> Client | None:
        from pennant_agent.hosted import member_setup  # it loads every API model, which no other agent needs

        try:
            await member_setup.provide(member)
            later = await lease_takeover.claim(member, self._report.tenure)
        except BaseException:
            await member.close()
            raise
        if not later:
            return member
        await member.close()
        self._report = replace(
            self._report, superseded=later, waits="the agent on another host has taken over"
        )
        return None

    async def _recheck(self, member: Client) -> bool:
        """Note whether the first kubeconfig works. Gives whether it should replace the fallback."""
        is_first = member.credentials.context == self._report.tried
        try:
            other, _ = await self._open(self._report.tried, self._report.cluster_id)
            await other.close()
            if is_first:
                self._report = replace(self._report, refusal="")
        except KubeError as error:
            # A member that is merely away is for Ready to tell.
            if not is_first or isinstance(error, Unauthorized | Forbidden | KubeconfigError):
                self._report = replace(self._report, refusal=str(error))
            return False
        return not is_first

    def _stamp(self) -> int | None:
        try:
            return self._kubeconfig.stat().st_mtime_ns
        except OSError:
            return None

    def _has_new_kubeconfig(self) -> bool:
        try:
            return access.contexts_of(self._kubeconfig)[0] != self._report.tried
        except KubeconfigError:
            return False  # what is loaded keeps working

    def _restart(self, why: str) -> None:
        log.info("stopping, because %s", why)
        self._manager.stop()


async def _provide_again(member: Client) -> None:
    """Someone may have deleted the Lease's namespace, which looks empty."""
    from pennant_agent.hosted import member_setup

    try:
        await member_setup.provide(member)
    except KubeError as error:
        log.warning("cannot restore what the Lease needs: %s", error)


def _held_by(holder: str) -> str:
    return (
        f"{holder} holds the Lease {SYSTEM_NAMESPACE}/{lease_takeover.LEASE} on the member; "
        "if that is an agent that was installed there, uninstall it"
    )


def _key_of(secrets: Secrets) -> str:
    private_key = secrets.identity().private_key
    try:
        return joining.fingerprint(sealing.public_key_of(private_key)) if private_key else ""
    except ValueError:
        return ""
