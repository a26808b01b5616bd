"""Reads and rewrites a chart's Go templates. Pure.

To find what a chart generates, it is rendered a second time with a placeholder for each generator's result.
A placeholder changes only if its generator's arguments call for a new value.
"""

import base64
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping

RANDOM = "pennantgeneratedvalue"
DERIVED, CERTIFICATE = "pennanthashs", "pennantcerts"  # each is followed by 24 hex digits
SITE = re.compile(rf"{DERIVED}0{{16}}([0-9a-f]{{8}})")  # the placeholder of one call, with its number
_ROOT_END = len(CERTIFICATE) + 12

Calls = Mapping[str, tuple[str, str]]
"""For a function: what takes the place of its name, and what follows its arguments."""

_RANDOM_TEXT = ("randAlphaNum", "randAlpha", "randNumeric", "randAscii", "randBytes", "genPrivateKey")
_CERTIFICATES = (
    f"gen{what}{key}" for what in ("CA", "SelfSignedCert", "SignedCert") for key in ("", "WithKey")
)
# Backquotes, because a call may be inside a quoted string of a values file.
PLACEHOLDERS: Calls = {
    **dict.fromkeys(_RANDOM_TEXT, ("list", " | include `pennant.random`")),
    **dict.fromkeys(("htpasswd", "bcrypt", "encryptAES"), ("list", " | include `pennant.derived`")),
    **dict.fromkeys(_CERTIFICATES, ("list", " | include `pennant.certificate` | fromJson")),
    "uuidv4": (f"(print `{RANDOM}`)", ""),
    "randInt": ("list", " | first | int"),
    "shuffle": ("print", ""),
}

_ACTION = re.compile(r"\{\{(?:- )?\s*(/\*.*?\*/)?", re.DOTALL)
_TOKEN = re.compile(
    r"""(?P<end>(?:\s-)?\}\})|"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)+'|[$.\d][\w.]*|\w+|[^"`]""",
    re.DOTALL,
)
_TEMPLATE = re.compile(r"(charts/[^/]+/)*templates/.*")
_NOT_RENDERED = re.compile(r"(charts/[^/]+/)*(crds/.*|[^/]*\.md|Chart\.\w+|values\.schema\.json)")
_CAPABILITY = re.compile(
    r'(?:\.Capabilities\b|"Capabilities")'
    r'(?:\.APIVersions\.Has\s+"(?P<api>[-\w./]+)"|\.(?P<part>KubeVersion|HelmVersion|APIVersions))?'
)
_API_TEST = re.compile(r'(\.APIVersions\.Has\s+")([-\w./]+)"')


def is_template(path: str) -> bool:
    return _TEMPLATE.fullmatch(path) is not None


def root_of(placeholder: str) -> str:
    """The placeholders of a CA and of all that it signs start alike."""
    return placeholder[:_ROOT_END]


def may_be_rendered(path: str) -> bool:
    """`tpl` can render a value, or any file of the chart."""
    return _NOT_RENDERED.fullmatch(path) is None


def helpers(certificates: str) -> str:
    """The templates that the rewritten calls include. `certificates` is hexadecimal."""
    return (
        f'{{{{ define "pennant.random" }}}}{RANDOM}{{{{ end }}}}'
        f'{{{{ define "pennant.derived" }}}}{DERIVED}{{{{ toJson . | sha256sum | trunc 24 }}}}{{{{ end }}}}'
        f'{{{{ define "pennant.certificate" }}}}{{{{ $id := list "{certificates}" . | toJson | sha256sum }}}}'
        f'{{{{ $root := print "{CERTIFICATE}" (trunc 12 $id) }}}}'
        '{{ range . }}{{ if kindIs "map" . }}'
        f"{{{{ $root = trunc {_ROOT_END} .Cert }}}}"
        "{{ end }}{{ end }}"
        '{"Cert": "{{ $root }}{{ substr 12 24 $id }}", "Key": "{{ $root }}{{ trunc -12 $id }}"}'
        "{{ end }}"
        '{{ define "pennant.values" }}{{ $all := list }}{{ range . }}{{ $all = append $all . }}{{ end }}'
        "{{ toJson $all }}{{ end }}"
    )


def steady(now: str) -> Calls:
    """Removes all else that could differ between two renderings: the time, and the order of a map."""
    return {
        "now": (f"(toDate `20060102150405` `{now}`)", ""),
        "keys": ("keys", " | sortAlpha"),
        "values": ("include `pennant.values`", " | fromJsonArray"),
    }


def site_placeholder(site: int) -> str:
    return f"{DERIVED}{site:024x}"


class Sites:
    """Numbers the calls that give random text, through all the texts that it rewrites."""

    def __init__(self, result_of: Callable[[int], str | None], calls: Calls) -> None:
        """`calls` is for a site without a result, and for all other functions."""
        self._result_of, self._calls, self.count = result_of, calls, 0
        self.repeated: list[int] = []

    def rewritten(self, text: str) -> str:
        return _rewritten(text, self._call) if any(name in text for name in PLACEHOLDERS) else text

    def _call(self, name: str, is_repeated: bool) -> tuple[str, str] | None:
        if name not in (*_RANDOM_TEXT, "uuidv4"):
            return self._calls.get(name)
        self.count += 1
        self.repeated += [self.count] * is_repeated
        if (result := self._result_of(self.count)) is None:
            return self._calls.get(name)
        literal = f"(b64dec `{base64.b64encode(result.encode()).decode()}`)"
        return (literal, "") if name == "uuidv4" else ("list", f" | and false | or {literal}")


def rewritten(text: str, calls: Calls) -> str:
    return _rewritten(text, lambda name, _: calls.get(name)) if any(name in text for name in calls) else text


def _rewritten(text: str, call_for: Callable[[str, bool], tuple[str, str] | None]) -> str:
    """`call_for` is also told whether the call may run more than once."""
    pieces, done, repeats = [], 0, list[bool]()  # one for each open block
    for tokens, start, end in _actions(text):
        keyword = next((token for token in tokens if token.strip()), "")
        if keyword in ("define", "block", "range", "if", "with"):
            repeats.append(keyword not in ("if", "with"))
        elif keyword == "end":
            del repeats[-1:]
        pieces.append(text[done:start])
        tails, done = [""], end  # one for each open parenthesis
        for token in tokens:
            if token in ("|", ")"):
                pieces.append(tails.pop())
                tails += [""] * (token == "|" or not tails)
            elif token == "(":
                tails.append("")
            name, tail = call_for(token, any(repeats)) or (token, "")
            tails[-1] = tail or tails[-1]
            pieces.append(name)
        pieces.append(tails[-1])
    return "".join([*pieces, text[done:]])


def capabilities_read(texts: Iterable[str]) -> tuple[bool, list[str] | None]:
    """Whether they read the Kubernetes version, and the APIs that they ask about, or None for any."""
    uses = [found for text in texts for found in _CAPABILITY.finditer(text)]
    parts = {found["part"] for found in uses if not found["api"]}
    apis = sorted({found["api"] for found in uses if found["api"]})
    asks_for_any = parts & {None, "APIVersions"} or len(apis) > 100
    return bool(parts & {None, "KubeVersion"}), None if asks_for_any else apis


def without_unserved(text: str, served: Container[str]) -> str:
    """`helm template` takes every API that Helm was built with for served, even one long removed."""
    return _API_TEST.sub(lambda test: test[0] if test[2] in served else f'{test[1]}unserved"', text)


def _actions(text: str) -> Iterator[tuple[list[str], int, int]]:
    """The tokens between each `{{` and its `}}`, with their start and end."""
    at = 0
    while opening := _ACTION.search(text, at):
        tokens, at = [], opening.end()
        while (token := _TOKEN.match(text, at)) and not token["end"]:
            tokens.append(token[0])
            at = token.end()
        if token:
            yield tokens, opening.end(), at
