"""Runs an enrolment and a session, as the two Secrets call for them."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import partial

from pennant_agent.membership.authorities import trusted
from pennant_agent.membership.context import Agent
from pennant_agent.membership.enrolment import Enrolment
from pennant_agent.membership.failure_log import Complaint
from pennant_agent.membership.secrets import Identity, Link
from pennant_agent.membership.session import Session
from pennant_agent.membership.waker import Waker
from pennant_common.kube.errors import KubeconfigError
from pennant_common.protocol.joining import LINK_SECRET

Job = Callable[[], Coroutine[None, None, None]]

_JOIN = "`pennant join NAME --member-kubeconfig FILE`"

log = logging.getLogger(__name__)


def wants_to_join(link: Link, identity: Identity) -> bool:
    return link.join_id not in ("", identity.used_join)


def obstacle(link: Link, identity: Identity, cluster_id: str) -> str | None:
    """Why the stored identity cannot be used. Where it can, it serves until a new join has succeeded."""
    if not identity.token or not identity.private_key:
        return "this cluster is not a member"
    if identity.cluster_id != cluster_id:
        return "the stored identity was copied from another cluster"
    if identity.cluster_name != link.cluster:
        return f"the stored identity is for the name {identity.cluster_name}"
    if identity.hub_url != link.url and wants_to_join(link, identity):
        return "the stored identity is for another hub"
    return None


def link_in_use(link: Link, identity: Identity) -> Link:
    """A member that asks its hub for another name keeps the one it has, until the hub agrees."""
    is_member = identity.cluster_name and identity.hub_url == link.url
    return (
        replace(link, cluster=identity.cluster_name) if is_member and wants_to_join(link, identity) else link
    )


class _Slot:
    """At most one task, replaced when what it was started for changes."""

    def __init__(self, group: asyncio.TaskGroup) -> None:
        self._group = group
        self._purpose: object = None
        self._task: asyncio.Task[None] | None = None

    async def hold(self, purpose: object, job: Job | None) -> None:
        if purpose == self._purpose:
            return
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        self._purpose, self._task = purpose, self._group.create_task(job()) if job else None


class Supervisor:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._waker = Waker()
        self._joining = Complaint("join")
        agent.secrets.informer.on_change(self._waker.wake)

    def not_ready(self) -> str | None:
        """A hub that is away does not count, and neither does having left it."""
        secrets = self._agent.secrets
        link, identity = secrets.link(), secrets.identity()
        if link is None:
            return f"the Secret {secrets.namespace}/{LINK_SECRET} is missing; run {_JOIN}"
        problem = obstacle(link, identity, self._agent.cluster_id)
        if problem and wants_to_join(link, identity):
            return self._joining.message or "joining the hub"
        has_left = identity.used_join and not identity.token
        return f"{problem}; run {_JOIN}" if problem and not has_left else None

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            enrolment, session, said = _Slot(group), _Slot(group), None
            while True:
                link, identity = self._agent.secrets.link(), self._agent.secrets.identity()
                if link and wants_to_join(link, identity):
                    await enrolment.hold(link, partial(self._enrol, link))
                else:
                    await enrolment.hold(None, None)
                    if (problem := self.not_ready()) and problem != said:
                        log.warning("%s", said := problem)
                link = link and link_in_use(link, identity)
                if link and obstacle(link, identity, self._agent.cluster_id) is None:
                    link = replace(link, join_token="", ca_pem=trusted(link.ca_pem, identity.learned))
                    await session.hold((link, identity.private_key), partial(self._serve, link, identity))
                else:
                    await session.hold(None, None)
                await self._waker.sleep()

    async def _enrol(self, link: Link) -> None:
        agent, self._joining = self._agent, Complaint("join")
        await Enrolment(link, agent.secrets, agent.cluster_id, agent.connect, self._joining).run()

    async def _serve(self, link: Link, identity: Identity) -> None:
        try:
            session = Session(self._agent, link, identity)
        except (KubeconfigError, ValueError) as error:
            log.error("cannot use the stored hub address or identity (%s); run %s again", error, _JOIN)
        else:
            await session.run()
