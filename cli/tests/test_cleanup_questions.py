"""What `leave` and `prune` say before they ask."""

import pytest
from click.testing import CliRunner

from pennant_cli.commands import leave, prune
from pennant_cli.membership import leave_cluster
from pennant_cli.recovery import orphans
from pennant_common.api.cluster import Orphan

CLUSTER = {"metadata": {"name": "eu-1"}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}


@pytest.fixture(autouse=True)
def plans(monkeypatch):
    async def leaving(_at, _name, cleanup):
        return leave_cluster.Plan(
            CLUSTER, cleanup, [leave_cluster.Row("placement a", "Job", "a/b", "deleted")]
        )

    async def pruning(*_):
        return orphans.Plan(
            CLUSTER, [Orphan.parse({"name": "a", "kind": "Work", "objects": 1})], 0, set(), []
        )

    for command, module, plan in ((leave, leave_cluster, leaving), (prune, orphans, pruning)):
        monkeypatch.setattr(command, "hub_target", lambda: None)
        monkeypatch.setattr(module, "plan", plan)
        monkeypatch.setattr(module, "preview", lambda _: None)


@pytest.mark.parametrize(("command", "options"), [(leave.leave, ["--cleanup"]), (prune.prune, [])])
def test_skipped_hooks_are_told_before_the_question(command, options):
    def said(*more):
        return CliRunner().invoke(command, ["eu-1", *more], input="n\n").output

    before, question, _ = said(*options).partition("[y/N]")
    assert question and "pre-delete" in before
    assert "pre-delete" in said(*options, "--dry-run")
    kept = said("--keep", "--dry-run")
    assert "Nothing was changed" in kept and "pre-delete" not in kept
