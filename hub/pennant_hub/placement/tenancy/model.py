"""The limits that a hub Namespace's annotations set."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple, Self

from pydantic import ValidationError

from pennant_common.api.base import LabelSelector
from pennant_common.api.names import ALLOWED_CLUSTERS, REQUIRE_APPROVAL, SERVICE_ACCOUNT
from pennant_common.kube.objects import Obj, annotations_of, name_of
from pennant_common.kube.selectors import parse_selector

_LABEL = r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?"
_ACCOUNT = re.compile(rf"(?:(?P<namespace>{_LABEL})/)?(?P<name>{_LABEL}(?:\.{_LABEL}){{0,3}})")
_CLUSTER_PATTERN = re.compile(r"[-a-z0-9*]{1,63}")


class Account(NamedTuple):
    """A ServiceAccount on the members."""

    namespace: str
    name: str


@dataclass(frozen=True, slots=True)
class Tenancy:
    clusters: tuple[str, ...] | None = None
    """Patterns for the clusters that its ResourcePlacements may use. None allows all."""
    account: Account | None = None
    problem: str | None = None
    """Why an annotation cannot be read. Nothing is allowed then."""
    approver_for: LabelSelector | None = field(default=None, hash=False)
    """The clusters on which a change of its objects needs an approver."""

    @classmethod
    def of(cls, namespace: Obj) -> Self:
        name, annotations = name_of(namespace), annotations_of(namespace)
        try:
            clusters = _parse_clusters(annotations.get(ALLOWED_CLUSTERS))
            account = _parse_account(annotations.get(SERVICE_ACCOUNT), name)
            return cls(clusters, account, approver_for=parse_approval(annotations.get(REQUIRE_APPROVAL)))
        except ValueError as error:
            everywhere = LabelSelector() if REQUIRE_APPROVAL in annotations else None
            problem = f"the Namespace {name} has a bad annotation {error}"
            return cls(clusters=(), problem=problem, approver_for=everywhere)

    def allows(self, cluster: str) -> bool:
        return self.clusters is None or any(fnmatchcase(cluster, pattern) for pattern in self.clusters)

    def opens(self, cluster: str) -> bool:
        """Whether an admin has given the team that cluster's namespace, even if no placement put it there."""
        return (self.clusters is not None or self.account is not None) and self.allows(cluster)


UNLIMITED = Tenancy()


@dataclass(frozen=True, eq=False)
class Tenancies:
    """Of all namespaces at one moment. It is compared by identity, so it is cheap as a cache key."""

    by_namespace: Mapping[str, Tenancy] = field(default_factory=dict)

    @classmethod
    def read(cls, namespaces: Iterable[Obj]) -> Self:
        return cls({name_of(namespace): Tenancy.of(namespace) for namespace in namespaces})

    def of(self, namespace: str) -> Tenancy:
        return self.by_namespace.get(namespace, UNLIMITED)

    @cached_property
    def any_needs_approver(self) -> bool:
        return any(tenancy.approver_for for tenancy in self.by_namespace.values())

    def opened_on(self, cluster: str) -> list[str]:
        return sorted(name for name, tenancy in self.by_namespace.items() if tenancy.opens(cluster))

    def problem_in(self, namespaces: Iterable[str]) -> str | None:
        return min(filter(None, (self.of(name).problem for name in namespaces)), default=None)


NO_TENANCIES = Tenancies()


def parse_approval(text: str | None) -> LabelSelector | None:
    if text is None:
        return None
    # As a selector it would name a label that no cluster has, and so protect none.
    if text.strip().lower() in ("true", "false", "yes", "no", "all", "*"):
        raise ValueError(
            f"{REQUIRE_APPROVAL}: {text.strip()!r} is not a selector of clusters; "
            "write one such as env=prod, or leave the value empty for all"
        )
    try:
        return LabelSelector.parse(parse_selector(text))
    except ValidationError:
        raise ValueError(f"{REQUIRE_APPROVAL}: the selector has too many terms; write 50 at most") from None
    except ValueError as error:
        raise ValueError(f"{REQUIRE_APPROVAL}: {error}") from None


def _parse_clusters(text: str | None) -> tuple[str, ...] | None:
    if text is None:
        return None
    patterns = tuple(filter(None, map(str.strip, text.split(","))))
    for pattern in patterns:
        if not _CLUSTER_PATTERN.fullmatch(pattern):
            raise ValueError(
                f"{ALLOWED_CLUSTERS}: {pattern[:80]!r} is not a cluster; "
                "write names or patterns such as dev-*, with commas between them"
            )
    return patterns


def _parse_account(text: str | None, namespace: str) -> Account | None:
    if text is None:
        return None
    parts = _ACCOUNT.fullmatch(text.strip())
    if parts is None:
        raise ValueError(
            f"{SERVICE_ACCOUNT}: {text[:80]!r} is not a ServiceAccount; write name or namespace/name"
        )
    return Account(parts["namespace"] or namespace, parts["name"])
