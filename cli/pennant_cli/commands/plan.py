"""`pennant plan`."""

import click

from pennant_cli.errors import CliError
from pennant_cli.options import OneLineUsageError, namespace_option, output_option
from pennant_cli.target import hub_target

_HAS_CHANGES = 3


@click.command()
@click.option(
    "-f", "--filename", "files", multiple=True, metavar="PATH", help="A file or folder to apply, or -."
)
@click.option(
    "--delete", "deletions", multiple=True, metavar="PATH", help="A file or folder of objects to delete."
)
@click.option("-R", "--recursive", is_flag=True, help="Also read the folders within folders.")
@namespace_option("The namespace of objects that name none. Default: the context's.")
@output_option("wide", "json", "yaml")
@click.option("--exit-code", is_flag=True, help="Exit with 3 if the change reaches a member.")
def plan(
    files: tuple[str, ...],
    deletions: tuple[str, ...],
    recursive: bool,
    namespace: str | None,
    output: str | None,
    exit_code: bool,
) -> int:
    """Show what `kubectl apply` on the hub would do to the fleet, and write nothing.

    For changed objects, placements, overrides and cluster labels it shows the clusters gained and
    lost, what changes on each, and the order. The exit code is 1 if a placement would stall.

    \b
    Examples:
      pennant plan -f app/
      pennant plan --delete placement.yaml
      kustomize build prod | pennant plan -f - -o json --exit-code
    """
    import asyncio
    from dataclasses import asdict

    from pennant_cli.files.reader import read_documents

    if not (files or deletions):
        raise OneLineUsageError("give the objects with -f or --delete")
    applying, deleting = (read_documents(paths, recursive=recursive) for paths in (files, deletions))
    if not (applying or deleting):
        raise CliError("the files hold no objects")

    from pennant_cli.operations.formats import emit
    from pennant_cli.operations.text import show
    from pennant_cli.preview import planner
    from pennant_cli.preview.plan_text import plan_lines

    found = asyncio.run(planner.plan(hub_target(), applying, deleting, namespace, whole=output is not None))
    if output in ("json", "yaml"):
        emit(asdict(found), output)
    else:
        show(plan_lines(found, whole=output == "wide"))
    if stalling := [prediction.placement for prediction in found.placements if prediction.problems]:
        raise CliError(f"this change would stall {', '.join(stalling)}")
    return _HAS_CHANGES if exit_code and found.reaches_members else 0
