"""Works out, for each manifest of a whole revision, what object it means and how to treat it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from pennant_agent.work.model.bodies import Keyring, differs_only_in_key
from pennant_agent.work.model.ignored import ignored_in
from pennant_agent.work.model.keys import Account
from pennant_agent.work.model.live import Live
from pennant_agent.work.model.orders import DIRECTIVES_KNOWN, TOO_DEEP, Content, Manifest
from pennant_agent.work.model.outcome import Outcome, Refused
from pennant_agent.work.model.packing import unpack
from pennant_agent.work.model.query import BadPath
from pennant_agent.work.model.settings import Configuration, ObjectSettings, problem_with
from pennant_common.api.work import AGENT_TOO_OLD, DIRECTIVES, GeneratedField
from pennant_common.kinds.builtin import CRD
from pennant_common.kube.objects import Identity, Obj, dig
from pennant_common.kube.resources import Resource
from pennant_common.protocol.ordering import BadAnnotation, Hook, hook_in, wave_in

Kind = tuple[str, str, str]  # group, version, kind
KIND_MISSING = "KindMissing"
BAD_ANNOTATION = "InvalidAnnotation"
_UNIDENTIFIED = "UnidentifiedManifest"


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    """One manifest, ready to apply unless it has a problem. An unchanged manifest keeps its Item."""

    manifest: Manifest
    identity: Identity
    resource: Resource | None
    settings: ObjectSettings
    keyring: Keyring
    hash: str = ""
    is_source: bool = False  # the hub's own object, on a hub that is also a member
    scalable: bool = False
    defines: tuple[str, str] | None = None  # the group and kind, if it is a CRD
    generated: tuple[GeneratedField, ...] = ()
    only_needed: bool = False  # it must exist, with whatever content
    problem: Outcome | None = None
    wave: int | None = None
    hook: Hook | None = None

    def body(self) -> Obj:
        return self.keyring.body_of(unpack(self.manifest.packed), self.identity)

    @property
    def identified(self) -> bool:
        return self.problem is None or self.problem.reason != _UNIDENTIFIED

    def was_applied_to(self, live: Live, stamped: str) -> bool:
        """A fresh join changes the key of Secrets' hashes, and then the data itself must tell."""
        if differs_only_in_key(stamped, self.hash):
            return live.object().get("data") == self.body().get("data")
        return stamped == self.hash


@dataclass(frozen=True, eq=False)
class Plan:
    parts: tuple[Content, ...]
    configuration: Configuration
    resources: Mapping[Kind, Resource | None]
    items: list[Item]

    @cached_property
    def identities(self) -> frozenset[Identity]:
        return frozenset(item.identity for item in self.items if item.identified)

    @cached_property
    def is_ordered(self) -> bool:
        return any(item.hook or item.wave is not None for item in self.items)

    @cached_property
    def missing_kinds(self) -> list[Kind]:
        return [kind for kind, resource in self.resources.items() if resource is None]


def kinds_in(parts: tuple[Content, ...]) -> set[Kind]:
    kinds = {(m.identity.group, m.version, m.identity.kind) for part in parts for m in part.manifests}
    return {kind for kind in kinds if kind[1] and kind[2]}


def make_plan(
    parts: tuple[Content, ...],
    configuration: Configuration,
    resources: Mapping[Kind, Resource | None],
    keyring: Keyring,
    previous: Plan | None = None,
) -> Plan:
    reusable = previous.items if previous and previous.configuration == configuration else []
    known = {item.manifest: item for item in reusable if item.problem is None}
    items = []
    for manifest in (manifest for part in parts for manifest in part.manifests):
        resource = resources.get((manifest.identity.group, manifest.version, manifest.identity.kind))
        item = known.get(manifest)
        reuse = item is not None and item.resource == resource
        items.append(item if item and reuse else _item(manifest, resource, configuration, keyring))
    return Plan(parts, configuration, resources, _without_duplicates(items))


def _without_duplicates(items: list[Item]) -> list[Item]:
    counts = Counter(item.identity for item in items)
    twice = Outcome(False, "DuplicateManifest", "the Work lists this object more than once; keep one")
    return [replace(i, problem=twice) if counts[i.identity] > 1 and i.identified else i for i in items]


def _item(manifest: Manifest, resource: Resource | None, configuration: Configuration, keys: Keyring) -> Item:
    identity = manifest.identity
    if resource is not None and not configuration.from_placement:
        identity = identity._replace(
            namespace=(identity.namespace or "default") if resource.namespaced else ""
        )
    settings = configuration.settings_for(identity, resource.plural if resource else "")
    item = Item(manifest, identity, resource, settings, keys)
    try:
        if manifest.packed == TOO_DEEP:
            raise Refused("InvalidManifest", "it is nested more than 250 levels deep; flatten it")
        obj = unpack(manifest.packed)
        item = replace(item, wave=wave_in(obj), hook=hook_in(obj))
        return _checked(item, obj)
    except BadAnnotation as error:
        return replace(item, problem=Outcome(False, BAD_ANNOTATION, str(error)))
    except Refused as refusal:
        return replace(item, problem=refusal.outcome)
    except BadPath as error:
        return replace(item, problem=Outcome(False, "InvalidManifestConfig", str(error)))
    except (TypeError, AttributeError, ValueError, RecursionError):
        return replace(item, problem=Outcome(False, "InvalidManifest", "it is not a Kubernetes object"))


def _checked(item: Item, manifest: Obj) -> Item:
    _check_identity(item, manifest)
    directives = manifest.get(DIRECTIVES) or {}
    if unknown := sorted(directives.keys() - DIRECTIVES_KNOWN):
        raise Refused(AGENT_TOO_OLD, f"this agent cannot honour {', '.join(unknown)}; upgrade the agent")
    settings, is_source = item.settings, bool(directives.get("readOnly"))
    if "executor" in directives:
        account = _account(directives["executor"])
        if settings.executor not in (None, account):
            raise Refused(
                "InvalidManifest", "its directive executor cannot replace the Work's own; remove one"
            )
        settings = replace(settings, executor=account)
    if is_source and not settings.only_reads:
        settings = replace(settings, mode="ReadOnly")
    if (only_needed := bool(directives.get("createOnly"))) and not settings.only_reads:
        settings = replace(settings, mode="CreateOnly")
    for rule in settings.ignored:
        ignored_in({}, rule)  # which refuses a bad path before the object is created
    if problem := problem_with(settings.rules):
        raise Refused("InvalidManifestConfig", problem)
    body = item.keyring.body_of(manifest, item.identity)
    defines = str(dig(body, "spec", "group")), str(dig(body, "spec", "names", "kind"))
    return replace(
        item,
        settings=settings,
        hash=item.keyring.hash_of(body),
        is_source=is_source,
        generated=tuple(map(GeneratedField.parse, directives.get("generated", ()))),
        only_needed=only_needed,
        scalable=dig(body, "spec", "replicas") is not None,
        defines=defines if item.identity.group_kind == CRD else None,
        problem=_unserved(item),
    )


def _account(given: object) -> Account:
    namespace, name = dig(given, "namespace"), dig(given, "name")
    if not (isinstance(namespace, str) and isinstance(name, str) and namespace and name):
        raise Refused("InvalidManifest", "the directive executor needs a namespace and a name")
    return Account(namespace, name)


def _check_identity(item: Item, manifest: Obj) -> None:
    identity, resource = item.identity, item.resource
    if not identity.name and (prefix := dig(manifest, "metadata", "generateName")):
        raise Refused(_UNIDENTIFIED, f"generateName ({prefix}) is not supported; set metadata.name")
    if not (identity.name and identity.kind and item.manifest.version):
        raise Refused(_UNIDENTIFIED, "a manifest needs apiVersion, kind and metadata.name")
    if any(len(part) > 253 or "/" in part or "%" in part or part in (".", "..") for part in identity):
        raise Refused(_UNIDENTIFIED, "its name, namespace or kind cannot name an object")
    if resource is not None and resource.namespaced != bool(identity.namespace):
        fix = "is namespaced here; set" if resource.namespaced else "is cluster-scoped here; remove"
        raise Refused(_UNIDENTIFIED, f"{identity.kind} {fix} metadata.namespace")


def _unserved(item: Item) -> Outcome | None:
    if item.resource is None:
        api = "/".join(filter(None, (item.identity.group, item.manifest.version)))
        message = (
            f"the member does not serve {item.identity.kind} in {api}; install that API, or place its CRD"
        )
        return Outcome(False, KIND_MISSING, message)
    if not item.resource.watchable:
        return Outcome(False, "KindNotWatchable", f"{item.resource} cannot be watched, so it cannot be kept")
    return None
