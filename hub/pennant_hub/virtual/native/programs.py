"""Brings one program of a control plane to what its ClusterVersion asks."""

from pennant_common.api.conditions import timestamp
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Obj, annotations_of, dig, generation_of, name_of, namespace_of
from pennant_common.kube.resources import PODS, SERVICES, STATEFUL_SETS
from pennant_hub.virtual.native import health
from pennant_hub.virtual.native.manifests import PROGRAM, image_of
from pennant_hub.virtual.ownership import FIELD_MANAGER, digest
from pennant_hub.virtual.provisioner import Progress

_RENDERED = "pennant.dev/rendered"
# The generation at which the hub last saw a StatefulSet as it wanted it. Another one is someone's edit.
_GENERATION = "pennant.dev/generation"
# The image with which all of its pods were last ready, as of its latest change.
_SERVED = "pennant.dev/served-image"


async def keep_service(client: Client, wanted: Obj, live: Obj | None) -> Obj:
    rendered = digest(wanted)
    if live and annotations_of(live).get(_RENDERED) == rendered:
        return live
    wanted["metadata"]["annotations"][_RENDERED] = rendered
    return await client.apply(SERVICES, wanted, field_manager=FIELD_MANAGER, force=True)


async def keep_statefulset(client: Client, wanted: Obj, live: Obj | None, now: float) -> Progress | None:
    """None when all of its pods are ready and current."""
    # They cannot change, and the volumes exist. A ClusterVersion's new ones are for new clusters.
    claims = dig(live, "spec", "volumeClaimTemplates")
    rendered = digest(wanted | {"spec": wanted["spec"] | {"volumeClaimTemplates": None}})
    notes = annotations_of(live or {})
    if not live or (notes.get(_RENDERED), notes.get(_GENERATION)) != (rendered, str(generation_of(live))):
        wanted["spec"] |= {"volumeClaimTemplates": claims} if claims else {}
        change = {_RENDERED: rendered, _SERVED: served_image(live), health.CHANGED_AT: timestamp(now)}
        wanted["metadata"]["annotations"] |= change
        live = await client.apply(STATEFUL_SETS, wanted, field_manager=FIELD_MANAGER, force=True)
        live = await _note(client, live, {_GENERATION: str(generation_of(live))})
    if not health.is_rolled_out(live):
        pods = await client.list(PODS, namespace_of(live), labels=f"{PROGRAM}={name_of(live)}")
        return health.judge(live, pods, now)
    if health.CHANGED_AT in annotations_of(live):
        await _note(client, live, {health.CHANGED_AT: None})
    return None


def served_image(statefulset: Obj | None) -> str:
    """Empty if it has never been ready."""
    if statefulset is None:
        return ""
    notes = annotations_of(statefulset)
    if health.CHANGED_AT in notes and not health.is_rolled_out(statefulset):
        return notes.get(_SERVED, "")
    return image_of(statefulset)


async def _note(client: Client, statefulset: Obj, annotations: dict[str, str | None]) -> Obj:
    patch = {"metadata": {"annotations": annotations}}
    return await client.patch(STATEFUL_SETS, name_of(statefulset), namespace_of(statefulset), patch)
