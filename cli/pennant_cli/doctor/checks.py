"""Runs every check, and reports."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator

from rich.text import Text

from pennant_cli.connections import connected
from pennant_cli.doctor import installation, leftovers, members, restrictions
from pennant_cli.doctor.hub_state import Finding, HubState
from pennant_cli.lookup import require_installed
from pennant_cli.operations.text import line, styled
from pennant_cli.target import Target
from pennant_common.kube.errors import Forbidden, KubeError
from pennant_common.kube.objects import Obj
from pennant_common.protocol.reasons import counted

Check = Callable[[HubState], AsyncIterator[Finding]]
Report = dict[str, list[Finding]]

_CHECKS: dict[str, Check] = {
    "Installation": installation.installation,
    "Controller": installation.controller,
    "Versions": members.versions,
    "RBAC": installation.rights,
    "Heartbeats": members.heartbeats,
    "Credentials": members.credentials,
    "Windows and approvers": restrictions.windows_and_approvers,
    "Virtual clusters": members.virtual_clusters,
    "Deletions": leftovers.deletions,
    "Orphans": leftovers.orphans,
    "Left behind": leftovers.left_behind,
    "Placements": leftovers.placements,
}
_MARKS = {"error": ("✗", "red"), "warning": ("!", "yellow")}
_MOST = 10


async def examine(at: Target, stuck_after: float, patience: float) -> Report:
    async with connected(at, "hub") as hub:
        await require_installed(hub)
        state = HubState(hub, stuck_after, patience)
        results = await asyncio.gather(*(_run(check, state) for check in _CHECKS.values()))
    return dict(zip(_CHECKS, results, strict=True))


async def _run(check: Check, state: HubState) -> list[Finding]:
    """A check that could not look has not passed."""
    findings = []
    try:
        async for finding in check(state):
            findings.append(finding)
    except Forbidden as error:
        findings.append(Finding("warning", "not checked", error.message, "Run this as an admin of the hub."))
    except KubeError as error:
        findings.append(
            Finding("error", "not checked", str(error), "Check the hub's API server, and try again.")
        )
    return sorted(findings)


def as_data(report: Report) -> Obj:
    return {
        "checks": [{"name": name, "findings": [f._asdict() for f in found]} for name, found in report.items()]
    }


def as_lines(report: Report, *, whole: bool) -> Iterator[Text]:
    for name, findings in report.items():
        yield line(styled(*(_MARKS[findings[0].level] if findings else ("✓", "green"))), f" {name}")
        for finding in findings if whole else findings[:_MOST]:
            level = styled(finding.level, _MARKS[finding.level][1])
            yield line("    ", level, ": ", styled(finding.subject, "bold"), f": {finding.message}")
            yield line("      ", styled(finding.fix, "cyan"))
        if not whole and len(findings) > _MOST:
            yield line(f"    and {len(findings) - _MOST} more; -o wide lists all")
    levels = [finding.level for findings in report.values() for finding in findings]
    counts = ", ".join(counted(levels.count(level), level) for level in ("error", "warning"))
    yield from (Text(), line(f"Found {counts}." if levels else "Found no problems."))
