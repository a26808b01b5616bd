"""The agent's tokens for the hub, and the renewals of them and of the hub's CA in the membership order."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from dataclasses import replace

from pydantic import ValidationError

from pennant_agent.membership import metrics
from pennant_agent.membership.authorities import learn
from pennant_agent.membership.context import Agent
from pennant_agent.membership.failure_log import Complaint
from pennant_agent.membership.membership_work import Mailbox
from pennant_agent.membership.secrets import Identity, Link
from pennant_agent.membership.waker import Waker
from pennant_common.api.conditions import timestamp
from pennant_common.api.membership import Credential, MembershipOrder
from pennant_common.api.names import MEMBERSHIP_WORK
from pennant_common.api.resources import WORKS
from pennant_common.kube import identity as kube
from pennant_common.kube.errors import Forbidden, KubeError, Unauthorized
from pennant_common.kube.objects import dig
from pennant_common.kube.pacing import backoff
from pennant_common.protocol import joining, sealing

_REJOIN = "run `pennant join NAME --member-kubeconfig FILE` again, which keeps the workloads"
_FETCH_SECONDS = 5
_FETCH_SPACING_SECONDS = 2

log = logging.getLogger(__name__)


class Tokens:
    """The source of identity for the agent's client of the hub. `on_change` hears of what it reports."""

    def __init__(self, agent: Agent, link: Link, identity: Identity, on_change: Callable[[], object]) -> None:
        self.key = joining.fingerprint(sealing.public_key_of(identity.private_key))
        self._agent = agent
        self._link = link
        self._private_key = identity.private_key
        self._on_change = on_change
        self._recovery_token = identity.recovery_token
        self._rejected_recovery_token = ""
        self._fetching = asyncio.Lock()
        self._fetched_at = -math.inf
        self._use(identity.token)

    @property
    def expiry(self) -> float | None:
        return self._facts.expires if self._facts else None

    @property
    def can_recover(self) -> bool:
        return self._recovery_token not in ("", self._rejected_recovery_token)

    async def current(self, rejected: kube.Identity | None = None) -> kube.Identity:
        """When the hub rejects the token, look for a renewal that was missed."""
        if rejected is not None and self._recovery_token:
            async with self._fetching:
                if rejected == self._bearer and time.monotonic() - self._fetched_at > _FETCH_SPACING_SECONDS:
                    await self._fetch_renewal()
        return self._bearer

    def explain(self, error: KubeError) -> str:
        if isinstance(error, Unauthorized) and self.expiry and self.expiry < time.time():
            fix = "waiting for pennant-hub to renew it" if self.can_recover else _REJOIN
            return f"the token for the hub expired at {timestamp(self.expiry)}; {fix}"
        if isinstance(error, Unauthorized | Forbidden):
            return f"the hub no longer accepts this agent ({error.message}); if that is not meant, {_REJOIN}"
        return str(error)

    async def keep_renewing(self, mailbox: Mailbox) -> None:
        complaint, waker = Complaint("take the renewed credentials"), Waker()
        mailbox.on_news(waker.wake)
        while True:
            try:
                if mailbox.order:
                    await self._take(mailbox.order)
            except (KubeError, sealing.SealError) as error:
                complaint.make(error)
                await waker.sleep(backoff(complaint.failures, 1, 60))
            else:
                complaint.settle()
                await waker.sleep()

    async def _take(self, order: MembershipOrder) -> None:
        """The supervisor sees the Secret change, and connects again if that changes whom to trust."""
        is_renewed = order.credential and self._open(order.credential)
        if order.recovery and order.recovery.key == self.key:
            token = self._unseal(order.recovery.sealed, joining.recovery_purpose(self._link.cluster))
            if token != self._recovery_token:
                self._recovery_token = token
                self._on_change()
        stored = self._agent.secrets.identity()
        wanted = replace(stored, token=self._token, recovery_token=self._recovery_token)
        if order.authorities:
            wanted = wanted.having(learn(self._link.ca_pem, stored.learned, order.authorities))
        if stored.private_key == self._private_key and wanted != stored:
            await self._agent.secrets.save(wanted)
        if self._recovery_token and (is_renewed or not self.can_recover):
            # A broken one must show before it is needed, and a starting hub's refusal must not stick.
            await self._fetch_renewal()

    async def _fetch_renewal(self) -> None:
        """The mailbox then gets the same order, and `_take` stores the token."""
        token, could_recover = self._recovery_token, self.can_recover
        try:
            async with self._agent.connect(self._link.credentials(token)) as hub:
                work = await hub.unthrottled(_FETCH_SECONDS).get(WORKS, MEMBERSHIP_WORK, self._link.namespace)
            self._rejected_recovery_token = ""
            if self._open(Credential.parse(dig(work, "spec", "membership", "credential"))):
                log.info("fetched a renewed token with the recovery token")
        except (Unauthorized, Forbidden):
            self._rejected_recovery_token = token
        except (KubeError, ValidationError, sealing.SealError) as error:
            log.debug("cannot fetch a renewed token: %s", type(error).__name__)
        self._fetched_at = time.monotonic()
        if self.can_recover != could_recover:
            self._on_change()

    def _open(self, credential: Credential) -> bool:
        """Use it if it is this agent's, and new. A restored hub may offer an older one."""
        if credential.key != self.key:
            return False
        token = self._unseal(credential.sealed, joining.token_purpose(self._link.cluster))
        facts = joining.read_token(token)
        if token == self._token or (facts and self._facts and facts.issued < self._facts.issued):
            return False
        self._use(token)
        return True

    def _unseal(self, sealed: str, purpose: str) -> str:
        return sealing.unseal(sealed, self._private_key, purpose).decode()

    def _use(self, token: str) -> None:
        self._bearer = kube.Identity(kube.bearer(token))
        self._token, self._facts = token, joining.read_token(token)
        metrics.CREDENTIAL_EXPIRY.set(self.expiry or 0)
