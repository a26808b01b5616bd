"""`pennant doctor`."""

import click

from pennant_cli.options import duration_option, output_option
from pennant_cli.target import hub_target


@click.command()
@duration_option("--stuck-after", "5m", "How long a deletion may take before it counts as stuck.")
@duration_option("--timeout", "10s", "How long to wait for pennant-hub to answer.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@output_option("wide", "json", "yaml")
def doctor(stuck_after: float, timeout: float, strict: bool, output: str | None) -> int:
    """Examine the hub and what it knows of its members, and give a fix for each finding.

    \b
    Examples:
      pennant doctor
      pennant doctor --strict -o json
    """
    import asyncio

    from pennant_cli.doctor.checks import as_data, as_lines, examine
    from pennant_cli.operations.formats import emit
    from pennant_cli.operations.text import show

    report = asyncio.run(examine(hub_target(), stuck_after, timeout))
    if output in ("json", "yaml"):
        emit(as_data(report), output)
    else:
        show(as_lines(report, whole=output == "wide"))
    return int(any(strict or finding.level == "error" for found in report.values() for finding in found))
