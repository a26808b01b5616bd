"""Bad input harms only its own object, and Secret data stays in Secrets."""

import base64
import json

from e2e.apply.webhook import webhook
from e2e.apply.works import CLUSTER_NAMESPACE, MEMBER, cel, config
from e2e.support.objects import CRP, config_map, manifest
from e2e.support.packed import as_text
from e2e.support.waiting import eventually, unique


def nested(levels):
    value = "bottom"
    for _ in range(levels):
        value = [value]
    return value


def test_malformed_manifests_fail_alone(member, work, widgets, ns):
    def broken(name, **fields):
        return config_map(name, ns) | fields

    metadata = {"namespace": ns, "name": "labels", "labels": ["not", "a", "map"]}
    malformed = [
        {},
        broken("data", data=[1, 2]),
        broken("labels", metadata=metadata),
        broken("directives", **{"x-pennant": "text"}),
        broken("deep", data={"key": nested(300)}),
        broken("../escape"),
        broken("version", apiVersion=7),
        manifest("v1", "Secret", "encoding", ns, data={"key": "not base64!"}),
        manifest("v1", "Secret", "sealed", ns, **{"x-pennant": {"sealed": "v1.AAAA"}}),
        manifest("apps/v1", "Deployment", "spec", ns, spec="text"),
        config_map("path", ns),
        config_map("rule", ns),
    ]
    ignoring = {
        "type": "ServerSideApply",
        "serverSideApply": {"ignoreFields": [{"jsonPaths": [".data[?(@=~/a/)]"]}]},
    }
    configs = [
        config("configmaps", "path", updateStrategy=ignoring),
        config("configmaps", "rule", conditionRules=[cel("true", condition="Applied")]),
    ]
    work.write(*malformed, config_map("good", ns), manifestConfigs=configs).wait("Applied", "False")
    counts = work.get()["status"]["counts"]
    assert (counts["applied"], counts["failed"]) == (1, len(malformed))
    assert work.reasons()["good"] == "ManifestCreated"
    work.delete()


def test_an_order_that_the_agent_cannot_honour_is_refused_by_name(fleet, member, work, ns):
    work.write(config_map("flags", ns)).wait()
    work.write(delivery={"requires": ["teleport"]})
    assert "teleport" in work.wait("Applied", "False", "AgentTooOld")["message"]

    work.write(config_map("flags", ns, {"key": "edited"}) | {"x-pennant": {"hologram": True}})
    assert "hologram" in work.wait_for("flags", "AgentTooOld")["message"]

    def order(value):
        fleet.hub.patch(
            "Work",
            work.name,
            {"metadata": {"annotations": {"pennant.dev/withdraw": value}}},
            CLUSTER_NAMESPACE,
        )

    order("Vaporise")
    assert "Vaporise" in work.wait("Withdrawn", "False", "UnknownOrder")["message"]
    assert member.get("ConfigMap", "flags", ns)["data"] == {"key": "value"}
    order(None)


def test_a_costly_rule_harms_only_its_own_object(new_work, ns):
    digits = str(list(range(100)))
    costly = "".join(f"{digits}.all({each}, " for each in "abcde") + "true" + ")" * 5
    configs = [
        config("configmaps", "costly", conditionRules=[cel(costly)]),
        config("configmaps", "unparsable", conditionRules=[cel("object.(")]),
        config("configmaps", "cheap", conditionRules=[cel("object.data.key == 'value'")]),
    ]
    work = new_work().write(
        *(config_map(c["resourceIdentifier"]["name"], ns) for c in configs), manifestConfigs=configs
    )
    new_work("-other").write(config_map("other", ns)).wait("Available")
    work.wait("Available", "Unknown", timeout=40)
    expected = {"costly": "RuleTooCostly", "unparsable": "RuleFailed", "cheap": "RuleEvaluated"}
    assert work.reasons("Available") == expected


def test_a_huge_or_bottomless_status_harms_only_its_own_object(member, work, widgets, ns):
    feedback = [{"type": "JSONPaths", "jsonPaths": [{"name": "all", "path": ".status"}]}]
    manifests = [widgets.one(each, ns) for each in ("huge", "deep", "odd", "fine")]
    work.write(
        widgets.crd(), *manifests, manifestConfigs=[config("widgets", "huge", feedbackRules=feedback)]
    ).wait()

    path = member.path(widgets.kind, "deep", ns, "status")
    body = '{"status":{"pit":' + "[" * 2000 + "]" * 2000 + "}}"  # more than a JSON library reads
    member._send("PATCH", path, {}, {"Content-Type": "application/merge-patch+json"}, body=body)
    failing = {"type": "Ready", "status": "False", "message": "x" * 1_000_000}
    widgets.set_status(member, "huge", ns, conditions=[failing])
    widgets.set_status(member, "odd", ns, observedGeneration="yesterday", conditions="none")
    widgets.set_status(member, "fine", ns, observedGeneration=1)

    expected = {"huge": "NotReady", "deep": "Unreadable", "odd": "UnreadableStatus", "fine": "Available"}
    eventually(lambda: work.reasons("Available").items() >= expected.items())
    assert (
        "over 1024 bytes"
        in work.wait_for("huge", "StatusFeedbackSyncFailed", "StatusFeedbackSynced")["message"]
    )
    assert len(json.dumps(work.get()["status"])) < 10_000
    work.delete()


def test_secret_values_reach_no_status_event_log_or_annotation(fleet, member, place, ns):
    markers = [unique("first"), unique("second"), unique("local")]

    def secret(name, value):
        return manifest("v1", "Secret", name, ns, stringData={"password": f'"{value}"\n<{value}>'})

    def echo(obj):
        value = base64.b64decode(obj["data"]["password"]).decode()
        leak = f"weak password {value}, or {json.dumps(value)}, in {obj['data']}"
        return leak if obj["metadata"]["name"] == "refused" else []

    def status():
        works = [w for w in fleet.hub.list("Work", CLUSTER_NAMESPACE) if ns in w["metadata"]["name"]]
        return as_text([*works, *filter(None, [fleet.hub.get(CRP, ns)])])

    everything = [
        {
            "type": "JSONPaths",
            "jsonPaths": [{"name": "d", "path": ".data"}, {"name": "m", "path": ".metadata.annotations"}],
        }
    ]
    configs = [
        config("secrets", feedbackRules=everything, conditionRules=[cel("int(object.data.password) > 0")])
    ]
    member.create(secret("differs", markers[2]))
    with webhook(member, ns, "", "secrets", secret("probe", "probe"), echo):
        secrets = (secret(each, markers[0]) for each in ("merged", "refused", "differs"))
        place(
            *secrets,
            wait=False,
            manifestConfigs=configs,
            strategy={"applyStrategy": {"type": "ClientSideApply"}},
        )
        eventually(
            lambda: all(word in status() for word in ("weak password", "FailedToTakeOver", "RuleFailed"))
        )
        fleet.hub.apply(secret("merged", markers[1]))
        eventually(lambda: "ManifestThreeWayMergePatched" in status())

    metadata, agent = member.get("Secret", "merged", ns)["metadata"], fleet.agent(MEMBER)
    assert "password" in metadata["annotations"]["pennant.dev/last-applied"]
    assert "weak password" in agent.logs()
    stored = [metadata, member.list("AppliedWork"), member.list("Event", ns), fleet.hub.list("Event")]
    searched = status() + json.dumps(stored) + agent.logs() + agent.metrics() + fleet.hub_daemon.logs()
    for marker in markers:
        encoded = base64.b64encode(secret("", marker)["stringData"]["password"].encode()).decode()
        assert marker not in searched and encoded not in searched
