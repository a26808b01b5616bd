"""When the certificates that a chart generated run out. Pure."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from cryptography import x509

_LONGEST_NOTICE = 30 * 86400


class Expiry(NamedTuple):
    """In seconds since the epoch."""

    due_at: float
    """From then on, someone has to renew it."""
    ends_at: float


def first_expiry(values: Iterable[str]) -> Expiry | None:
    """Values that are no certificates, such as their keys, are passed over."""
    found = []
    for value in values:
        with suppress(ValueError):
            certificate = x509.load_pem_x509_certificate(
                "\n".join(map(str.strip, value.split("\n"))).encode()
            )
            start, end = (
                certificate.not_valid_before_utc.timestamp(),
                certificate.not_valid_after_utc.timestamp(),
            )
            found.append(Expiry(end - min((end - start) / 3, _LONGEST_NOTICE), end))
    return min(found, default=None)
