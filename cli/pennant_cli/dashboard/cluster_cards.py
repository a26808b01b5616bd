"""What the page shows of a cluster."""

from contextlib import suppress

from pennant_cli.operations.summaries import of_cluster
from pennant_common.kube.objects import Obj, dig, labels_of, name_of
from pennant_common.kube.quantity import parse_quantity


def card_of(cluster: Obj) -> Obj:
    standing, status = of_cluster(cluster), cluster.get("status") or {}
    return {
        "name": name_of(cluster),
        "state": standing.state,
        "message": standing.message,
        "labels": [f"{key}={value}" for key, value in labels_of(cluster).items()],
        "taints": [f"{t['key']}:{t['effect']}" for t in dig(cluster, "spec", "taints", default=())],
        "suspended": dig(cluster, "spec", "suspend", default=False),
        "version": status.get("kubernetesVersion"),
        "nodes": status.get("nodeSummary"),
        "cpu": _use(status, "cpu"),
        "memory": _use(status, "memory"),
    }


def _use(status: Obj, resource: str) -> Obj | None:
    with suppress(ValueError):  # not reported, or no quantity
        used, total = (
            float(parse_quantity(dig(status, "resourceSummary", part, resource, default=default)))
            for part, default in (("allocated", 0), ("allocatable", ""))
        )
        return {"used": used, "total": total}
    return None
