import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from e2e.selection.samples import CONFIG_MAP, NAMESPACE, envelope, override, rule
from e2e.support.objects import config_map, manifest, namespace
from e2e.tenancy.teams import ACCOUNT, CLUSTERS, QUOTA, quota
from pennant_cli.charts import chart_path
from pennant_common.api.placement import PlacementSpec
from pennant_common.api.policy import Policy
from pennant_common.kinds.builtin import all_built_in
from pennant_common.kube.objects import Key
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.schedule.request import Request
from pennant_hub.placement.plan.schedule.scheduler import schedule
from pennant_hub.placement.revisions.rendering.render import Content
from pennant_hub.placement.revisions.revision import Revision, Settings
from pennant_hub.placement.revisions.selection.overrides import overrides_for
from pennant_hub.placement.revisions.selection.rules import Rules
from pennant_hub.placement.revisions.selection.store import FixedStore
from pennant_hub.placement.revisions.snapshots.encryption import Keyring
from pennant_hub.placement.tenancy.model import Account, Tenancies, Tenancy

WIDE, OWN = Key("", "p"), Key("app", "p")
EAST = ClusterView("east", joined=True, ready=True)
KEYS = Keyring.of(Keyring.new_data())
WIDGET = {"group": "example.com", "version": "v1", "kind": "Widget"}
PATCH, DELETE = rule(("add", "/metadata/labels/a", "b")), rule()


def tenancy(**annotations):
    return Tenancy.of(namespace("app", annotations=annotations))


def settings(account=None):
    spec = PlacementSpec.parse({"resourceSelectors": [NAMESPACE]})
    return Settings.of(spec, "hub", Tenancies({"app": Tenancy(account=account and Account("app", account))}))


def revision(objects, *overrides, key=WIDE):
    reached = objects + Content(key, objects, []).manifests
    return Revision(key, 0, "", objects, overrides_for(key, reached, FixedStore(overrides, Rules())), KEYS)


@pytest.mark.parametrize(
    ("text", "account"), [("deployer", ("app", "deployer")), (" tools/ci.bot ", ("tools", "ci.bot"))]
)
def test_an_account_is_in_the_namespace_unless_it_names_another(text, account):
    assert tenancy(**{ACCOUNT: text}).account == account


@pytest.mark.parametrize(
    ("annotations", "opened"),
    [
        ({}, []),
        ({CLUSTERS: ""}, []),
        ({CLUSTERS: "dev-*"}, ["dev-1"]),
        ({ACCOUNT: "deployer"}, ["dev-1", "prod"]),
        ({ACCOUNT: "deployer", CLUSTERS: "prod"}, ["prod"]),
        ({ACCOUNT: "Not An Account", CLUSTERS: "*"}, []),
    ],
)
def test_an_annotation_opens_the_namespace_on_the_clusters_that_it_allows(annotations, opened):
    assert list(filter(tenancy(**annotations).opens, ["dev-1", "prod"])) == opened


@given(st.sampled_from([ACCOUNT, CLUSTERS]), st.text("ab-*/,: .\n[", max_size=8))
def test_any_annotation_sets_a_limit_or_allows_nothing(key, text):
    found = tenancy(**{key: text})
    if found.problem:
        assert key in found.problem and not found.allows("a")
    elif key == ACCOUNT:
        assert text.strip() in (found.account.name, "/".join(found.account)) and ":" not in text
    else:
        assert found.clusters is not None and (found.allows("z") <= ("*" in text))


@pytest.mark.parametrize(
    "policy",
    [
        {},
        {"placementType": "PickN", "numberOfClusters": 3},
        {"placementType": "PickFixed", "clusterNames": ["dev-1", "dev-2", "prod"]},
    ],
)
def test_no_policy_gets_or_keeps_a_cluster_that_is_not_allowed(policy):
    fleet = {name: ClusterView(name, joined=True, ready=True) for name in ("dev-1", "dev-2", "prod")}
    held, limits = frozenset({"prod"}), tenancy(**{CLUSTERS: "dev-*"})
    decision = schedule(Request("p", Policy.parse(policy), in_use=held, sticky=held, tenancy=limits), fleet)
    assert (decision.selected, decision.refused["prod"].reason) == (("dev-1", "dev-2"), "NotAllowed")


@pytest.mark.parametrize(
    ("account", "expected"),
    [
        (None, {"patched": "pennant-tenant", "wrapped": "pennant-tenant"}),
        ("deployer", dict.fromkeys(["plain", "patched", "wrapped"], "deployer")),
    ],
)
def test_the_executor_is_resolved_for_each_manifest(account, expected):
    objects = [
        namespace("app"),
        *(config_map(name, "app") for name in ("plain", "patched")),
        config_map("elsewhere", "other"),
        envelope("team", "app", a=config_map("wrapped", "app")),
        envelope("admin", None, a=config_map("admins", "app")),
    ]
    found = revision(objects, override("o", "app", CONFIG_MAP | {"name": "patched"}, PATCH))
    manifests = found.manifests(EAST, settings(account), {})
    delegated = (m for m in manifests if "x-pennant" in m)
    assert {m["metadata"]["name"]: m["x-pennant"]["executor"]["name"] for m in delegated} == expected


def test_an_account_changes_the_content_only_of_revisions_that_reach_its_namespace():
    inside, outside = (revision([config_map("a", home)]) for home in ("app", "other"))
    assert inside.fingerprint(EAST, settings()).hash != inside.fingerprint(EAST, settings("deployer")).hash
    assert outside.fingerprint(EAST, settings()).hash == outside.fingerprint(EAST, settings("deployer")).hash


@pytest.mark.parametrize(
    ("selector", "change", "refused"),
    [
        *((CONFIG_MAP, change, False) for change in (PATCH, DELETE)),
        *((QUOTA, change, True) for change in (PATCH, DELETE)),
        (WIDGET, PATCH, False),
        (WIDGET, DELETE, True),
    ],
)
def test_what_an_override_may_do_to_an_admins_placement(selector, change, refused):
    objects = [config_map("a", "app"), quota("app"), manifest("example.com/v1", "Widget", "w", "app")]

    def error(key, account):
        found = revision(objects, override("o", "app", selector, change), key=key)
        return found.fingerprint(EAST, settings(account)).error

    assert ("a team's override cannot" in (error(WIDE, None) or "")) == refused
    assert error(WIDE, "deployer") is None and error(OWN, None) is None


def test_the_table_of_kinds_is_what_the_agent_chart_grants():
    template = (chart_path("pennant-agent") / "templates" / "tenant-role.yaml").read_text()
    rules = yaml.safe_load(template.partition("\nrules:")[2].partition("---")[0])
    read_only = [rule for rule in rules if set(rule["verbs"]) <= {"get", "list"}]
    assert [rule["resources"] for rule in read_only] == [["events"], ["pods/log"]]
    writable = [rule for rule in rules if rule not in read_only]
    assert {(rule["apiGroups"][0], plural) for rule in writable for plural in rule["resources"]} == {
        (group, kind.lower() + ("es" if kind.endswith("s") else "s"))
        for (group, kind), record in all_built_in()
        if record.for_teams
    }
