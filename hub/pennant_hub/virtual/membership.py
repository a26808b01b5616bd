"""Brings a VirtualCluster into the fleet by hosted import, and out of it again."""

import base64

from pennant_common.api import conditions, names
from pennant_common.api.resources import MEMBER_CLUSTERS
from pennant_common.api.virtual import ALLOW_JOIN, KUBECONFIG_KEY, VIRTUAL_CLUSTER, Join
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Invalid
from pennant_common.kube.objects import Key, Obj, annotations_of, dig, is_terminating, uid_of
from pennant_common.kube.resources import NAMESPACES, SECRETS
from pennant_common.protocol.hosting import AUTO_IMPORT_SECRET, IMPORT_SUCCEEDED
from pennant_hub.clusters.collateral import namespace_is_going
from pennant_hub.virtual.ownership import FIELD_MANAGER, digest, owners
from pennant_hub.virtual.provisioner import Access, Progress, State

# On the MemberCluster: a digest of the `spec.join` and the kubeconfig that it was last given.
_GIVEN = "pennant.dev/virtual-cluster-digest"


def allows_join(namespace: Obj) -> bool:
    return annotations_of(namespace).get(ALLOW_JOIN) == "true"


class Joining:
    """It reads live, since a stale view could give a member's name or the fleet's Secrets away."""

    def __init__(self, client: Client) -> None:
        self._client = client

    async def enter(self, key: Key, join: Join, access: Access | None, serving: bool) -> Progress:
        if not allows_join(await self._client.get(NAMESPACES, key.namespace, metadata_only=True)):
            await self.leave(key)
            return _refused(
                "JoinNotAllowed",
                "a member receives the fleet's Secrets, so an administrator must allow joining with "
                f"`kubectl annotate namespace {key.namespace} {ALLOW_JOIN}=true`",
            )
        member = await self._client.find(MEMBER_CLUSTERS, key.name)
        if member and owners(member) != [key]:
            return _refused(
                "NameTaken", f"the fleet has another cluster named {key.name}; use another name or remove it"
            )
        if member and is_terminating(member):
            return _leaving(key, member)
        if access is None or not (member or serving):
            return Progress(State.WAITING, "WaitingForCluster", "it joins once it is running")
        try:
            return await self._import(key, join, access, member or await self._register(key, join))
        except Invalid as error:
            return _refused("InvalidJoin", f"{error}; correct spec.join")

    async def renew(self, key: Key, join: Join, access: Access) -> None:
        """Hands a member its new kubeconfig. It makes no cluster join or leave."""
        if not allows_join(await self._client.get(NAMESPACES, key.namespace, metadata_only=True)):
            return
        member = await self._client.find(MEMBER_CLUSTERS, key.name)
        if member and owners(member) == [key] and not is_terminating(member):
            await self._import(key, join, access, member)

    async def leave(self, key: Key, *, force: bool = False) -> Progress | None:
        """None once the fleet has no member for this VirtualCluster."""
        member = await self._client.find(MEMBER_CLUSTERS, key.name)
        if member is None or owners(member) != [key]:
            return None
        if force and annotations_of(member).get(names.FORCE_LEAVE) != "true":
            patch = {"metadata": {"uid": uid_of(member), "annotations": {names.FORCE_LEAVE: "true"}}}
            await self._client.patch(MEMBER_CLUSTERS, key.name, "", patch)
        if not is_terminating(member):
            await self._client.delete(MEMBER_CLUSTERS, key.name, uid=uid_of(member), missing_ok=True)
        return _leaving(key, member)

    async def _register(self, key: Key, join: Join) -> Obj:
        """A create, since it fails on a name that someone took meanwhile. Labels follow by apply."""
        return await self._client.create(MEMBER_CLUSTERS, _member(key, join), field_manager=FIELD_MANAGER)

    async def _import(self, key: Key, join: Join, access: Access, member: Obj) -> Progress:
        given = f"{digest(join.dump())}/{digest(access.kubeconfig)}"
        before = annotations_of(member).get(_GIVEN, "")
        if before == given:
            return _standing(member)
        if before.partition("/")[2] != given.partition("/")[2]:
            namespace = names.cluster_namespace(key.name)
            if await namespace_is_going(self._client, namespace):
                return Progress(State.WAITING, "Importing", f"waiting for the namespace {namespace}", 0.5)
            await self._hand_over(namespace, access)
        wanted = _member(key, join)
        wanted["metadata"] |= {"uid": uid_of(member), "labels": join.labels or {}}
        wanted["metadata"]["annotations"][_GIVEN] = given
        return _standing(
            await self._client.apply(MEMBER_CLUSTERS, wanted, field_manager=FIELD_MANAGER, force=True)
        )

    async def _hand_over(self, namespace: str, access: Access) -> None:
        secret = {
            "metadata": {"name": AUTO_IMPORT_SECRET, "namespace": namespace},
            "data": {KUBECONFIG_KEY: base64.b64encode(access.kubeconfig).decode()},
        }
        await self._client.apply(SECRETS, secret, field_manager=FIELD_MANAGER, force=True)


def _member(key: Key, join: Join) -> Obj:
    return {
        "metadata": {"name": key.name, "annotations": {VIRTUAL_CLUSTER: str(key)}},
        "spec": {"hosted": {"hostingCluster": join.hosting_cluster}},
    }


def _standing(member: Obj) -> Progress:
    for type_ in (IMPORT_SUCCEEDED, "Joined", "Ready"):
        found = conditions.current(member, type_) or {}
        if found.get("status") != "True":
            state = State.FAILED if found.get("reason") == "ImportFailed" else State.WAITING
            message = found.get("message") or "waiting for the hub to import it"
            return Progress(state, found.get("reason") or "Importing", message)
    return Progress(State.DONE, "Joined", "it is a Ready member of the fleet")


def _leaving(key: Key, member: Obj) -> Progress:
    said = conditions.find(dig(member, "status", "conditions"), IMPORT_SUCCEEDED) or {}
    detail = f" ({said['message']})" if said.get("reason") == "Detaching" and said.get("message") else ""
    return Progress(
        State.WAITING,
        "Leaving",
        f"waiting for it to leave the fleet{detail}; `pennant leave {key.name} --force` does not wait",
    )


def _refused(reason: str, message: str) -> Progress:
    return Progress(State.FAILED, reason, message)
