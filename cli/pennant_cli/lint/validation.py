"""Validates a value against a schema, with Kubernetes' extensions."""

import base64
from collections import Counter
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators

from pennant_cli.lint.findings import Finding
from pennant_cli.lint.messages import RULES, UNIQUE_KEYS, worded
from pennant_common.kube.objects import Obj
from pennant_common.kube.quantity import parse_quantity

_FORMATS = FormatChecker([])


@_FORMATS.checks("quantity", ValueError)
def _is_quantity(value: object) -> bool:
    return not isinstance(value, str) or parse_quantity(value.strip()) is not None


@_FORMATS.checks("byte", ValueError)
def _is_base64(value: object) -> bool:
    return not isinstance(value, str) or base64.b64decode(value.replace("\n", ""), validate=True) is not None


@_FORMATS.checks("int32")
def _is_int32(value: object) -> bool:
    return not isinstance(value, int) or -(2**31) <= value < 2**31


def _rules(validator: Any, rules: list[Obj], value: Any, schema: Obj) -> Iterator[ValidationError]:
    """As on the server, rules are judged only for a value of the right shape."""
    import cel

    shape = {keyword: entry for keyword, entry in schema.items() if keyword != RULES}
    if any(error.validator != RULES for error in validator.descend(value, shape)):
        return
    for rule in rules:
        if "oldSelf" not in rule["rule"] and cel.evaluate(rule["rule"], {"self": value}) is False:
            yield ValidationError(rule["message"])


def _unique_keys(validator: Any, keys: list[str], value: Any, schema: Obj) -> Iterator[ValidationError]:
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        counts = Counter(", ".join(str(item.get(key)) for key in keys) for item in value)
        for twice in (identity for identity, count in counts.items() if count > 1):
            yield ValidationError(f"two entries have the {' and '.join(keys)} {twice}; make them differ")


_CustomValidator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {RULES: _rules, UNIQUE_KEYS: _unique_keys}
)


def validate(value: Any, schema: Obj, *, custom: bool = False) -> list[Finding]:
    """`custom` is for a CRD's schema: the server enforces rules and unique list keys only on those."""
    validator = (_CustomValidator if custom else Draft202012Validator)(schema, format_checker=_FORMATS)
    return list(dict.fromkeys(finding for error in validator.iter_errors(value) for finding in worded(error)))
