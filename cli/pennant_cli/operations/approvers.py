"""A placement's approvals as people read them: those that wait, and who gave the others."""

from collections.abc import Iterable, Iterator

from rich.text import Text

from pennant_cli.operations.text import age, line, styled
from pennant_common.kube.objects import Obj, dig, key_of
from pennant_common.protocol.approvals import needs_approver
from pennant_common.protocol.commands import argument


def approvals_of(placement: Obj, revision: int | None) -> list[Obj]:
    """From the status, where the hub names an approver only once the API server has verified the name."""
    return [
        each for each in dig(placement, "status", "approvals", default=()) if each.get("revision") == revision
    ]


def approval_lines(approvals: Iterable[Obj], indent: int = 0) -> list[Text]:
    return [
        line(
            " " * indent,
            line("Approved by ", styled(each["approver"], "bold")) if "approver" in each else "Approved",
            styled(f" {age(each['time'])} ago" if "time" in each else "", "dim"),
            "" if "approver" in each else ", with no record of who did",
            f": {each.get('message') or each['token']}",
        )
        for each in approvals
    ]


def pending_lines(placement: Obj) -> Iterator[Text]:
    if opens := dig(placement, "status", "nextWindow"):
        yield line(styled("Next window: ", "yellow"), opens)
    for approval in dig(placement, "status", "pendingApprovals", default=()):
        who = "an approver" if needs_approver(approval["token"]) else "approval"
        heading = f"Can go now with {who}:" if approval["type"] == "Window" else f"Waits for {who}:"
        yield line(styled(f"{heading} ", "yellow"), approval["message"])
        yield line(f"  pennant approve {argument(key_of(placement))}")
