"""The agent's life under one identity: heartbeat, report, and do as the membership order says."""

import asyncio
import logging
from dataclasses import replace

from pennant_agent.lookups.answers import Answerer
from pennant_agent.lookups.service import LookupService
from pennant_agent.membership.authorities import certificates
from pennant_agent.membership.context import Agent
from pennant_agent.membership.failure_log import Complaint
from pennant_agent.membership.heartbeat import keep_beating
from pennant_agent.membership.membership_work import Mailbox
from pennant_agent.membership.reporter import Reporter
from pennant_agent.membership.secrets import Identity, Link
from pennant_agent.membership.tokens import Tokens
from pennant_agent.membership.waker import Waker
from pennant_agent.work.service import WorkService
from pennant_common.api.cluster import LeftBehind, Orphan
from pennant_common.api.conditions import timestamp
from pennant_common.api.limits import STATUS_ENTRIES, clip
from pennant_common.api.membership import Departure, MembershipOrder
from pennant_common.kube.errors import KubeError
from pennant_common.kube.objects import Obj
from pennant_common.kube.pacing import backoff

_SUSPENDED = "The cluster is suspended, so nothing is removed; clear spec.suspend, or leave with --keep"

log = logging.getLogger(__name__)


class Session:
    def __init__(self, agent: Agent, link: Link, identity: Identity) -> None:
        self._agent = agent
        self._link = link
        self._identity = identity
        self._authorities = sorted(certificates(link.ca_pem))[:STATUS_ENTRIES]
        self._tokens = Tokens(agent, link, identity, on_change=lambda: self._reporter.waker.wake())
        self._hub = agent.connect(replace(link.credentials(""), source=self._tokens))
        self._mailbox = Mailbox(self._hub, link.namespace)
        self._reporter = Reporter(agent, self._mailbox)
        self._applier = WorkService(
            hub=self._hub,
            member=agent.member,
            discovery=agent.discovery,
            manager=agent.manager,
            cluster=link.cluster,
            private_key=identity.private_key,
            pods=self._reporter.unready_pods,
            workers=agent.work_workers,
            concurrency=agent.apply_concurrency,
            on_orphans=self._reporter.waker.wake,
        )
        answerer = Answerer(agent.member, agent.discovery, self._applier, enabled=agent.answers_lookups)
        self._lookups = LookupService(self._hub, link.cluster, answerer)
        self._has_let_go = False

    async def run(self) -> None:
        """Until cancelled, which touches nothing on the member."""
        manager, mailbox = self._agent.manager, self._mailbox
        async with self._hub:
            manager.add_informer(mailbox.informer, required=False)
            try:
                async with asyncio.TaskGroup() as group:
                    group.create_task(keep_beating(self._hub, self._link.namespace, mailbox, self._tokens))
                    group.create_task(self._tokens.keep_renewing(mailbox))
                    group.create_task(self._reporter.run(self._own_facts))
                    group.create_task(self._keep_obeying())
                    group.create_task(self._lookups.run())
            finally:
                await self._applier.stop()
                await manager.remove_informer(mailbox.informer)

    async def _keep_obeying(self) -> None:
        complaint, waker, passes = Complaint("follow the hub's order"), Waker(), 0
        self._mailbox.on_news(waker.wake)
        while True:
            try:
                is_done = self._mailbox.order is None or await self._obey(self._mailbox.order)
                complaint.settle()
            except KubeError as error:
                complaint.make(error)
                is_done = False
            passes = 0 if is_done else passes + 1
            await waker.sleep(None if is_done else backoff(passes, 0.2, 5))

    async def _obey(self, order: MembershipOrder) -> bool:
        self._applier.suspend(order.suspend)
        if order.state == "Join":
            self._has_let_go = False
            await self._applier.join()
            return True
        if self._mailbox.is_closed:
            # An order that the hub no longer stands behind is not carried on with.
            if self._has_let_go:
                await self._forget_identity()
            return True
        return await self._leave(order)

    async def _leave(self, order: MembershipOrder) -> bool:
        generation = self._mailbox.generation
        try:
            is_held = order.cleanup and order.suspend
            blockers = [_SUSPENDED] if is_held else await self._applier.leave(order.cleanup)
        except KubeError as error:
            blockers = [str(error)]
        shown = [clip(blocker) for blocker in blockers[:STATUS_ENTRIES]]
        await self._mailbox.answer(
            "departure", Departure(observed_generation=generation, blockers=shown).dump()
        )
        # Only now: a hub that is starting refuses for a moment too, and must still get this answer.
        self._has_let_go = not blockers
        return not blockers

    async def _forget_identity(self) -> None:
        stored = self._agent.secrets.identity()
        if stored.private_key == self._identity.private_key:
            log.info("left the fleet; `helm uninstall pennant-agent -n pennant-system` removes the agent")
            await self._agent.secrets.save(
                Identity(
                    used_join=stored.used_join,
                    pending_join=stored.pending_join,
                    pending_key=stored.pending_key,
                )
            )

    def _own_facts(self) -> Obj:
        facts: Obj = {
            "credentialExpiry": self._tokens.expiry and timestamp(self._tokens.expiry),
            "hasRecoveryToken": self._tokens.can_recover or None,
            "hubAuthorities": self._authorities or None,
        }
        if (orphans := self._applier.orphans()) is not None:
            shown = [Orphan(**o._asdict()).dump() for o in orphans[:STATUS_ENTRIES]]
            facts |= {"orphans": shown or None, "orphanCount": len(orphans) or None}
        if (left := self._applier.left_behind()) is not None:
            listed = [
                LeftBehind(**each.identity._asdict(), message=each.why, placement=each.placement).dump()
                for each in left[:STATUS_ENTRIES]
            ]
            facts |= {"leftBehind": listed or None, "leftBehindCount": len(left) or None}
        return facts
