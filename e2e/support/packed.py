"""Reads what the hub has packed into Works and snapshots. It shares no code with Pennant."""

import base64
import gzip
import json

from e2e.support.objects import condition

_FINE = [
    {"type": "Applied", "status": "True", "reason": ""},
    {"type": "Available", "status": "True", "reason": "Available", "message": ""},
]


def decoded(text):
    return json.loads(gzip.decompress(base64.b64decode(text)))


def manifests_in(work):
    """Those of this one Work. A head with `partHashes` has none of its own."""
    workload = work["spec"].get("workload", {})
    return decoded(workload["packed"]) if "packed" in workload else workload.get("manifests", [])


def objects_in(snapshot):
    """The objects and overrides of this one snapshot. Secrets stay encrypted."""
    spec = snapshot["spec"]
    return decoded(spec["packed"]) if "packed" in spec else [*spec["selectedResources"], *spec["overrides"]]


def as_text(objects):
    """JSON of these objects and of all that is packed in them, in which to look for a leak."""
    holders = [holder for obj in objects for holder in (obj["spec"], obj["spec"].get("workload", {}))]
    return json.dumps([objects, [decoded(holder["packed"]) for holder in holders if "packed" in holder]])


def entries_of(work):
    """The status entry of each manifest, by name, for a Work of one part.

    A packed Work leaves out the objects that are simply available, so they are filled in here.
    """
    status, manifests = work.get("status", {}), manifests_in(work)
    listed = {entry["identifier"]["name"]: entry for entry in status.get("manifestConditions", ())}
    is_current = condition(work, "Applied").get("observedGeneration") == work["metadata"]["generation"]
    if "packed" not in work["spec"].get("workload", {}) or not is_current:
        return listed
    if status["counts"]["total"] != len(manifests):  # the agent has refused the whole Work
        return listed
    unlisted = [each["metadata"] for each in manifests if each["metadata"]["name"] not in listed]
    assert len(unlisted) <= status["counts"]["available"], status
    return {metadata["name"]: {"identifier": metadata, "conditions": _FINE} for metadata in unlisted} | listed
