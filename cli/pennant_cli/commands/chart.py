"""`pennant chart`."""

import sys

import click

from pennant_cli.options import OneLineUsageError, duration_option, key_named, namespace_option, output_option
from pennant_cli.target import hub_target

_no_wait = click.option("--no-wait", is_flag=True, help="Return once the hub has the request.")


@click.group()
def chart() -> None:
    """Install, upgrade and remove Helm charts on the fleet."""


@chart.command()
@click.argument("name")
@click.argument("chart")
@click.option("-n", "--namespace", required=True, metavar="NAME", help="The release's namespace on members.")
@click.option("--repo", metavar="URL", help="The repository in which CHART is a name.")
@click.option("--version", help="The chart's version, or a range. Default: the newest.")
@click.option("--secret", metavar="[NAMESPACE/]NAME", help="A Secret on the hub with the repository's login.")
@click.option("-f", "--values", "files", multiple=True, metavar="FILE", help="A values file, as in Helm.")
@click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="A value, as in Helm.")
@click.option("--set-string", "strings", multiple=True, metavar="KEY=VALUE", help="A value that stays text.")
@click.option("--cluster", "clusters", multiple=True, metavar="NAME", help="Only these clusters.")
@click.option(
    "--cluster-selector", metavar="SELECTOR", help="Only clusters with these labels, such as env=prod."
)
@click.option(
    "--skip-schema-validation/--schema-validation",
    default=None,
    help="Whether to skip the chart's values.schema.json. Default: as before, or else check.",
)
@click.option("--namespaced", is_flag=True, help="Make a team's ChartRelease and ResourcePlacement.")
@click.option("--dry-run", is_flag=True, help="Print the release and the placement, and change nothing.")
@output_option("yaml", "json")
@_no_wait
@duration_option("--timeout", "30m", "How long to wait for the rollout.")
def install(
    name: str,
    chart: str,
    namespace: str,
    repo: str | None,
    version: str | None,
    secret: str | None,
    files: tuple[str, ...],
    settings: tuple[str, ...],
    strings: tuple[str, ...],
    clusters: tuple[str, ...],
    cluster_selector: str | None,
    skip_schema_validation: bool | None,
    namespaced: bool,
    dry_run: bool,
    output: str | None,
    no_wait: bool,
    timeout: float,
) -> None:
    """Put a chart on all clusters, or upgrade it, and follow the rollout.

    CHART is a folder, an archive, an oci:// address, or a name with --repo. This makes a release and a
    placement, both named NAME. An upgrade keeps the values and the clusters unless you give new ones, and
    ends the pin of `pennant rollout undo`.

    \b
    Examples:
      pennant chart install shop ./shop -n shop --set replicas=3
      pennant chart install shop oci://registry.example/charts/shop -n shop --version 1.4.0
      pennant chart install shop shop --repo https://charts.example -n shop --cluster-selector env=prod
    """
    if clusters and cluster_selector:
        raise OneLineUsageError("give --cluster or --cluster-selector, not both")
    if output and not dry_run:
        raise OneLineUsageError("-o goes with --dry-run")
    import asyncio

    from pennant_cli.operations.formats import as_list, emit
    from pennant_cli.operations.rollout_status import follow_rollout
    from pennant_cli.releases import inputs
    from pennant_cli.releases import install as installing
    from pennant_common.kube.selectors import parse_selector

    try:
        selector = None if cluster_selector is None else parse_selector(cluster_selector)
    except ValueError as error:
        raise OneLineUsageError(f"--cluster-selector: {error}") from None
    key = key_named(name, namespace if namespaced or "/" in name else None)
    source = inputs.chart_of(chart, repo, version)
    if secret:
        source["secretRef"] = {
            field: part for field, part in key_named(secret, None)._asdict().items() if part
        }
    values = inputs.values_of(files, settings, strings) if files or settings or strings else None
    order = installing.Order(key, namespace, source, values, clusters, selector, skip_schema_validation)
    if dry_run:
        objects = asyncio.run(installing.prepare(hub_target(), order))
        for document in [as_list(objects)] if output == "json" else objects:
            emit(document, output or "yaml", one_of_many=True)
        return
    for said in asyncio.run(installing.install(hub_target(), order)):
        click.echo(said)
    if not no_wait:
        asyncio.run(follow_rollout(hub_target(), key, timeout))


@chart.command("list")
@namespace_option("Only the ChartReleases of this hub namespace.")
@output_option("json", "yaml")
def list_(namespace: str | None, output: str | None) -> None:
    """List the releases, and how their placements are doing.

    \b
    Example:
      pennant chart list
    """
    import asyncio

    from pennant_cli.releases.installed import print_releases

    asyncio.run(print_releases(hub_target(), namespace, output))


@chart.command()
@click.argument("name")
@namespace_option("The namespace of a team's ChartRelease.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask. It asks only on a terminal.")
@_no_wait
@duration_option("--timeout", "30m", "How long to wait until it is gone.")
def uninstall(name: str, namespace: str | None, yes: bool, no_wait: bool, timeout: float) -> None:
    """Remove a chart from every cluster, with its release, its placement and their history.

    \b
    Example:
      pennant chart uninstall shop
    """
    import asyncio

    from pennant_cli.confirmation import confirm
    from pennant_cli.releases import installed

    key = asyncio.run(installed.named(hub_target(), key_named(name, namespace)))
    if not yes and sys.stdin.isatty():
        confirm(f"Remove {key} from every cluster?", "uninstalling")
    asyncio.run(installed.uninstall(hub_target(), key, None if no_wait else timeout))
    click.echo(f"{key} is being removed." if no_wait else f"{key} is uninstalled.")
