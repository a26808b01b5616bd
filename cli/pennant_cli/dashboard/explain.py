"""The drill-down's explanation: what `pennant explain` prints."""

from dataclasses import replace

from pennant_cli.preview.explanation import explain
from pennant_cli.preview.explanation_text import explanation_lines
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Key


async def explanation(hub: Client, key: Key, cluster: str) -> str:
    """For one cluster, or with none named for all."""
    found = await explain(hub, key)
    found = replace(found, clusters=[v for v in found.clusters if cluster in ("", v.cluster)])
    return "\n".join(line.plain for line in explanation_lines(found, wide=False))
