"""A hosted agent gets what the agent's chart would have given it."""

import json

import pytest
import yaml

from e2e.support import commands
from pennant_agent.hosted.member_setup import equipment
from pennant_cli.charts import chart_path

SHARED = {
    "image": {"repository": "registry.example/pennant", "tag": "7", "pullPolicy": "Always"},
    "imagePullSecrets": [{"name": "registry"}],
    "logLevel": "debug",
    "cacheSyncTimeout": "3m",
}
OWN = {
    "resources": {"limits": {"memory": "300Mi"}},
    "nodeSelector": {"pool": "agents"},
    "tolerations": [{"operator": "Exists"}],
    "priorityClassName": "high",
    "proxy": {"httpsProxy": "http://proxy.example", "httpProxy": "http://plain.example", "noProxy": "near"},
    "extraCA": "one\n---\ntwo\n",
    "lookups": {"enabled": False},
    "extraArgs": ["--work-workers=2"],
}
LINK = {"clusterName": "edge", "hub": {"url": "https://hub.example"}}


def rendered(chart, values):
    text = commands.helm("template", chart, chart_path(chart), "--values=-", input=json.dumps(values)).stdout
    objects = filter(None, yaml.load_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    return {(obj["kind"], obj["metadata"]["name"]): obj for obj in objects}


def without(items, *names):
    return [item for item in items if item["name"] not in names]


@pytest.mark.parametrize(("shared", "own"), [({}, {}), (SHARED, OWN)], ids=["defaults", "all-values"])
def test_deployment_is_the_agent_charts(shared, own):
    wanted = rendered("pennant-agent", LINK | shared | own)["Deployment", "pennant-agent"]["spec"]
    settings = rendered("pennant-hub", shared | {"hosted": own})["ConfigMap", "pennant-hosted-import"]
    hosted = next(m for m in json.loads(settings["data"]["manifests.json"]) if m["kind"] == "Deployment")[
        "spec"
    ]

    pod = hosted["template"]["spec"]
    container = pod["containers"][0]
    assert [flag.partition("=")[0] for flag in container["args"][:2]] == [
        "--namespace",
        "--member-kubeconfig",
    ]
    container["args"] = container["args"][2:]
    container["volumeMounts"] = without(container["volumeMounts"], "member")
    pod["volumes"] = without(pod["volumes"], "member")
    del hosted["template"]["metadata"]["labels"]["pennant.dev/hosted-cluster"]
    del wanted["template"]["spec"]["affinity"]  # it spreads replicas, and there is one
    assert hosted == wanted


def test_agent_installs_what_its_chart_has_for_a_member():
    chart = rendered("pennant-agent", LINK)
    wanted = {
        key: obj
        for key, obj in chart.items()
        if "namespace" not in obj["metadata"] and key[1] != "pennant-agent"  # that is a pod's own access
    }
    installed = {
        (resource.kind, obj["metadata"]["name"]): {
            "apiVersion": resource.api_version,
            "kind": resource.kind,
            **obj,
        }
        for resource, obj in equipment()
    }
    assert installed == wanted
