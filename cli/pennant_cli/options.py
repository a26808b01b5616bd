"""Arguments and options that several commands share. Cheap to import."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import click

from pennant_common.api.limits import CLUSTER_NAME_CHARS
from pennant_common.kube.objects import Key

F = TypeVar("F", bound=Callable[..., Any])

PLACEMENT_NAMESPACE_HELP = (
    "The namespace of a ResourcePlacement. Default: the context's, unless a ClusterResourcePlacement "
    "has that name."
)

_CLUSTER_NAME = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?")
_WORD = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_LABEL = re.compile(rf"((?:[a-z0-9](?:[-a-z0-9.]{{0,251}}[a-z0-9])?/)?{_WORD})=({_WORD}|)")
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")


def _cluster_name(ctx: click.Context, param: click.Parameter, name: str) -> str:
    if len(name) > CLUSTER_NAME_CHARS or not _CLUSTER_NAME.fullmatch(name):
        raise OneLineUsageError(
            f"{name[:80]!r} is not a cluster name; use at most {CLUSTER_NAME_CHARS} lower-case letters, "
            "digits and inner dashes"
        )
    return name


def _cluster_names(ctx: click.Context, param: click.Parameter, names: tuple[str, ...]) -> list[str]:
    return [_cluster_name(ctx, param, name) for name in dict.fromkeys(names)]


def _labels(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    labels = {}
    for text in texts:
        if (found := _LABEL.fullmatch(text)) is None:
            raise OneLineUsageError(f"--label {text[:80]!r} is not a label; write it like env=prod")
        labels[found[1]] = found[2]
    return labels


def _seconds(ctx: click.Context, param: click.Parameter, text: str | None) -> float | None:
    from pennant_common.runtime.flags import parse_duration

    try:
        return None if text is None else parse_duration(text)
    except ValueError as error:
        raise OneLineUsageError(f"{param.opts[0]}: {error}") from None


class OneLineUsageError(click.ClickException):
    exit_code = 2


def duration_option(flag: str, default: str | None, text: str) -> Callable[[F], F]:
    return click.option(
        flag, default=default, show_default=True, metavar="DURATION", callback=_seconds, help=text
    )


def key_named(text: str, namespace: str | None) -> Key:
    """Takes `name`, or `namespace/name` as the commands print it."""
    prefix, slash, name = text.rpartition("/")
    if not _NAME.fullmatch(name) or (slash and not _NAME.fullmatch(prefix)):
        raise OneLineUsageError(f"{text[:80]!r} is not a name; write NAME or NAMESPACE/NAME")
    if prefix and namespace and prefix != namespace:
        raise OneLineUsageError(f"{text} is not in the namespace {namespace}; leave out -n")
    return Key(prefix or namespace or "", name)


def placement_named(text: str, namespace: str | None) -> Key:
    import asyncio

    from pennant_cli.operations.placements import in_context
    from pennant_cli.target import hub_target

    return asyncio.run(in_context(hub_target(), key_named(text, namespace)))


def namespace_option(text: str) -> Callable[[F], F]:
    return click.option("-n", "--namespace", metavar="NAME", help=text)


def placement_argument(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command gets PLACEMENT and `-n` together, as `key`."""

    @click.argument("placement")
    @namespace_option(PLACEMENT_NAMESPACE_HELP)
    @wraps(command)
    def gather(placement: str, namespace: str | None, **rest: Any) -> Any:
        return command(key=placement_named(placement, namespace), **rest)

    return gather


def output_option(*formats: str) -> Callable[[F], F]:
    return click.option("-o", "--output", type=click.Choice(formats), help="The output format.")


name_argument = click.argument("name", callback=_cluster_name)
names_argument = click.argument("names", metavar="NAME...", nargs=-1, required=True, callback=_cluster_names)
label_option = click.option(
    "--label", "labels", multiple=True, metavar="KEY=VALUE", callback=_labels, help="Label the cluster."
)
