"""What `pennant leave` checks for a host, and tells of a hosted cluster."""

from pennant_cli.errors import CliError
from pennant_cli.wait import looks
from pennant_common.api.resources import MEMBER_CLUSTERS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Forbidden
from pennant_common.kube.objects import Obj, dig, name_of, uid_of
from pennant_common.kube.resources import EVENTS
from pennant_common.protocol.hosting import hosted_namespace
from pennant_common.protocol.reasons import some

_EVENT_SECONDS = 3


def host_of(cluster: Obj) -> str:
    return str(dig(cluster, "spec", "hosted", "hostingCluster", default=""))


async def refuse_with_guests(hub: Client, host: str) -> None:
    """Before the deletion, which cannot be taken back."""
    pages = hub.pages(MEMBER_CLUSTERS, page_size=50)
    if guests := [name_of(each) async for page in pages for each in page.items if host_of(each) == host]:
        raise CliError(
            f"{host} runs the agents of {some(guests)}; "
            "move them with `pennant import NAME --hosted-on HOST`, let them leave, or pass --force"
        )


async def fate_of_agent(hub: Client, cluster: Obj) -> str | None:
    """What the hub removed and skipped, for a hosted cluster that has left."""
    if not host_of(cluster):
        return None
    fields = f"involvedObject.uid={uid_of(cluster)},reason=Detached"
    async for _ in looks(_EVENT_SECONDS if dig(cluster, "spec", "hostTenure") else 0):
        try:
            if events := await hub.list(EVENTS, "default", fields=fields):
                return "".join(filter(str.isprintable, events[-1]["message"]))
        except Forbidden:
            break
    return f"If {host_of(cluster)} has the namespace {hosted_namespace(name_of(cluster))}, delete it there."
