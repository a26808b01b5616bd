"""The tutorial's commands, as they are written, and then every example."""

import os
import re
import sys
from pathlib import Path

from e2e.support import commands

CHECKOUT = Path(__file__).parents[1]


def test_tutorial_works_and_every_example_applies(tmp_path):
    *steps, stop = re.findall(
        r"```sh\n(.*?)```", (CHECKOUT / "docs/start/tutorial.md").read_text(), re.DOTALL
    )
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    env = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])}
    env["PENNANT_SANDBOX_DIR"] = str(tmp_path / ".sandbox")

    def shell(script):
        return commands.run("bash", "-euo", "pipefail", "-c", script, cwd=tmp_path, env=env, timeout=300)

    try:
        result = shell("".join(steps))
        said = result.stdout + result.stderr
        for words in (
            "replicas: 5",
            "member-1: Deployment demo/web",
            "pennant approve",
            "member-1 is drained",
        ):
            assert words in said, said
        cause = re.search(r"pod (web-\S+): container web exited with code 1 \(CrashLoopBackOff\)", said)
        assert cause and f"/{cause[1]}] fatal: simulated failure" in said, said

        kubeconfig = tmp_path / ".sandbox/kubeconfig"
        commands.pennant("init", "--no-deploy", "--set=legacyAPI.enabled=true", kubeconfig=kubeconfig)
        legacy = "crd/clusterresourceplacements.fleet.azure.com"
        commands.kubectl("wait", legacy, "--for=condition=Established", kubeconfig=kubeconfig)
        cache = f"--cache-dir={tmp_path / 'cache'}"
        commands.kubectl("apply", cache, "--recursive", "-f", CHECKOUT / "examples", kubeconfig=kubeconfig)
    finally:
        shell(stop)
    assert not (tmp_path / ".sandbox").exists()
