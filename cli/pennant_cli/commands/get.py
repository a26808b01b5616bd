"""`pennant get`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from pennant_cli.commands.members import get_type
from pennant_cli.options import key_named, namespace_option, output_option
from pennant_cli.target import hub_target

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from pennant_cli.operations.list_objects import Listing


class _Nouns(click.Group):
    """Any word that is not one of the hub's own lists is a type on the members."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        own = super().get_command(ctx, cmd_name) or super().get_command(ctx, f"{cmd_name}s")
        return own or (None if cmd_name.startswith("-") else get_type)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        return [item for item in super().shell_complete(ctx, incomplete) if item.value != get_type.name]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """As in kubectl, flags may come before the type."""
        params = (param for command in self.commands.values() for param in command.params)
        valued = {flag for p in params if isinstance(p, click.Option) and not p.is_flag for flag in p.opts}
        for index, word in enumerate(args):
            if not word.startswith("-") and (index == 0 or args[index - 1] not in valued):
                return super().parse_args(ctx, [word, *args[:index], *args[index + 1 :]])
        return super().parse_args(ctx, args)


@click.group(cls=_Nouns)
def get() -> None:
    """List the fleet's clusters, placements or Works, or objects of any type on members.

    \b
    Examples:
      pennant get clusters -l env=prod -o wide
      pennant get placements --watch
      pennant get works --cluster eu-1
      pennant get pods -n shop
    """


get.add_command(get_type)


def _listing_options(command: Callable[..., None]) -> Callable[..., None]:
    options: list[Callable[[Any], Any]] = [
        click.option("-w", "--watch", is_flag=True, help="Go on printing what changes."),
        output_option("wide", "json", "yaml"),
        click.option("-l", "--selector", default="", metavar="LABELS", help="Only those with these labels."),
        click.argument("name", required=False),
    ]
    for option in options:
        command = option(command)
    return command


@get.command()
@_listing_options
def clusters(name: str | None, selector: str, output: str | None, watch: bool) -> None:
    """List the members, with their health and free capacity.

    \b
    Example:
      pennant get clusters -l env=prod -o wide
    """
    from pennant_cli.operations import tables
    from pennant_cli.operations.list_objects import Listing
    from pennant_common.api.resources import MEMBER_CLUSTERS

    hint = "`pennant join NAME --member-kubeconfig FILE` adds one."
    _print(Listing("cluster", [MEMBER_CLUSTERS], tables.CLUSTERS, hint, "", name, selector), output, watch)


@get.command()
@_listing_options
@namespace_option("Only the ResourcePlacements of this namespace. Default: all, of both kinds.")
def placements(
    name: str | None, selector: str, output: str | None, watch: bool, namespace: str | None
) -> None:
    """List placements, and how far each has come.

    \b
    Example:
      pennant get placements -n shop --watch
    """
    from pennant_cli.operations import tables
    from pennant_cli.operations.list_objects import Listing
    from pennant_common.api.resources import CLUSTER_PLACEMENTS, PLACEMENTS

    if name:
        namespace, name = key_named(name, namespace)
    kinds = [PLACEMENTS] if namespace else [CLUSTER_PLACEMENTS, PLACEMENTS]
    hint = "Apply a ClusterResourcePlacement or a ResourcePlacement to the hub."
    listing = Listing("placement", kinds, tables.PLACEMENTS, hint, namespace or "", name, selector)
    _print(listing, output, watch)


@get.command()
@_listing_options
@click.option("-c", "--cluster", metavar="NAME", help="Only the Works of this cluster.")
@click.option("-p", "--placement", metavar="[NAMESPACE/]NAME", help="Only the Works of this placement.")
def works(
    name: str | None,
    selector: str,
    output: str | None,
    watch: bool,
    cluster: str | None,
    placement: str | None,
) -> None:
    """List what each member was told to hold, and what its agent last reported.

    \b
    Example:
      pennant get works --placement demo -o wide
    """
    from pennant_cli.operations import tables
    from pennant_cli.operations.list_objects import Listing
    from pennant_common.api.names import NO_LOOKUPS, UNRESERVED_WORKS, cluster_namespace
    from pennant_common.api.resources import WORKS
    from pennant_hub.stored import owner_selector

    labels = ",".join(filter(None, (selector, placement and owner_selector(key_named(placement, None)))))
    namespace = cluster_namespace(cluster) if cluster else ""
    hint = "A placement makes one for each cluster that it chooses."
    listing = Listing(
        "work", [WORKS], tables.WORKS, hint, namespace, name, labels, UNRESERVED_WORKS, NO_LOOKUPS
    )
    _print(listing, output, watch)


def _print(listing: "Listing", output: str | None, watch: bool) -> None:
    import asyncio

    from pennant_cli.operations.list_objects import print_listing

    asyncio.run(print_listing(hub_target(), listing, output, watch))
