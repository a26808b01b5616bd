"""Trades a join token for an identity: claim the name with a new key, then open the sealed token."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace

from pydantic import ValidationError

from pennant_agent.membership.failure_log import Complaint
from pennant_agent.membership.secrets import Identity, Link, Secrets
from pennant_common.api.membership import Claim, MembershipOrder
from pennant_common.api.names import MEMBERSHIP_WORK, cluster_of
from pennant_common.api.resources import WORKS
from pennant_common.kube.client import Client
from pennant_common.kube.credentials import Credentials
from pennant_common.kube.errors import Forbidden, KubeError, Unauthorized
from pennant_common.kube.objects import dig
from pennant_common.kube.pacing import backoff
from pennant_common.protocol import joining, sealing

_NEW_TOKEN = "get a new one with `pennant token create NAME`"

log = logging.getLogger(__name__)


class JoinRefused(KubeError):
    pass


class Enrolment:
    def __init__(
        self,
        link: Link,
        secrets: Secrets,
        cluster_id: str,
        connect: Callable[[Credentials], Client],
        complaint: Complaint,
    ) -> None:
        self._link = link
        self._secrets = secrets
        self._cluster_id = cluster_id
        self._connect = connect
        self._complaint = complaint

    async def run(self) -> None:
        """Try until it works. A refusal can end, as when the hub's RBAC catches up or a rival leaves."""
        while True:
            try:
                await self._join()
            except (Unauthorized, Forbidden):
                self._complaint.make(
                    f"the join token was used already, has expired or was replaced; {_NEW_TOKEN}"
                )
            except (KubeError, sealing.SealError) as error:
                self._complaint.make(error)
            else:
                log.info("joined %s as %s", self._link.url, self._link.cluster)
                return
            await asyncio.sleep(backoff(self._complaint.failures, 0.2, 30))

    async def _join(self) -> None:
        link, facts = self._link, _facts(self._link)
        private_key = await self._pending_key()
        public_key = sealing.public_key_of(private_key)
        proof = joining.proof(facts.account_uid, self._cluster_id, public_key)
        claim = Claim(cluster_id=self._cluster_id, public_key=public_key, account=facts.account, proof=proof)
        async with self._connect(link.credentials(link.join_token)) as hub:
            # A join token may not watch, so that none of its requests outlives it.
            looks = 0
            while (sealed := await self._look(hub, claim)) is None:
                looks += 1
                await asyncio.sleep(backoff(looks, 0.05, 5))
        token = sealing.unseal(sealed, private_key, joining.token_purpose(link.cluster)).decode()
        await self._secrets.save(
            Identity(link.cluster, self._cluster_id, link.url, private_key, token, used_join=link.join_id)
        )

    async def _pending_key(self) -> str:
        """Stored before it is claimed, so that a restart halfway carries on with the same key."""
        identity = self._secrets.identity()
        if identity.pending_join != self._link.join_id or not identity.pending_key:
            identity = replace(
                identity, pending_join=self._link.join_id, pending_key=sealing.new_private_key()
            )
            await self._secrets.save(identity)
        return identity.pending_key

    async def _look(self, hub: Client, claim: Claim) -> str | None:
        """The sealed token if it has come. Until then, see that the claim is in."""
        work = await hub.get(WORKS, MEMBERSHIP_WORK, self._link.namespace)
        try:
            order = MembershipOrder.parse(dig(work, "spec", "membership"))
        except ValidationError:
            raise JoinRefused("this agent cannot read the hub's order; upgrade the agent") from None
        key, invitation = joining.fingerprint(claim.public_key), order.invitation
        if order.credential and order.credential.key == key:
            return order.credential.sealed
        if invitation and invitation.claimed_by not in (None, key):
            raise JoinRefused(f"the join token was used already, by another agent; {_NEW_TOKEN}")
        if invitation and invitation.refusal and invitation.refusal.key == key:
            raise JoinRefused(invitation.refusal.message)
        if dig(work, "status", "membership", "claim") != claim.dump():
            patch = {"status": {"membership": {"claim": claim.dump()}}}
            await hub.patch(WORKS, MEMBERSHIP_WORK, self._link.namespace, patch, subresource="status")
        return None


def _facts(link: Link) -> joining.TokenFacts:
    facts = joining.read_token(link.join_token)
    if facts is None or (meant_for := cluster_of(facts.namespace)) is None:
        raise JoinRefused(f"join.token is not a join token, or was cut short; {_NEW_TOKEN}")
    if meant_for != link.cluster:
        raise JoinRefused(f"the join token is for the name {meant_for}, not {link.cluster}; {_NEW_TOKEN}")
    return facts
