"""How an approval names its approver. The chart's approval-policy.yaml reads the same format.

An admission policy cannot write to an object. So the approver adds a line with their own name, and the policy
refuses a new line that names anyone else.
"""

from collections.abc import Iterable
from typing import NamedTuple

POLICY = "pennant-approvals"
"""The name of the ValidatingAdmissionPolicy, and of its binding."""
FOR_APPROVERS = "approver:"
"""The start of a token that only a holder of the verb `approve` can grant."""


class Record(NamedTuple):
    """One line of the annotation `pennant.dev/approvers`."""

    token: str
    nonce: str
    user: str

    def __str__(self) -> str:
        return " ".join(self)


def nonce_of(placement_uid: str, policy_id: str) -> str:
    """Nobody knows it before the policy is in force, so a line from before that never counts.

    Nor does a line that was copied from another placement, or from an earlier one of the same name.
    """
    return f"{placement_uid}/{policy_id}"


def needs_approver(token: str) -> bool:
    return token.startswith(FOR_APPROVERS)


def parse_records(text: str, placement_uid: str) -> tuple[Record, ...]:
    """Nothing is trimmed, since the policy has judged each line just as it is written."""
    lines = (line.split(" ", 2) for line in text.split("\n"))
    own = nonce_of(placement_uid, "")
    return tuple(Record(*parts) for parts in lines if len(parts) == 3 and parts[1].startswith(own))


def format_records(records: Iterable[Record]) -> str:
    return "\n".join(map(str, records))
