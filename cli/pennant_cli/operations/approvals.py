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
from pennant_cli.preview.archive import Archive, Contents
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
from pennant_common.protocol.approvals import POLICY, Record, format_records, needs_approver, parse_records
from pennant_common.protocol.reasons import some
from pennant_hub.stored import Unreadable

_TOKENS_KEPT = 256  # a stage's token must last as long as its revision is rolling out
_RECORDS_KEPT = 128
_WHO_AM_I = Resource("authentication.k8s.io", "v1", "selfsubjectreviews", "SelfSubjectReview", False)


@dataclass(frozen=True)
class Request:
    """Something that waits for approval. Its token names that and nothing later."""

    kind: Resource
    key: Key
    token: str
    description: list[Text]
    removes: bool
    """Whether granting it may remove or overwrite something on members."""
    nonce: str | None = None
    """With it, the approval can name who gave it."""
    is_left_out: bool = False
    """It is shown, and not granted."""


async def placement_requests(at: Target, key: Key, tokens: Collection[str], dry_run: bool) -> list[Request]:
    async with connected(at, "hub") as hub:
        placement = await (require_placement if dry_run else fresh_placement)(hub, key)
        pending = dig(placement, "status", "pendingApprovals", default=[])
        if unknown := set(tokens) - {approval["token"] for approval in pending}:
            raise CliError(f"{key} does not wait for {some(unknown)}; --dry-run shows what it waits for")
        if not pending:
            now = summaries.of_placement(placement)
            raise CliError(f"nothing waits for approval; {sentence(str(key), *now).plain}")
        # Whoever approves a stage does not mean to open a window as well.
        only_windows = bool(tokens) or all(each["type"] == "Window" for each in pending)
        return [
            await _request(hub, placement, each, is_left_out=each["type"] == "Window" and not only_windows)
            for each in pending
            if not tokens or each["token"] in tokens
        ]


async def _request(hub: Client, placement: Obj, approval: Obj, *, is_left_out: bool) -> Request:
    key, token = key_of(placement), approval["token"]
    if is_left_out:
        note = styled(f"Not included: {approval['message']}. For that, add --token {token}", "dim")
        return Request(kind_of(key), key, token, [note], False, is_left_out=True)
    description = await _describe(hub, placement, approval)
    return Request(kind_of(key), key, token, description, approval["type"] != "Stage", approval.get("nonce"))


async def _describe(hub: Client, placement: Obj, approval: Obj) -> list[Text]:
    lines = [heading_of(approval["type"], approval["message"], approval["token"])]
    rollout = dig(placement, "status", "rollout", default={})
    before, target = RolloutStatus.parse(rollout).last_available, rollout.get("targetRevision")
    if approval["type"] in ("Release", "Window"):
        before = _oldest_revision(placement)
    elif approval["type"] != "Stage" or before is None:
        return lines
    if target is not None:
        with suppress(Forbidden, Unreadable):
            archive = await Archive.of(hub, key_of(placement), await hub_keys(hub))
            old = Contents([], []) if before is None else await archive.contents(before)
            lines += summary_lines(*compare(old, await archive.contents(target)))
    return lines


def _oldest_revision(placement: Obj) -> int | None:
    """None if a cluster has no copy yet: a revision that has run elsewhere is still all new to that one."""
    entries = dig(placement, "status", "placementStatuses", default=())
    given = [each.get("observedResourceIndex") for each in entries]
    return None if None in given else min(map(int, given), default=None)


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
        user = await _own_name(hub) if any(request.nonce for request in requests) else None
        # What the caller may grant is granted, even if the rest then takes an approver.
        granting = sorted((r for r in requests if not r.is_left_out), key=lambda r: needs_approver(r.token))
        for number, request in enumerate(granting):
            try:
                await retry_on_conflict(partial(_grant, hub, request, user))
            except CliError as error:
                done = f"approved {some(each.token for each in granting[:number])}, but " if number else ""
                raise CliError(f"{done}cannot approve {request.token}: {error}") from None


async def _own_name(hub: Client) -> str | None:
    """As the API server knows the caller. A proxy in front of it may not let that be asked."""
    with suppress(Forbidden, NotFound):
        name: str | None = dig(await hub.create(_WHO_AM_I, {}), "status", "userInfo", "username")
        return name
    return None


async def _grant(hub: Client, request: Request, user: str | None) -> None:
    kind, (namespace, name) = request.kind, request.key
    obj = await hub.get(kind, name, namespace, metadata_only=True)
    annotations = _annotations(obj, request, user)
    patch = {"metadata": {"resourceVersion": resource_version_of(obj), "annotations": annotations}}
    try:
        await hub.patch(kind, name, namespace, patch)
    except Forbidden as error:
        if f"'{POLICY}'" not in error.message:
            raise
        raise CliError(error.message.partition("denied request: ")[2] or error.message) from None


def _annotations(obj: Obj, request: Request, user: str | None) -> dict[str, str]:
    stored, token, annotations = annotations_of(obj), request.token, {}
    if request.nonce and user:
        records = [r for r in parse_records(stored.get(names.APPROVERS, ""), uid_of(obj)) if r.token != token]
        annotations[names.APPROVERS] = format_records(
            [*records, Record(token, request.nonce, user)][-_RECORDS_KEPT:]
        )
    if not needs_approver(token):
        earlier = "" if request.kind in (WORKS, MANIFEST_WORKS) else stored.get(names.APPROVED, "")
        tokens = [*filter(None, earlier.split(",")), token][-_TOKENS_KEPT:]
        annotations[names.APPROVED] = ",".join(dict.fromkeys(tokens))
    elif not request.nonce:
        raise CliError(
            f"no approver can be verified, since the admission policy {POLICY} is not in force; "
            "run `pennant init` to restore it"
        )
    elif not user:
        raise CliError("the hub does not tell your user name; check that `kubectl auth whoami` works")
    return annotations
