"""Logins as the command line meets them. The OIDC issuer is a stand-in; the API server is real."""

import json
import os
import pty
import select
import subprocess
import sys
import time
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import parse_qs

import pytest
import yaml

from e2e.support.https import JsonHandler, serving
from pennant_common.kube.client import Client
from pennant_common.kube.credentials import Credentials
from pennant_common.kube.errors import KubeconfigError
from pennant_common.kube.resources import CONFIG_MAPS

# Lists, and then echoes its input, which the plugin must have left alone.
COMMAND = """
import asyncio, os, sys
from pennant_cli.connections import connected
from pennant_cli.target import Target
async def main():
    async with connected(Target(sys.argv[1], None), "hub") as hub:
        await hub.request("GET", f"/api/v1/namespaces/{sys.argv[2]}/configmaps")
if os.isatty(2):
    os.close(os.open(os.ttyname(2), os.O_RDWR))  # makes it the controlling terminal
asyncio.run(main())
print(sys.stdin.read(), "kubernetes" in sys.modules)
"""
# Asks for the token where it may, and otherwise waits for it in a file, as for a login in a browser.
PLUGIN = """
import json, os, pathlib, sys, time
print("Please log in", file=sys.stderr, flush=True)
if json.loads(os.environ["KUBERNETES_EXEC_INFO"])["spec"]["interactive"]:
    token = input()
else:
    sys.stdin.read()
    deadline, file = time.time() + 60, pathlib.Path(sys.argv[1])
    while not file.exists() and time.time() < deadline:
        time.sleep(0.05)
    token = file.read_text()
print(json.dumps({"status": {"token": token}}))
"""


def kubeconfig(path, cluster, user):
    server = {"server": cluster.url, "certificate-authority": str(cluster.plane.ca_file)}
    config = {
        "current-context": "x",
        "contexts": [{"name": "x", "context": {"cluster": "x", "user": "x"}}],
        "clusters": [{"name": "x", "cluster": server}],
        "users": [{"name": "x", "user": user}],
    }
    path.write_text(yaml.safe_dump(config) + "extensions:\n- name: 0123\n")
    path.chmod(0o600)
    return path


@pytest.mark.parametrize("terminal", [False, True])
def test_a_login_prompt_shows_while_input_and_output_are_piped(
    control_plane, account, name, tmp_path, terminal
):
    plugin = {"command": sys.executable, "args": ["-c", PLUGIN, str(tmp_path / "token")]}
    path = kubeconfig(tmp_path / "config", control_plane, {"exec": plugin})
    screen, stderr = pty.openpty() if terminal else os.pipe()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
    with subprocess.Popen(
        [sys.executable, "-c", COMMAND, path, name], start_new_session=True, **pipes
    ) as command:
        try:
            command.stdin.write(b"manifests")
            command.stdin.close()
            assert select.select([screen], [], [], 60)[0] and os.read(screen, 100).startswith(
                b"Please log in"
            )
            if terminal:
                os.write(screen, account.token.encode() + b"\n")
            else:
                (tmp_path / "draft").write_text(account.token)
                (tmp_path / "draft").rename(tmp_path / "token")
            assert (command.wait(60), command.stdout.read()) == (0, b"manifests True\n")
        finally:
            command.kill()
            os.close(screen)
            os.close(stderr)


def test_a_plain_kubeconfig_does_not_import_the_kubernetes_package(account, name):
    command = [sys.executable, "-c", COMMAND, account.kubeconfig, name]
    assert subprocess.run(command, input=b"", capture_output=True, timeout=60).stdout == b" False\n"


@pytest.fixture
def issuer(control_plane, account):
    """Each refresh token works once. The ID token that it gives is one that the API server accepts."""

    class Handler(JsonHandler):
        def do_GET(self):
            self.answer(200, {"token_endpoint": f"{server.url}/token"})

        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            is_client = self.headers["Authorization"] == f"Basic {b64encode(b'kubectl:').decode()}"
            if not is_client or form["refresh_token"] != [f"refresh-{server.refreshes}"]:
                return self.answer(400, {"error": "invalid_grant"})
            server.refreshes += 1
            return self.answer(
                200, {"id_token": account.token, "refresh_token": f"refresh-{server.refreshes}"}
            )

    with serving(control_plane, Handler) as server:
        server.refreshes = 0
        yield server


def oidc_user(issuer, cluster, expires_in=-60, **changes):
    claims = urlsafe_b64encode(json.dumps({"exp": time.time() + expires_in}).encode()).decode().rstrip("=")
    config = {
        "client-id": "kubectl",
        "id-token": f"header.{claims}.signature",
        "refresh-token": "refresh-0",
        "idp-issuer-url": issuer.url,
        "idp-certificate-authority": str(cluster.plane.ca_file),
    } | changes
    return {
        "auth-provider": {"name": "oidc", "config": {key: value for key, value in config.items() if value}}
    }


@pytest.mark.parametrize(
    "token", [{}, {"expires_in": 3600}, {"id-token": None}], ids=["old", "rejected", "none"]
)
async def test_an_oidc_token_is_refreshed_and_stored_for_the_next_command(
    control_plane, account, issuer, name, tmp_path, token
):
    path = kubeconfig(tmp_path / "config", control_plane, oidc_user(issuer, control_plane, **token))
    (link := tmp_path / "link").symlink_to(path)

    for credentials in [Credentials.load(link), Credentials.load(link)]:
        async with Client(credentials) as client:
            await client.list(CONFIG_MAPS, name)

    stored = yaml.safe_load(path.read_text())["users"][0]["user"]["auth-provider"]["config"]
    assert (stored["id-token"], stored["refresh-token"], issuer.refreshes) == (account.token, "refresh-1", 1)
    assert "name: 0123" in path.read_text() and path.stat().st_mode & 0o777 == 0o600 and link.is_symlink()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"refresh-token": "spent"}, "answered 400; log in again"),
        ({"idp-certificate-authority": None}, "certificate is not trusted"),
        ({"idp-issuer-url": "http://127.0.0.1:1"}, "an https idp-issuer-url"),
    ],
)
async def test_a_failed_oidc_refresh_says_why(control_plane, issuer, name, tmp_path, changes, cause):
    path = kubeconfig(tmp_path / "config", control_plane, oidc_user(issuer, control_plane, **changes))
    before = path.read_text()
    async with Client(Credentials.load(path)) as client:
        with pytest.raises(KubeconfigError, match=cause):
            await client.list(CONFIG_MAPS, name)
    assert (path.read_text(), issuer.refreshes) == (before, 0)
