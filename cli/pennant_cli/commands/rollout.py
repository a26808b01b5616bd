"""`pennant rollout`."""

import click

from pennant_cli.options import OneLineUsageError, duration_option, output_option, placement_argument
from pennant_cli.target import hub_target
from pennant_common.kube.objects import Key


@click.group()
def rollout() -> None:
    """Follow and steer a placement's rollout.

    \b
    Examples:
      pennant rollout status demo --timeout 5m
      pennant rollout history demo
      pennant rollout undo demo
    """


@rollout.command()
@placement_argument
@duration_option("--timeout", "30m", "How long to wait.")
def status(key: Key, timeout: float) -> None:
    """Wait until the hub's present content is available on every cluster.

    The exit code is 0 when the placement is Ready, and 1 when it stalls or the time is up.

    \b
    Example:
      kubectl apply -f app.yaml && pennant rollout status demo --timeout 5m
    """
    import asyncio

    from pennant_cli.operations.rollout_status import follow_rollout

    asyncio.run(follow_rollout(hub_target(), key, timeout))


@rollout.command()
@placement_argument
@click.option("--revision", type=click.IntRange(min=0), metavar="N", help="Show only this one, in full.")
@output_option("wide", "json", "yaml")
def history(key: Key, revision: int | None, output: str | None) -> None:
    """List the revisions that are kept, and what changed in each.

    \b
    Examples:
      pennant rollout history demo
      pennant rollout history demo --revision 3
    """
    import asyncio

    from pennant_cli.operations.history import print_history

    asyncio.run(print_history(hub_target(), key, revision, output))


@rollout.command()
@placement_argument
def pause(key: Key) -> None:
    """Send no more changes. Members still repair drift, and a failover or drain still moves.

    \b
    Example:
      pennant rollout pause demo
    """
    click.echo(f"{key} is paused." if _set_strategy(key, "paused", True) else f"{key} was paused already.")


@rollout.command()
@placement_argument
def resume(key: Key) -> None:
    """Continue a paused rollout.

    \b
    Example:
      pennant rollout resume demo
    """
    click.echo(f"{key} is resumed." if _set_strategy(key, "paused", False) else f"{key} was not paused.")


@rollout.command()
@placement_argument
@click.option("--to-revision", type=click.IntRange(min=0), metavar="N", help="The revision to pin.")
@click.option("--unpin", is_flag=True, help="Remove the pin, and roll out what the hub holds.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
def undo(key: Key, to_revision: int | None, unpin: bool, dry_run: bool) -> None:
    """Go back to an earlier revision, and stay there until --unpin.

    By default that is the last revision that was available everywhere or, if the current one is,
    the one before it. The objects on the hub are not touched.

    \b
    Examples:
      pennant rollout undo demo
      pennant rollout undo demo --to-revision 3 --dry-run
      pennant rollout undo demo --unpin
    """
    import asyncio

    if unpin and (dry_run or to_revision is not None):
        raise OneLineUsageError("--unpin goes with neither --to-revision nor --dry-run")
    if unpin:
        changed = _set_strategy(key, "revision", None)
        click.echo(f"{key} follows the hub again." if changed else f"{key} was not pinned.")
    else:
        from pennant_cli.operations import rollout_undo

        asyncio.run(rollout_undo.undo(hub_target(), key, to_revision, dry_run))


@rollout.command()
@placement_argument
@click.option("--cluster", "clusters", multiple=True, metavar="NAME", help="Only on this cluster.")
@click.option("--skip", is_flag=True, help="Count the hook as passed, and go on without it.")
@click.option("--force", is_flag=True, help="Also for hooks that have not ended. A retry stops them.")
def retry(key: Key, clusters: tuple[str, ...], skip: bool, force: bool) -> None:
    """Run failed hooks again. Those that have passed are not repeated.

    \b
    Examples:
      pennant rollout retry demo
      pennant rollout retry demo --cluster member-1 --skip
    """
    import asyncio

    from pennant_cli.operations.hooks import retry_hooks

    asyncio.run(retry_hooks(hub_target(), key, clusters, skip=skip, force=force))


def _set_strategy(key: Key, field: str, value: bool | None) -> bool:
    import asyncio

    from pennant_cli.operations.placements import set_strategy

    return asyncio.run(set_strategy(hub_target(), key, field, value))
