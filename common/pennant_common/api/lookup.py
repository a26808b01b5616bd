"""Lookup: a read-only question to one member, and its sealed answer."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from pennant_common.api.applying import ServiceAccountRef
from pennant_common.api.base import Count, Model, Object, rules
from pennant_common.api.limits import SEALED_ANSWER_BYTES

Text = Annotated[str, Field(max_length=253)]
Selector = Annotated[str, Field(max_length=2048)]


class Question(Model):
    """What to read on a member."""

    view: Literal["Table", "Objects", "Pods", "Logs", "Images"]
    """kubectl's columns, whole objects, the table of an object's pods, their logs, or the images of pods."""
    resource: Annotated[str, Field(max_length=253, pattern=r"^[A-Za-z0-9][-A-Za-z0-9.]*$")] = "pods"
    """The type. In a Lookup it is the plural name, and in a Work any name that kubectl takes."""
    group: Text | None = None
    """The type's API group. Absent: the core group in a Lookup, and any group in a Work."""
    namespace: Text = ""
    """In a Work, empty means all namespaces. A Lookup is always about its own."""
    name: Text = ""
    """One object."""
    label_selector: Selector = ""
    """Only objects with these labels."""
    field_selector: Selector = ""
    """Only objects with these fields."""
    placement: Annotated[str, Field(max_length=317)] = ""
    """For Images: only the pods of this placement, as `name` or `namespace/name`."""
    container: Text = ""
    """For Logs: the container. Empty: each pod's default one."""
    all_containers: bool = False
    """For Logs: every container."""
    tail: Count | None = None
    """For Logs: how many of the last lines."""
    since_seconds: Count | None = None
    """For Logs: only lines that are younger than this."""
    previous: bool = False
    """For Logs: those of the container's previous run."""
    timestamps: bool = False
    """For Logs: put the time before each line."""
    follow: bool = False
    """For Logs: go on answering as lines come."""


class Request(Model):
    """A question, and how far its asker has come."""

    question: Question
    """What to read."""
    reply_to: Annotated[str, Field(max_length=64)]
    """The asker's X25519 public key, in base64. Answers are sealed to it."""
    received: Count = 0
    """The last answer that the asker has. The agent writes the next one only after it."""
    renewals: Count = 0
    """The asker raises this while it waits. The hub deletes a question whose spec stands still."""


class LookupOrder(Request):
    """A question, as a Work carries it."""

    team_account: ServiceAccountRef | None = None
    """Set for a team's question. The agent reads as this account, and only in an opened namespace."""


class SealedAnswer(Model):
    """An answer that only the asker can open."""

    sequence: Count
    """Counts from 1. Only a followed log has more than one answer."""
    more: bool = False
    """Another answer follows."""
    sealed: Annotated[str, Field(max_length=SEALED_ANSWER_BYTES)]
    """The answer."""


class LookupSpec(Request):
    """A question about this namespace."""

    model_config = rules(
        (
            "self.question == oldSelf.question && self.replyTo == oldSelf.replyTo",
            "a question cannot change; create another Lookup",
        )
    )

    cluster: Text | None = None
    """The member to ask. Absent: the hub only lists the clusters that can be asked."""
    cluster_selector: Selector = ""
    """Narrows that list by labels, such as `env=prod`."""


class LookupRefusal(Model):
    """Why there is no answer."""

    reason: str
    """One CamelCase word."""
    message: str
    """The cause and the fix."""


class LookupStatus(Model):
    """What the hub has for the asker."""

    answer: SealedAnswer | None = None
    """The member's latest answer."""
    refusal: LookupRefusal | None = None
    """Why there is no answer, or no further one."""
    clusters: list[str] | None = None
    """Without `spec.cluster`: the clusters that can be asked about this namespace."""


class Lookup(Object):
    """A question from someone who may not write Works. The command line makes it, and it lasts seconds."""

    spec: LookupSpec
    status: LookupStatus | None = None
