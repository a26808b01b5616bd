"""The objects that the hub's API server would hold."""

from datetime import UTC, datetime

import orjson

from .world import (
    APPLICATION_AFTER,
    DEADLINE,
    FAILOVER_AFTER,
    FREEZE,
    PLACEMENT,
    REBALANCE_AFTER,
    SOAK,
    STABLE_AFTER,
    WEB,
    timestamp,
)

NONCE = "u/policy"
GATED = {"metadata": {"name": "app", "annotations": {"pennant.dev/require-approval": "env=prod"}}}
_WEB = {"group": "apps", "version": "v1", "kind": "Deployment", "name": "web"}


def objects(content):
    """The Deployment, and an override that gives its pods the cluster's `env` label."""
    template = {"metadata": {"labels": {}}, "spec": {"containers": [{"name": "web", "image": content.image}]}}
    if content.volumes:
        template["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    web = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"namespace": "app", "name": "web"},
        "spec": {"replicas": content.total, "template": template},
    }
    add_env = {
        "op": "add",
        "path": "/spec/template/metadata/labels/env",
        "value": "${MEMBER-CLUSTER-LABEL-KEY-env}",
    }
    rules = [{"clusterSelector": {}, "jsonPatchOverrides": [add_env]}]
    if content.broken_on:
        there = {"clusterSelectorTerms": [{"labelSelector": {"matchLabels": {"name": content.broken_on}}}]}
        rules.append(
            {"clusterSelector": there, "jsonPatchOverrides": [{"op": "remove", "path": "/spec/none"}]}
        )
    override = {
        "apiVersion": "pennant.dev/v1beta1",
        "kind": "ResourceOverride",
        "metadata": {"namespace": "app", "name": "web"},
        "spec": {"resourceSelectors": [_WEB], "policy": {"overrideRules": rules}},
    }
    return [web], [override]


def placement(policy, strategy, generation, approved, status, asked):
    stages = [
        {"name": "canary", "labelSelector": {"matchLabels": {"env": "canary"}}, "soakSeconds": SOAK},
        {
            "name": "prod",
            "labelSelector": {"matchLabels": {"env": "prod"}},
            "maxConcurrency": "100%",
            "requireApproval": strategy.approval,
        },
    ]
    spec = {
        "resourceSelectors": [{"version": "v1", "kind": "Namespace", "name": "app"}],
        "policy": _policy(policy),
        "strategy": {
            "rollingUpdate": {"maxUnavailable": strategy.max_unavailable, "maxSurge": strategy.max_surge},
            "progressDeadlineSeconds": DEADLINE,
            "stableAfterSeconds": STABLE_AFTER,
            "autoRollback": strategy.auto_rollback,
            "paused": strategy.paused,
            **({"stages": stages} if strategy.staged else {}),
        },
    }
    ready = {
        "type": "Ready",
        "status": str(status.reason == "Ready"),
        "lastTransitionTime": timestamp(status.ready_since),
    }
    annotations = {"pennant.dev/approved": ",".join(sorted(approved))}
    annotations |= {"pennant.dev/rebalance": str(asked)} if asked else {}
    return {
        "metadata": {"name": "app", "uid": "u", "generation": generation, "annotations": annotations},
        "spec": spec,
        "status": {"rollout": orjson.loads(status.rollout), "conditions": [ready]},
    }


def _policy(policy):
    found = {"placementType": "PickAll", "failover": {"afterSeconds": FAILOVER_AFTER}}
    if policy.names:
        found |= {"placementType": "PickFixed", "clusterNames": list(policy.names)}
    elif policy.number is not None:
        found |= {"placementType": "PickN", "numberOfClusters": policy.number}
    if policy.groups:
        tests = ([{"key": "name", "operator": "In", "values": list(group)}] for group in policy.groups)
        found["clusterGroups"] = [
            {"name": str(index), "labelSelector": {"matchExpressions": test}}
            for index, test in enumerate(tests)
        ]
    if policy.rebalance:
        found["rebalance"] = {"afterSeconds": REBALANCE_AFTER}
    if policy.application:
        found["failover"]["application"] = {"afterSeconds": APPLICATION_AFTER}
    if policy.mode == "capacity":
        found["replicas"] = {"type": "Divided"}
    elif policy.mode == "weight":
        weights = [{"clusterNames": [policy.heavy], "weight": 2}] if policy.heavy else []
        found["replicas"] = {"type": "Divided", "weights": [*weights, {"labelSelector": {}, "weight": 1}]}
    return found


def cluster(name, env, drained, silent, ready_since):
    taints = [{"key": "pennant.dev/drained", "effect": "NoExecute"}] * drained
    taints += [{"key": "pennant.dev/unreachable", "effect": "NoSchedule"}] * silent
    ready = {
        "type": "Ready",
        "status": "Unknown" if silent else "True",
        "lastTransitionTime": timestamp(ready_since),
    }
    return {
        "metadata": {"name": name, "uid": name, "labels": {"env": env, "name": name}},
        "spec": {"taints": taints},
        "status": {
            "conditions": [{"type": "Joined", "status": "True"}, ready],
            "agentAbilities": ["packed"],
            "properties": {"pennant.dev/available-cpu": "100", "pennant.dev/available-memory": "100Gi"},
        },
    }


def restricted(obj, owner, restrictions):
    """A placement or a MemberCluster with its window. A placement also has its pin and its approvers."""
    starts = [datetime.fromtimestamp(at, UTC) for name, at in restrictions.freezes if name == owner]
    windows = [
        {"type": "Deny", "schedule": f"{at:%M %H %d %m} *", "durationMinutes": FREEZE // 60} for at in starts
    ]
    if owner != PLACEMENT:
        obj["spec"]["windows"] = windows
        return obj
    obj["spec"]["strategy"] |= {"windows": windows, "revision": restrictions.pinned}
    lines = (f"{token} {NONCE} approver" for token in sorted(restrictions.released))
    obj["metadata"]["annotations"]["pennant.dev/approvers"] = "\n".join(lines)
    return obj


def resource_summary(member):
    """Of a member with one node, which takes `room` pods.

    Those that it has yet to start count too, since the real hub reserves their room.
    """
    free = max(member.room - max(each.replicas if each else 0 for each in (member.runs, member.told)), 0)
    by_node = {"resources": ["pods"], "groups": [{"nodes": [{"count": 1, "free": [free]}]}]}
    return {"byNode": by_node, "unschedulable": {WEB: member.unschedulable} if member.unschedulable else {}}


def replaced(old, work, world):
    """A Work after the hub has written its spec."""
    before = (
        orjson.loads(old)
        if old
        else {
            "metadata": {
                "generation": 0,
                "uid": f"{work['metadata']['namespace']}-{world.generation}-{world.now}",
            }
        }
    )
    generation = before["metadata"]["generation"] + 1
    work["spec"]["delivery"]["serial"] = generation
    work["metadata"] |= {"generation": generation, "uid": before["metadata"]["uid"]}
    return orjson.dumps(before | work)


def annotated(old, annotations, revision=None):
    work = orjson.loads(old)
    work["metadata"]["annotations"] |= annotations
    if revision is not None:
        work["metadata"]["labels"]["pennant.dev/resource-index"] = str(revision)
    return orjson.dumps(work)


def tampered(old):
    """Someone has edited the Work, in a way that its member does not act on."""
    work = orjson.loads(old)
    work["metadata"]["generation"] += 1
    return orjson.dumps(work)
