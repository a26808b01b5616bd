"""What every typed resource is built from."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema
from pydantic.alias_generators import to_camel


class Model(BaseModel):
    """Fields are snake_case here and camelCase on the wire. Unknown fields are ignored."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, frozen=True, defer_build=True)

    @classmethod
    def parse(cls, value: object) -> Self:
        return cls.model_validate({} if value is None else value)

    def dump(self) -> dict[str, Any]:
        """The wire form, without unset optional fields."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


def describe_invalid(error: ValidationError) -> str:
    """One line that names each bad field. It never quotes a value, which could be a secret."""
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])


def rules(*pairs: tuple[str, str]) -> ConfigDict:
    """CEL rules for a model, as (rule, message) pairs, which the API server enforces."""
    checks: list[Any] = [{"rule": rule, "message": message} for rule, message in pairs]
    return ConfigDict(json_schema_extra={"x-kubernetes-validations": checks})


Manifest = Annotated[
    dict[str, Any], WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})
]
AnyValue = Annotated[Any, WithJsonSchema({"x-kubernetes-preserve-unknown-fields": True})]
Timestamp = Annotated[str, WithJsonSchema({"type": "string", "format": "date-time"})]
Count = Annotated[int, Field(ge=0, le=2**31 - 1)]
Name = Annotated[str, Field(min_length=1, max_length=253)]
Quantity = Annotated[str | int, WithJsonSchema({"x-kubernetes-int-or-string": True})]
IntOrPercent = Annotated[
    int | str,
    WithJsonSchema(
        {"x-kubernetes-int-or-string": True, "minimum": 0, "pattern": r"^((100|[0-9]{1,2})%|[0-9]{1,9})$"}
    ),
]


class Condition(Model):
    """One aspect of an object's state."""

    type: str
    """Which aspect this is."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: str = ""
    """Why, in one CamelCase word."""
    message: str = ""
    """Why, for a person."""
    observed_generation: int | None = None
    """The generation that this was judged for. It says nothing about any other."""
    last_transition_time: Timestamp | None = None
    """When `status` last changed."""


class LabelRequirement(Model):
    """A test of one label."""

    model_config = rules(
        (
            "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
            "In and NotIn need values; Exists and DoesNotExist take none",
        )
    )

    key: str
    """The label's key."""
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    """How the label relates to `values`."""
    values: list[str] | None = None
    """The values for In and NotIn."""


class LabelSelector(Model):
    """Matches by labels. All of its parts must hold, so an empty one matches everything."""

    match_labels: dict[str, str] | None = None
    """Labels that must have these values."""
    match_expressions: Annotated[list[LabelRequirement], Field(max_length=50)] | None = None
    """Further tests."""

    def matches(self, labels: dict[str, str]) -> bool:
        for key, value in (self.match_labels or {}).items():
            if labels.get(key) != value:
                return False
        tests = self.match_expressions
        return not tests or all(_holds(test, labels) for test in tests)

    def terms(self) -> list[tuple[str, str | None]]:
        """Each key and value that it names. The value is None for a test of the key alone."""
        tests = self.match_expressions or ()
        named = [(test.key, value) for test in tests for value in test.values or (None,)]
        return [*(self.match_labels or {}).items(), *named]


def _holds(test: LabelRequirement, labels: dict[str, str]) -> bool:
    if test.operator in ("In", "NotIn"):
        return (labels.get(test.key) in (test.values or ())) == (test.operator == "In")
    return (test.key in labels) == (test.operator == "Exists")


class ObjectMeta(Model):
    """The standard metadata that Pennant reads."""

    name: str = ""
    namespace: str | None = None
    uid: str | None = None
    generation: int | None = None
    resource_version: str | None = None
    creation_timestamp: str | None = None
    deletion_timestamp: str | None = None
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    finalizers: list[str] = []


class Object(Model):
    """A whole API object."""

    api_version: str | None = None
    kind: str | None = None
    metadata: ObjectMeta = Field(default_factory=ObjectMeta)
