"""Tells a status that reflects the hub's present content from one that is left over."""

import secrets

from pennant_cli.errors import CliError
from pennant_cli.operations.placements import patch_placement, require_placement
from pennant_cli.wait import looks
from pennant_common.api.names import SYNC
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Key, Obj, annotations_of, dig, generation_of

HUB_IS_SILENT = (
    "pennant-hub has not answered; check that it runs (`kubectl -n pennant-system get pods`, "
    "or `pennant sandbox status`)"
)


async def ask_to_sync(hub: Client, key: Key) -> None:
    """Asks the hub to read the placement's objects afresh. Raises Forbidden for a reader."""
    await patch_placement(hub, key, {"metadata": {"annotations": {SYNC: secrets.token_hex(8)}}})


def is_synced(placement: Obj) -> bool:
    """For a placement read after `ask_to_sync`. Another caller's token is then a later one, and as good."""
    token, status = annotations_of(placement).get(SYNC), placement.get("status")
    return (
        token is not None
        and dig(status, "observedSync") == token
        and dig(status, "observedGeneration") == generation_of(placement)
    )


async def fresh_placement(hub: Client, key: Key, patience: float = 30) -> Obj:
    """The placement, with a status that is later than every edit made before this call."""
    await require_placement(hub, key)
    await ask_to_sync(hub, key)
    async for _ in looks(patience):
        if is_synced(placement := await require_placement(hub, key)):
            return placement
    raise CliError(HUB_IS_SILENT)
