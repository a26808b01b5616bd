"""Words a schema violation. The library's own messages quote the value, which could be a secret."""

from collections.abc import Iterator
from typing import Any

from jsonschema import ValidationError

from pennant_cli.lint.findings import Finding, nearest

RULES = "x-kubernetes-validations"
UNIQUE_KEYS = "x-kubernetes-list-map-keys"
UNKNOWN_FIELD = "unknown field"

_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "object": "a mapping",
    "array": "a list",
}
_FOUND = {
    str: "text",
    int: "a number",
    float: "a fraction",
    bool: "a boolean",
    dict: "a mapping",
    list: "a list",
}
_BOUNDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "minLength": "is too short; the least length is {}",
    "maxLength": "is too long; the limit is {} characters",
    "minItems": "has too few entries; the least is {}",
    "maxItems": "has too many entries; the limit is {}",
    "minProperties": "has too few entries; the least is {}",
    "pattern": "must match {}",
}
_FORMATS = {
    "quantity": "is not a quantity; write one like 2, 250m or 4Gi",
    "byte": "is not base64; encode it, or put plain text in a Secret's stringData",
    "int32": "does not fit in 32 bits",
}


def worded(error: ValidationError) -> Iterator[Finding]:
    path, keyword = tuple(error.absolute_path), str(error.validator)
    value: Any = error.instance
    wanted: Any = error.validator_value
    schema: Any = error.schema
    if keyword == "additionalProperties":
        for name in _unknown(value, schema):
            yield Finding((*path, name), f"{UNKNOWN_FIELD}; {_fix_for(name, value, schema)}")
    elif keyword == "required":
        misspelt = {_meant(name, value, schema) for name in _unknown(value, schema)}
        for name in wanted:
            if name not in value and name not in misspelt:
                yield Finding((*path, name), "is required; add it")
    elif keyword == "type":
        yield Finding(path, _wrong_type(value, [wanted] if isinstance(wanted, str) else wanted))
    elif keyword == "enum":
        choices = [str(choice) for choice in wanted if choice]
        guess = nearest(str(value), choices)
        yield Finding(
            path, f"must be one of {', '.join(choices)}" + (f"; did you mean {guess}?" if guess else "")
        )
    elif keyword == "format":
        yield Finding(path, _FORMATS[wanted])
    elif keyword in (RULES, UNIQUE_KEYS):
        yield Finding(path, error.message)
    else:
        yield Finding(path, _BOUNDS.get(keyword, f"breaks the schema's {keyword}").format(wanted))


def _unknown(value: dict[str, Any], schema: dict[str, Any]) -> list[str]:
    closed = schema.get("additionalProperties") is False
    return [name for name in value if closed and name not in schema.get("properties", ())]


def _meant(name: str, value: dict[str, Any], schema: dict[str, Any]) -> str | None:
    return nearest(name, (field for field in schema.get("properties", ()) if field not in value))


def _fix_for(name: str, value: dict[str, Any], schema: dict[str, Any]) -> str:
    fields = schema.get("properties", {})
    if home := next((field for field, child in fields.items() if name in child.get("properties", ())), None):
        return f"it belongs under {home}"
    guess = nearest(name, fields)
    return f"did you mean {guess}?" if guess else "remove it, or check its indentation"


def _wrong_type(value: object, wanted: list[str]) -> str:
    message = f"must be {' or '.join(_TYPES[t] for t in wanted if t in _TYPES)}"
    message += f", not {_FOUND.get(type(value), 'empty')}"
    if "string" in wanted and isinstance(value, bool | int | float):
        return f"{message}; put it in quotes"
    if "array" in wanted and isinstance(value, dict | str):
        return f"{message}; start each entry with a dash"
    quoted = isinstance(value, str) and (value.isdecimal() or value in ("true", "false"))
    return f"{message}; remove the quotes" if quoted else message
