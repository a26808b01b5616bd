"""Says how a daemon's Deployment is doing."""

from pennant_cli.errors import CliError
from pennant_common.api.conditions import find
from pennant_common.api.names import SYSTEM_NAMESPACE
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Obj, dig, generation_of, is_terminating
from pennant_common.kube.resources import DEPLOYMENTS, PODS

_NO_IMAGE = ("ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")


async def image_of(client: Client, daemon: str) -> str | None:
    deployment = await client.find(DEPLOYMENTS, daemon, SYSTEM_NAMESPACE)
    return _image(dig(deployment, "spec", "template")) or None


async def rollout_problem(client: Client, daemon: str) -> str | None:
    """What the Deployment waits for, if anything. Raises where waiting will not help."""
    deployment = await client.get(DEPLOYMENTS, daemon, SYSTEM_NAMESPACE)
    status, wanted = deployment.get("status") or {}, dig(deployment, "spec", "replicas")
    counts = [status.get(count, 0) for count in ("replicas", "updatedReplicas", "availableReplicas")]
    if status.get("observedGeneration") == generation_of(deployment) and counts == [wanted] * 3:
        return None
    image = _image(deployment["spec"]["template"])
    pods = await client.list(PODS, SYSTEM_NAMESPACE, labels=f"app.kubernetes.io/name={daemon}")
    problems = [_problem(pod) for pod in pods if _image(pod) == image and not is_terminating(pod)]
    failure = find(status.get("conditions"), "ReplicaFailure") or {}
    return next(filter(None, problems), failure.get("message") or f"{counts[2]} of {wanted} pods are ready")


def _image(pod: Obj | None) -> str:
    return str(dig(pod, "spec", "containers", 0, "image", default=""))


def _problem(pod: Obj) -> str | None:
    reason = dig(pod, "status", "containerStatuses", 0, "state", "waiting", "reason")
    if reason in _NO_IMAGE:
        raise CliError(
            f"the cluster cannot pull {_image(pod)} ({reason}); build and push an image as "
            "docs/start/install.md shows, and run this again with --image"
        )
    scheduled = find(dig(pod, "status", "conditions"), "PodScheduled") or {}
    if scheduled.get("status") == "False":
        return f"its pod is not scheduled: {scheduled.get('message', '')}"
    return reason and f"its pod is in {reason}"
