"""The sizes past which Pennant refuses."""

KIB = 1024
MIB = 1024 * KIB

OBJECT_BYTES = int(1.4 * MIB)  # as JSON; room for a full 1 MiB ConfigMap or Secret
PART_BYTES = 128 * KIB  # of a snapshot or Work, as JSON before packing; a larger object sits alone
PLAIN_PART_BYTES = 800 * KIB  # of a Work for an agent that cannot read packed ones
UNPACKED_BYTES = 2 * MIB  # what one packed part may expand to
REVISION_OBJECTS = 10_000
REVISION_BYTES = 64 * MIB
ANSWER_BYTES = 2 * MIB  # of a member's answer to a question, as JSON
SEALED_ANSWER_BYTES = 512 * KIB  # of the same, compressed and sealed
ORPHAN_SAMPLE = 20
STATUS_ENTRIES = 100
OWN_PROPERTIES = 50  # that a member offers
MESSAGE_CHARS = 1024
CLUSTER_NAME_CHARS = 47


def clip(text: str, limit: int = MESSAGE_CHARS) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
