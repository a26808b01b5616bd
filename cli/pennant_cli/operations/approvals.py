"""`pennant approve`: shows what waits, and grants exactly that."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from rich.text import Text

from pennant_cli.connections import connected
from pennant_cli.errors import CliError
from pennant_cli.lookup import require_cluster
from pennant_cli.membership.placed_objects import in_work
from pennant_cli.operations import summaries
from pennant_cli.operations.barrier import fresh_placement
from pennant_cli.operations.history import compare, summary_lines
from pennant_cli.operations.placements import kind_of, require_placement
from pennant_cli.operations.text import line, sentence, styled
from pennant_cli.preview.archive import Archive
from pennant_cli.preview.hub_state import hub_keys
from pennant_cli.target import Target
from pennant_cli.wait import retry_on_conflict
from pennant_common.api import names
from pennant_common.api.placement_status import RolloutStatus
from pennant_common.api.resources import MANIFEST_WORKS, WORKS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Forbidden, NotFound
from pennant_common.kube.objects import (
    Key,
    Obj,
    annotations_of,
    dig,
    generation_of,
    key_of,
    name_of,
    resource_version_of,
    uid_of,
)
from pennant_common.kube.resources import Resource
from pennant_common.protocol.reasons import some
from pennant_hub.stored import Unreadable

_TOKENS_KEPT = 256  # a stage's token must last as long as its revision is rolling out


@dataclass(frozen=True)
class Request:
    """Something that waits for approval. Its token names that and nothing later."""

    kind: Resource
    key: Key
    token: str
    description: list[Text]
    removes: bool
    """Whether granting it may remove or overwrite something on members."""


async def placement_requests(at: Target, key: Key, tokens: Collection[str], dry_run: bool) -> list[Request]:
    async with connected(at, "hub") as hub:
        placement = await (require_placement if dry_run else fresh_placement)(hub, key)
        pending = dig(placement, "status", "pendingApprovals", default=[])
        if unknown := set(tokens) - {approval["token"] for approval in pending}:
            raise CliError(f"{key} does not wait for {some(unknown)}; --dry-run shows what it waits for")
        if not pending:
            now = summaries.of_placement(placement)
            raise CliError(f"nothing waits for approval; {sentence(str(key), *now).plain}")
        return [
            Request(kind_of(key), key, a["token"], await _describe(hub, placement, a), a["type"] != "Stage")
            for a in pending
            if not tokens or a["token"] in tokens
        ]


async def _describe(hub: Client, placement: Obj, approval: Obj) -> list[Text]:
    lines = [heading_of(approval["type"], approval["message"], approval["token"])]
    rollout = dig(placement, "status", "rollout", default={})
    before, target = RolloutStatus.parse(rollout).last_available, rollout.get("targetRevision")
    if approval["type"] == "Stage" and before is not None and target is not None:
        with suppress(Forbidden, Unreadable):
            archive = await Archive.of(hub, key_of(placement), await hub_keys(hub))
            lines += summary_lines(*compare(await archive.contents(before), await archive.contents(target)))
    return lines


def heading_of(type_: str, message: str, token: str) -> Text:
    return line(styled(f"{type_}: ", "bold yellow"), message, styled(f"  [{token}]", "dim"))


async def work_requests(at: Target, cluster: str, work: str | None, tokens: Collection[str]) -> list[Request]:
    """The Works and ManifestWorks of no placement that a member holds after a hub restore."""
    requests = []
    async with connected(at, "hub") as hub:
        await require_cluster(hub, cluster)
        for kind in (WORKS, MANIFEST_WORKS):
            with suppress(NotFound):  # the hub need not serve ManifestWorks
                found = await hub.list(kind, names.cluster_namespace(cluster), labels=f"!{names.PLACEMENT}")
                requests += [
                    request
                    for obj in found
                    if work in (None, name_of(obj)) and (request := _work_request(kind, obj))
                    if not tokens or request.token in tokens
                ]
    if not requests:
        which = f"the Work {work} does not wait" if work else "no hand-written Work waits"
        raise CliError(f"{which} for approval on {cluster}; see `pennant get works --cluster {cluster}`")
    return requests


def _work_request(kind: Resource, work: Obj) -> Request | None:
    token, now = f"{uid_of(work)}/{generation_of(work)}", summaries.of_work(work)
    if now.state != "Held" or annotations_of(work).get(names.APPROVED) == token:
        return None
    order = "withdraw" if names.WITHDRAW in annotations_of(work) else "hold exactly"
    objects = some((str(held.facts.identity) for held in in_work(work)), 12) or "nothing"
    heading = heading_of("Restore", f"{kind.kind} {name_of(work)}: {now.message}", token)
    return Request(kind, key_of(work), token, [heading, line(f"  The member is to {order}: {objects}")], True)


async def grant(at: Target, requests: list[Request]) -> None:
    async with connected(at, "hub") as hub:
        for request in requests:
            await retry_on_conflict(partial(_grant, hub, request))


async def _grant(hub: Client, request: Request) -> None:
    kind, (namespace, name) = request.kind, request.key
    obj = await hub.get(kind, name, namespace, metadata_only=True)
    earlier = "" if kind in (WORKS, MANIFEST_WORKS) else annotations_of(obj).get(names.APPROVED, "")
    tokens = [*filter(None, earlier.split(",")), request.token][-_TOKENS_KEPT:]
    annotations = {names.APPROVED: ",".join(dict.fromkeys(tokens))}
    patch = {"metadata": {"resourceVersion": resource_version_of(obj), "annotations": annotations}}
    await hub.patch(kind, name, namespace, patch)
