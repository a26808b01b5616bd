"""Writes a hosted cluster's agent and kubeconfig to its host, whenever what they are made from changes."""

import orjson

from pennant_common.api.names import SYSTEM_NAMESPACE, short_hash
from pennant_common.api.work import HELD_AFTER_RESTORE
from pennant_common.kube.client import Client
from pennant_common.kube.errors import KubeError
from pennant_common.kube.objects import Obj, resource_version_of
from pennant_common.kube.resources import SECRETS
from pennant_common.protocol import hosting, joining
from pennant_hub.hosted import manifests
from pennant_hub.hosted.settings import Settings
from pennant_hub.hosted.state import HostedState
from pennant_hub.hosted.works import AGENT, CREDENTIAL, KUBECONFIG, HostedWorks

# Sealing is random, so a work records what it was made from.
_INPUTS = "pennant.dev/inputs"
_LINK_INPUTS = "pennant.dev/link-inputs"


class Installer:
    def __init__(self, client: Client, works: HostedWorks) -> None:
        self._client = client
        self._works = works

    async def install(self, now: HostedState) -> None:
        present = [work for work in (now.agent_work, now.kubeconfig_work) if work]
        if not (now.settings and now.host_key and now.hub_url and now.tenure) or any(
            w.deleted for w in present
        ):
            return
        await self._write_agent(now, now.settings, now.host_key)
        await self._write_kubeconfig(now, now.host_key)
        for work in present:
            # The host remembers an abandoned import of this name. A new cluster has nothing to lose by it.
            if work.reason == HELD_AFTER_RESTORE and now.cluster.public_key is None:
                await self._works.approve(work)

    async def _write_kubeconfig(self, now: HostedState, host_key: str) -> None:
        """With no kubeconfig on the hub, the one that the host has stays."""
        kubeconfigs, work = now.kubeconfigs, now.kubeconfig_work
        inputs = _digest(host_key, [each.revision for each in kubeconfigs])
        if kubeconfigs and (work is None or work.annotations.get(_INPUTS) != inputs):
            spec = manifests.kubeconfig_spec(now.cluster.name, kubeconfigs, host_key)
            annotations = {_INPUTS: inputs, CREDENTIAL: kubeconfigs[0].revision}
            await self._works.write(now.cluster.name, now.host_name, KUBECONFIG, annotations, spec)

    async def _write_agent(self, now: HostedState, settings: Settings, host_key: str) -> None:
        cluster, work, request = now.cluster, now.agent_work, now.cluster.stored.spec.join_request
        account = joining.join_account(request.id) if request else ""
        if account and (now.invitation is None or now.invitation.account != account):
            return
        link, before = self._link(now, settings), work.annotations if work else {}
        revision = now.credential_to_run
        terms = {hosting.TENURE: now.tenure, hosting.EXPECTED_CLUSTER: cluster.cluster_id or ""}
        pulls = [await self._pull_secret(name) for name in settings.pull_secrets]
        link_inputs = _digest(host_key, link, account)
        inputs = _digest(
            link_inputs, settings.template, terms, revision, list(map(resource_version_of, pulls))
        )
        if before.get(_INPUTS) == inputs:
            return
        if work and before.get(_LINK_INPUTS) == link_inputs:
            sealed = work.sealed_link  # an agent takes another token for another join
        else:
            if request:
                link["join-token"], _ = await joining.issue_token(
                    self._client, cluster.namespace, account, request.ttl_seconds
                )
            sealed = manifests.seal_link(cluster.name, link, host_key)
        objects = [manifests.pull_secret(cluster.name, secret, host_key) for secret in pulls]
        restart_on = {CREDENTIAL: revision, hosting.TENURE: now.tenure}
        spec = manifests.agent_spec(
            cluster.name, objects + settings.manifests(cluster.name), sealed, terms, restart_on
        )
        annotations = {_INPUTS: inputs, _LINK_INPUTS: link_inputs, CREDENTIAL: revision}
        await self._works.write(cluster.name, now.host_name, AGENT, annotations, spec)

    def _link(self, now: HostedState, settings: Settings) -> dict[str, str]:
        own = self._client.credentials
        authority = settings.ca_pem or own.ca_pem
        return {
            "cluster-name": now.cluster.name,
            "url": now.hub_url,
            "ca.crt": authority and "\n".join(filter(None, [authority, settings.extra_ca])),
            "tls-server-name": settings.tls_server_name if settings.hub_url else own.tls_server_name,
            "join-token": "",
        }

    async def _pull_secret(self, name: str) -> Obj:
        if secret := await self._client.find(SECRETS, name, SYSTEM_NAMESPACE):
            return secret
        raise KubeError(f"the image pull Secret {SYSTEM_NAMESPACE}/{name} is missing; create it on the hub")


def _digest(*inputs: object) -> str:
    """None of the inputs may be secret."""
    return short_hash(orjson.dumps(inputs, option=orjson.OPT_SORT_KEYS).decode())
