"""`pennant describe`, `events`, `logs` and `images`, and `pennant get` for a type on members."""

import re
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from pennant_cli.options import (
    OneLineUsageError,
    duration_option,
    key_named,
    namespace_option,
    output_option,
)
from pennant_cli.target import hub_target

if TYPE_CHECKING:
    from pennant_cli.inspection.survey import Scope

_TYPE = re.compile(r"[A-Za-z0-9][-A-Za-z0-9.]*")
_ALL = "pods,services,daemonsets,deployments,replicasets,statefulsets,horizontalpodautoscalers,cronjobs,jobs"
_FOLLOWED_TAIL = 100

Command = Callable[..., Coroutine[Any, Any, int]]


def _selector(ctx: click.Context, param: click.Parameter, text: str) -> str:
    from pennant_common.kube.selectors import parse_selector

    try:
        parse_selector(text)
    except ValueError as error:
        raise OneLineUsageError(f"{param.opts[-1]}: {error}") from None
    return text


def _asks_members(command: Command) -> Callable[..., None]:
    """The command gets the shared flags as `scope`, and gives the exit code."""

    @namespace_option("The namespace on the members. Default: the context's.")
    @click.option("-A", "--all-namespaces", is_flag=True, help="All namespaces.")
    @click.option(
        "-l",
        "--selector",
        default="",
        metavar="LABELS",
        callback=_selector,
        help="Only those with these labels.",
    )
    @click.option(
        "--cluster", multiple=True, metavar="NAME", help="Ask this cluster; repeatable. Default: all."
    )
    @click.option(
        "--cluster-selector",
        default="",
        metavar="LABELS",
        callback=_selector,
        help="Ask clusters with these labels.",
    )
    @duration_option("--timeout", "10s", "How long to wait for a cluster.")
    @wraps(command)
    def gather(
        namespace: str | None,
        all_namespaces: bool,
        selector: str,
        cluster: tuple[str, ...],
        cluster_selector: str,
        timeout: float,
        **rest: Any,
    ) -> None:
        import asyncio

        from pennant_cli.inspection.survey import Scope

        clusters = tuple(dict.fromkeys(name for each in cluster for name in each.split(",")))
        for name in (*clusters, *filter(None, [namespace])):
            if key_named(name, None).namespace:
                raise OneLineUsageError(f"{name[:80]!r} is not a name; leave out the /")
        scope = Scope(hub_target(), namespace, all_namespaces, selector, clusters, cluster_selector, timeout)
        click.get_current_context().exit(asyncio.run(command(scope, **rest)))

    return gather


def _named(scope: "Scope", first: str, second: str | None = None) -> tuple[str, str]:
    """Takes `TYPE`, `TYPE NAME` or `TYPE/NAME`."""
    word, slash, name = first.partition("/")
    if not all(map(_TYPE.fullmatch, word.split(","))) or (slash and (second or not name)):
        raise OneLineUsageError(f"cannot read {first[:80]!r}; write TYPE, TYPE NAME or TYPE/NAME")
    name = name or second or ""
    if name in (".", "..") or "/" in name or "%" in name:
        raise OneLineUsageError(f"{name[:80]!r} cannot name an object; use a name without / or %")
    if name and scope.all_namespaces:
        raise OneLineUsageError("a name is in one namespace; use -n in place of -A")
    return word, name


def _by_name_or_labels(scope: "Scope", name: str) -> None:
    if name and scope.selector:
        raise OneLineUsageError("give a name or -l, and not both")


@click.command("TYPE", short_help="List objects of any other type on members, such as pods.")
@click.argument("name", required=False)
@_asks_members
@click.option("--field-selector", default="", metavar="FIELDS", help="Only those with these fields.")
@output_option("wide", "name", "json", "yaml")
async def get_type(scope: "Scope", name: str | None, field_selector: str, output: str | None) -> int:
    """List objects on members, with kubectl's columns. Secret values are never shown.

    \b
    Examples:
      pennant get pods -n shop
      pennant get nodes --cluster-selector env=prod -o wide
      pennant get deploy/web -n shop --cluster eu-1 -o yaml
    """
    from pennant_cli.inspection.listings import print_objects

    word, name = _named(scope, click.get_current_context().info_name or "", name)
    _by_name_or_labels(scope, name)
    return await print_objects(
        scope, (_ALL if word == "all" else word).split(","), name, field_selector, output
    )


@click.command()
@click.argument("type_", metavar="TYPE")
@click.argument("name", required=False)
@_asks_members
async def describe(scope: "Scope", type_: str, name: str | None) -> int:
    """Show an object on members, with its pods and its events.

    \b
    Examples:
      pennant describe deployment web -n shop
      pennant describe pod -l app=web -n shop --cluster eu-1
    """
    from pennant_cli.inspection.description import print_descriptions

    word, name = _named(scope, type_, name)
    _by_name_or_labels(scope, name)
    return await print_descriptions(scope, word, name)


@click.command()
@_asks_members
@click.option("--for", "subject", metavar="TYPE/NAME", help="Only the events of this object.")
@click.option(
    "--types",
    multiple=True,
    type=click.Choice(["Normal", "Warning"], case_sensitive=False),
    help="Only events of this type.",
)
@output_option("json", "yaml")
async def events(scope: "Scope", subject: str | None, types: tuple[str, ...], output: str | None) -> int:
    """List events on members, oldest first.

    \b
    Examples:
      pennant events -n shop --types warning
      pennant events -n shop --for deployment/web --cluster eu-1
    """
    from pennant_cli.inspection.listings import print_events

    kind, name = _named(scope, subject) if subject else ("", "")
    return await print_events(scope, kind, name, set(types), output)


@click.command()
@click.argument("target", metavar="[POD | TYPE/NAME]", required=False)
@_asks_members
@click.option("-c", "--container", default="", metavar="NAME", help="Default: each pod's default container.")
@click.option("--all-containers", is_flag=True, help="Every container of each pod.")
@click.option(
    "--tail",
    type=click.IntRange(-1, 2**31 - 1),
    metavar="LINES",
    help=f"The last so many lines, or -1 for all. Default: all, or {_FOLLOWED_TAIL} with --follow.",
)
@duration_option("--since", None, "Only lines younger than this.")
@click.option("-p", "--previous", is_flag=True, help="The log of the container's previous run.")
@click.option("--timestamps", is_flag=True, help="Put the time before each line.")
@click.option("-f", "--follow", is_flag=True, help="Go on printing new lines.")
async def logs(
    scope: "Scope", target: str | None, tail: int | None, since: float | None, **flags: Any
) -> int:
    """Print the logs of a pod, or of a workload's pods, on members.

    \b
    Examples:
      pennant logs deployment/web -n shop --tail 20
      pennant logs web-5d8f7-x2k4q -n shop --cluster eu-1 --previous
      pennant logs -l app=web -n shop --follow
    """
    from math import ceil

    from pennant_cli.inspection.logs import print_logs

    if not (target or scope.selector):
        raise OneLineUsageError("name a pod or a workload, as in deployment/web, or choose pods with -l")
    word, name = _named(scope, target) if target and "/" in target else _named(scope, "pods", target)
    _by_name_or_labels(scope, name)
    if tail is None and flags["follow"] and not since:
        tail = _FOLLOWED_TAIL
    limits = {"tail": None if tail == -1 else tail, "since_seconds": ceil(since) if since else None}
    return await print_logs(scope, resource=word, name=name, **limits, **flags)


@click.command()
@click.argument("placement", required=False)
@_asks_members
@output_option("wide", "json", "yaml")
async def images(scope: "Scope", placement: str | None, output: str | None) -> int:
    """List the images that pods run on each member, with their digests.

    With PLACEMENT, only the pods of what it placed. Without it or -n, all pods that you may see.

    \b
    Examples:
      pennant images shop
      pennant images -n kube-system --cluster-selector env=prod -o wide
    """
    from pennant_cli.inspection.listings import print_images
    from pennant_cli.operations.placements import in_context

    key = await in_context(scope.hub, key_named(placement, scope.namespace)) if placement else None
    return await print_images(scope, key, output)
