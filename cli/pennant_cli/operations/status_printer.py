"""Prints one placement's status, once or as it changes."""

from rich.text import Text

from pennant_cli.connections import connected
from pennant_cli.errors import CliError
from pennant_cli.operations.formats import emit
from pennant_cli.operations.liveness import Silence, SilenceReader, silence_on, warn_if_hub_is_down
from pennant_cli.operations.overview import overview
from pennant_cli.operations.placements import kind_of, require_placement
from pennant_cli.operations.screen import screen
from pennant_cli.operations.summaries import Standing
from pennant_cli.operations.text import show, styled
from pennant_cli.operations.watches import following
from pennant_cli.target import Target
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Key, Obj, key_of


async def print_status(at: Target, key: Key, output: str | None, watch: bool) -> None:
    async with connected(at, "hub") as hub:
        placement = await require_placement(hub, key)
        warn_if_hub_is_down(silence := await silence_on(hub))
        if watch:
            await _watch(hub, key, output, silence)
            return
        now = silence.standing_of(placement)
        if output in ("json", "yaml"):
            emit(_data(placement, now), output)
        else:
            show(overview(placement, now, wide=output == "wide"))


async def _watch(hub: Client, key: Key, output: str | None, silence: Silence) -> None:
    last, leases = None, SilenceReader(hub, silence)
    async with following(hub, [kind_of(key)], key.namespace, fields=f"metadata.name={key.name}") as seen:
        with screen(redrawn=output not in ("json", "yaml")) as draw:
            while placement := seen.get(key):
                now = (await leases.silence()).standing_of(placement)
                if output not in ("json", "yaml"):
                    lost = [styled(f"Lost the hub: {seen.error}", "red")] if seen.error else []
                    picture = [*lost, *overview(placement, now, wide=output == "wide")]
                    draw(picture, [Text("\n").join([*picture, Text()])])
                elif (data := _data(placement, now)) != last:
                    emit(last := data, output, one_of_many=True)
                await seen.change(leases.interval)
    raise CliError(f"{key} was deleted")


def _data(placement: Obj, now: Standing) -> Obj:
    return {
        "placement": str(key_of(placement)),
        **now._asdict(),
        **placement.get("status", {}),
    }
