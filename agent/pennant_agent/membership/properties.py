"""The properties that a member offers of itself, from a ConfigMap that its administrator writes."""

from pennant_common.api.limits import STATUS_ENTRIES, clip
from pennant_common.api.names import PROPERTIES_CONFIG_MAP, SYSTEM_NAMESPACE
from pennant_common.kube.client import Client
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Obj
from pennant_common.kube.resources import CONFIG_MAPS

_VALUE_CHARS = 64


def informer_on(member: Client) -> Informer[dict[str, str]]:
    fields = f"metadata.name={PROPERTIES_CONFIG_MAP}"
    return Informer(member, CONFIG_MAPS, SYSTEM_NAMESPACE, fields=fields, transform=_properties_in)


def _properties_in(config_map: Obj) -> dict[str, str]:
    """The hub judges them, so that it can say on the MemberCluster why it ignores one."""
    entries = sorted((config_map.get("data") or {}).items())[:STATUS_ENTRIES]
    return {name: clip(value.strip(), _VALUE_CHARS) for name, value in entries}
