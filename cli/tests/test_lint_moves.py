import pytest

from pennant_cli.lint.linter import Linter

LINTER = Linter()
ONE = {"placementType": "PickN", "numberOfClusters": 1}
EU = {"name": "eu", "labelSelector": {"matchLabels": {"region": "eu"}}}
EU_PROD = {"name": "prod", "labelSelector": {"matchLabels": {"region": "eu", "env": "prod"}}}
REST = {"name": "rest"}


def findings(policy, **strategy):
    selectors = [{"group": "", "version": "v1", "kind": "Namespace", "name": "shop"}]
    placement = {
        "apiVersion": "pennant.dev/v1beta1",
        "kind": "ClusterResourcePlacement",
        "metadata": {"name": "shop"},
        "spec": {"resourceSelectors": selectors, "policy": policy, "strategy": strategy},
    }
    return [f"{each.severity}: {each.message}" for each in LINTER.check(placement)]


def test_sound_groups_with_failback_pass():
    policy = {"clusterGroups": [EU_PROD, EU, REST], "rebalance": {}, "failover": {"application": {}}}
    assert findings(policy) == findings(ONE | policy) == []


@pytest.mark.parametrize(
    ("policy", "level", "text"),
    [
        ({"clusterGroups": [REST, EU]}, "warning", "the earlier group rest"),
        ({"clusterGroups": [EU, EU_PROD]}, "warning", "the earlier group eu"),
        ({"rebalance": {}}, "error", "rebalance needs somewhere to move to"),
        ({"placementType": "PickFixed", "clusterNames": ["a"], "clusterGroups": [EU]}, "error", "only with"),
        (ONE | {"rebalance": {}}, "warning", "no cluster is better"),
        (ONE | {"failover": {"application": {"afterSeconds": 5}}}, "warning", "while pods start"),
    ],
)
def test_policy_that_would_not_move_as_meant_is_named(policy, level, text):
    (found,) = findings(policy)
    assert found.startswith(level) and text in found


def test_rebalance_with_no_surge_is_named():
    policy = {"clusterGroups": [EU, REST], "rebalance": {}}
    assert findings(policy, rollingUpdate={"maxSurge": "100%"}) == []
    assert "maxSurge is 0" in findings(policy, rollingUpdate={"maxSurge": 0})[0]
