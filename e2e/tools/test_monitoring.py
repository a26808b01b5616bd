import json
import re

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from e2e.placement.support import edit, wait_for
from e2e.support import commands
from e2e.support.objects import CRP, config_map, deployment
from e2e.support.waiting import eventually
from e2e.tools.queries import GRAFANA, queries
from pennant_cli.charts import chart_path

SELECTOR = re.compile(r"\b([a-z_]\w*)\b(?!\s*\()(?:\{([^}]*)\})?")
GROUPING = re.compile(r"\bby \(([^)]*)\)")


def scraped(daemon, job):
    """With the sample and the labels that Prometheus adds."""
    samples = [
        (s.name, s.labels) for f in text_string_to_metric_families(daemon.metrics()) for s in f.samples
    ]
    return [(name, labels | {"job": job, "instance": "x"}) for name, labels in [*samples, ("up", {})]]


def unserved(query, text, samples):
    """The selectors of a query that no sample with all the labels that it uses would match."""
    used = {label.strip() for labels in GROUPING.findall(query) for label in labels.split(",")}
    used |= set(re.findall(r"\{\{\s*(?:\$labels\.)?(\w+)\s*\}\}", text)) - {"end"}
    selectors = SELECTOR.findall(re.sub(r"\[\w+\]", "", GROUPING.sub("(", query)))
    assert selectors, query
    return [
        (metric, matchers)
        for metric, matchers in selectors
        for wanted in [dict(re.findall(r'(\w+)="([^"]*)"', matchers))]
        if not any(n == metric and wanted.items() <= has.items() and used <= has.keys() for n, has in samples)
    ]


@pytest.fixture
def ailing(fleet, name):
    """Placements that are not Ready, each with its state and reason."""
    cases = {
        f"{name}-crashing": ("failing", "NotAvailable"),
        f"{name}-back": ("stalled", "RolledBack"),
        f"{name}-gated": ("progressing", "NeedsApproval"),
        f"{name}-held": ("stalled", "RemovalHeld"),
    }
    crashing, back, gated, held = cases
    fleet.place(crashing, deployment("web", crashing, "app:always-fail"), on=["member-1"], wait=False)
    for each in (back, gated, held):
        fleet.place(each, deployment("web", each), on=["member-1"], wait=False)
    for each in (back, gated, held):
        fleet.wait_until_ready(each)
    fleet.hub.apply(deployment("web", back, "app:always-fail"))
    wait_for(fleet, back, "NotAvailable", "CrashLoopBackOff", timeout=30)
    edit(fleet, back, strategy={"autoRollback": True, "progressDeadlineSeconds": 1})
    edit(fleet, gated, strategy={"stages": [{"name": "all", "labelSelector": {}, "requireApproval": True}]})
    fleet.wait_until_ready(gated)
    fleet.hub.apply(deployment("web", gated, "app:2"))
    edit(fleet, held, policy={"clusterNames": ["memer-1"]})
    for each, (_, reason) in cases.items():
        wait_for(fleet, each, reason, timeout=30)
    yield cases
    for each in cases:
        fleet.hub.delete(CRP, each)


def events_of(fleet, placement):
    found = fleet.hub.list("Event.", "default", fields=f"involvedObject.name={placement}")
    return [event["reason"] for event in found]


def test_every_query_uses_only_what_the_daemons_serve_and_events_come_once(fleet, name, unplace, ailing):
    expected = {each: [] if state == "failing" else [reason] for each, (state, reason) in ailing.items()}
    eventually(lambda: {each: events_of(fleet, each) for each in ailing} == expected)
    fleet.hub_daemon.restart("--leader-elect=true")
    try:
        fleet.place(name, config_map("flags", name), on=["member-1"])

        def all_served():
            samples = scraped(fleet.hub_daemon, "pennant-hub") + scraped(
                fleet.agent("member-1"), "pennant-agent"
            )
            assert [found for query in queries() for found in unserved(*query, samples)] == []
            named = {
                labels["name"]: (labels["state"], labels["reason"])
                for metric, labels in samples
                if metric == "pennant_placement_not_ready" and labels["name"].startswith(name)
            }
            assert named == ailing
            return samples

        samples = eventually(all_served, 30)
        report = json.loads(fleet.pennant("doctor", "-o", "json", check=False).stdout)
    finally:
        fleet.hub_daemon.stop()
        fleet.hub.delete("Lease", "pennant-hub", "pennant-system")
        fleet.hub_daemon.start()
    assert {"name": "Controller", "findings": []} in report["checks"]
    for wrong in (
        "pennant_nothing",
        'pennant_placements{state="stuck"}',
        "sum by (team) (pennant_placements)",
    ):
        assert unserved(wrong, "", samples)
    assert not any(name in labels.values() for _, labels in samples)
    assert {each: events_of(fleet, each) for each in ailing} == expected


@pytest.mark.parametrize("chart", ["pennant-hub", "pennant-agent"])
def test_the_service_monitor_leads_to_the_pods_metrics_port(chart):
    wanted = {"serviceMonitor": True, "alerts": True, "labels": {"release": "prometheus"}}
    values = {"monitoring": wanted | {"grafanaDashboard": True}}
    if chart == "pennant-agent":
        values = {"monitoring": wanted, "clusterName": "a", "hub": {"url": "https://hub.example"}}
    text = commands.helm("template", chart, chart_path(chart), "--values=-", input=yaml.dump(values)).stdout
    kinds = {obj["kind"]: obj for obj in yaml.load_all(text, yaml.CSafeLoader) if obj}
    monitor, service, pod = kinds["ServiceMonitor"], kinds["Service"], kinds["Deployment"]["spec"]["template"]
    (port,) = service["spec"]["ports"]
    assert monitor["metadata"]["labels"]["release"] == "prometheus"
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert service["metadata"]["labels"][monitor["spec"]["jobLabel"]] == chart
    assert monitor["spec"]["endpoints"][0]["port"] == port["name"]
    assert service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    assert port["targetPort"] in [each["name"] for each in pod["spec"]["containers"][0]["ports"]]
    rules = yaml.safe_load((chart_path(chart) / "monitoring/alerts.yaml").read_text())
    assert kinds["PrometheusRule"]["spec"] == rules
    if chart == "pennant-hub":
        assert json.dumps(GRAFANA.read_text()) in text
