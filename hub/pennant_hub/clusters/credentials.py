"""Agents' tokens, sealed to the pinned key, so that a stolen token cannot fetch its successor."""

from pennant_common.api.conditions import seconds_of, timestamp
from pennant_common.api.membership import Credential
from pennant_common.kube.errors import KubeError, NotFound
from pennant_common.protocol import joining, sealing
from pennant_hub.clusters import access
from pennant_hub.clusters.settings import ClusterSettings
from pennant_hub.clusters.view import ClusterView
from pennant_hub.context import Hub


class AccessRevoked(KubeError):
    pass


def lifetime_of(credential: Credential) -> float:
    """What the server granted, which some cap well below what was asked for."""
    return seconds_of(credential.expires) - seconds_of(credential.issued)


def renewal_time(credential: Credential, fraction: float) -> float:
    return seconds_of(credential.issued) + max(lifetime_of(credential) * fraction, 2)


async def current_credential(
    hub: Hub, settings: ClusterSettings, cluster: ClusterView, held: Credential | None
) -> Credential | None:
    if cluster.public_key is None:
        if held:
            await access.revoke(hub.client, cluster, access.MEMBER_ROLE)
        return None
    key, account = joining.fingerprint(cluster.public_key), joining.agent_account(cluster.public_key)
    now = hub.clock.now().timestamp()
    if held is None or held.key != key:
        await access.grant(hub.client, cluster, access.MEMBER_ROLE, account)
    elif now < renewal_time(held, settings.agent_token_renew_fraction):
        return held
    try:
        token, expires = await joining.issue_token(
            hub.client, cluster.namespace, account, settings.agent_token_lifetime
        )
    except NotFound:
        raise AccessRevoked(
            f"the ServiceAccount {cluster.namespace}/{account} was deleted; "
            f"run `pennant join {cluster.name} --member-kubeconfig FILE` again"
        ) from None
    sealed = sealing.seal(token.encode(), cluster.public_key, joining.token_purpose(cluster.name))
    return Credential(key=key, sealed=sealed, issued=timestamp(now), expires=timestamp(expires))
