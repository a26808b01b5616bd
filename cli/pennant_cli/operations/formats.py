"""Output for programs."""

import json
import re
import sys
from typing import Any

_RAW_IN_JSON = re.compile(r"[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
# Strings that kubectl's YAML reader takes for something else, although PyYAML's does not.
_AMBIGUOUS = re.compile(r"[yYnN]|[-+]?(\.?\d[\d_.]*([eE][-+]?\d+)?|0[oOxXbB][\da-fA-F_]+)")


def as_json(value: Any) -> str:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return _RAW_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


def as_yaml(value: Any) -> str:
    import yaml

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    def text(dumper: Dumper, data: str) -> yaml.ScalarNode:
        quoted = _RAW_IN_JSON.search(data) or _AMBIGUOUS.fullmatch(data)
        style = '"' if quoted else "|" if "\n" in data else None
        return dumper.represent_scalar("tag:yaml.org,2002:str", data, style)

    Dumper.add_representer(str, text)
    return yaml.dump(value, Dumper=Dumper, allow_unicode=True, width=2**30)


def emit(value: Any, output: str, *, one_of_many: bool = False) -> None:
    text = as_json(value) if output == "json" else ("---\n" if one_of_many else "") + as_yaml(value)
    sys.stdout.write(text)
    sys.stdout.flush()


def as_list(items: list[Any]) -> dict[str, Any]:
    return {"apiVersion": "v1", "kind": "List", "items": items}
