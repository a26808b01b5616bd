"""Joining: invite an agent, judge its claim, pin its identity, and close the door again."""

import asyncio
import hmac

from pennant_common.api.cluster import Identity, JoinRequest
from pennant_common.api.conditions import seconds_of, timestamp
from pennant_common.api.membership import Claim, Invitation, Refusal
from pennant_common.kube.objects import uid_of
from pennant_common.kube.resources import SERVICE_ACCOUNTS
from pennant_common.protocol import joining, sealing
from pennant_hub.clusters import access
from pennant_hub.clusters.heartbeats import Heartbeats
from pennant_hub.clusters.membership_work import Exchange
from pennant_hub.clusters.view import ClusterView
from pennant_hub.clusters.writer import patch_cluster, pin_identity
from pennant_hub.context import Hub

_BY_ID = "cluster-id"
_LOWEST_CAP_SECONDS = 3600  # of --service-account-max-token-expiration


def objection(claim: Claim, name: str, request: JoinRequest, known_as: list[str]) -> str | None:
    """Why a genuine claim cannot be pinned. `known_as` has the members with the claim's cluster ID."""
    if request.cluster_id not in (None, claim.cluster_id):
        return f"the name {name} belongs to another cluster; choose another name, or join with --replace"
    if other := next((known for known in known_as if known != name), None):
        return f"this cluster is already the member {other}; run `pennant leave {other}` first"
    try:
        sealing.seal(b"", claim.public_key, "check")
    except sealing.SealError:
        return "the agent's public key is malformed; upgrade or reinstall the agent"
    return None


class Admission:
    def __init__(self, hub: Hub, heartbeats: Heartbeats) -> None:
        self._hub = hub
        self._heartbeats = heartbeats
        self._pinning = asyncio.Lock()
        hub.clusters.add_index(_BY_ID, lambda cluster: [cluster.cluster_id] if cluster.cluster_id else [])

    async def advance(
        self, cluster: ClusterView, exchange: Exchange
    ) -> tuple[ClusterView, Invitation | None]:
        """Take the join as far as it can go. Gives the cluster as it now is, and what is still open."""
        request = cluster.stored.spec.join_request
        invitation = exchange.order.invitation if exchange.order else None
        if request is None:
            if invitation:
                await access.revoke(self._hub.client, cluster, access.JOIN_ROLE)
            return cluster, None
        if invitation is None or invitation.account != joining.join_account(request.id):
            invitation = await self._invite(cluster, request)
        is_in = request.claimed and self._heartbeats.has_spoken(cluster)
        if is_in or seconds_of(invitation.expires) <= self._hub.clock.now().timestamp():
            await access.revoke(self._hub.client, cluster, access.JOIN_ROLE)
            return await patch_cluster(self._hub, cluster, {"spec": {"joinRequest": None}}), None
        refusal = None
        if not request.claimed and exchange.claim and exchange.claim.account == invitation.account:
            cluster, refusal = await self._judge(cluster, request, exchange.claim)
        return cluster, invitation.model_copy(update={"claimed_by": _claimant(cluster), "refusal": refusal})

    async def _invite(self, cluster: ClusterView, request: JoinRequest) -> Invitation:
        account = joining.join_account(request.id)
        await access.provide_namespace(self._hub.client, cluster)
        await access.grant(self._hub.client, cluster, access.JOIN_ROLE, account)
        expires = self._hub.clock.now().timestamp() + request.ttl_seconds
        if request.ttl_seconds > _LOWEST_CAP_SECONDS:
            # Only a token shows the server's cap, and the invitation must not outlast its tokens.
            _, granted = await joining.issue_token(
                self._hub.client, cluster.namespace, account, request.ttl_seconds
            )
            expires = min(expires, granted)
        return Invitation(account=account, expires=timestamp(expires))

    async def _judge(
        self, cluster: ClusterView, request: JoinRequest, claim: Claim
    ) -> tuple[ClusterView, Refusal | None]:
        if not await self._is_genuine(cluster, claim):
            return cluster, None
        async with self._pinning:
            known_as = [other.name for other in self._hub.clusters.by_index(_BY_ID, claim.cluster_id)]
            if message := objection(claim, cluster.name, request, known_as):
                self._hub.events.warning(cluster.reference, "JoinRefused", message)
                return cluster, Refusal(key=joining.fingerprint(claim.public_key), message=message)
            identity = Identity(cluster_id=claim.cluster_id, public_key=claim.public_key)
            cluster = await pin_identity(self._hub, cluster, identity)
            spec = {"identity": identity.dump(), "joinRequest": {"claimed": True}}
            return await patch_cluster(self._hub, cluster, {"spec": spec}), None

    async def _is_genuine(self, cluster: ClusterView, claim: Claim) -> bool:
        account = await self._hub.client.find(
            SERVICE_ACCOUNTS, claim.account, cluster.namespace, metadata_only=True
        )
        if account is None:
            return False
        expected = joining.proof(uid_of(account), claim.cluster_id, claim.public_key)
        return hmac.compare_digest(expected.encode(), claim.proof.encode())


def _claimant(cluster: ClusterView) -> str | None:
    request = cluster.stored.spec.join_request
    return (
        joining.fingerprint(cluster.public_key)
        if request and request.claimed and cluster.public_key
        else None
    )
