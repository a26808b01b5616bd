"""Which keys and certificates each program gets, and when they are due again."""

import base64
import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field

import yaml

from pennant_hub.virtual.native import pki
from pennant_hub.virtual.native.layout import API_SERVER, CONTROLLER_MANAGER, ETCD, Layout
from pennant_hub.virtual.native.pki import Pair, Subject
from pennant_hub.virtual.ownership import digest

Files = Mapping[str, bytes]

ADMIN = "admin"
# etcd has an authority of its own, or any client certificate of the cluster would open it.
_AUTHORITIES = ("ca", "etcd-ca", "front-proxy-ca")


def new_authorities(now: datetime.datetime) -> Files:
    files = {"service-account.key": pki.new_key()}
    for stem in _AUTHORITIES:
        pair = pki.new_authority(f"pennant-virtual-{stem}", now)
        files |= {f"{stem}.crt": pair.certificate, f"{stem}.key": pair.key}
    return files


@dataclass(frozen=True)
class Bundle:
    """The files of one Secret. They renew together."""

    certificates: dict[str, tuple[str, Subject]]
    """By file stem: the authority that signs it, and who it is for."""
    copies: tuple[str, ...]
    """Files that it shares with the authorities' Secret."""
    days: int
    fixed: dict[str, str] = field(default_factory=dict)

    def fingerprint(self, authorities: Files) -> str:
        """It changes with what was asked for, and not with a renewal."""
        subjects = {stem: [signer, *subject] for stem, (signer, subject) in self.certificates.items()}
        return digest([subjects, self.copies, self.days, self.fixed, authorities["ca.crt"].decode()])

    def issue(self, authorities: Files, now: datetime.datetime) -> Files:
        files = {name: authorities[name] for name in self.copies}
        for stem, (signer, subject) in self.certificates.items():
            authority = Pair(authorities[f"{signer}.crt"], authorities[f"{signer}.key"])
            pair = pki.issue(authority, subject, now, self.days)
            files |= {f"{stem}.crt": pair.certificate, f"{stem}.key": pair.key}
        return files | {name: text.encode() for name, text in self.fixed.items()}

    def due(self, files: Files) -> datetime.datetime | None:
        """When these files must be renewed. None if they are damaged."""
        keys = [f"{stem}.key" for stem in self.certificates]
        if not all(files.get(name) for name in (*keys, *self.copies, *self.fixed)):
            return None
        try:
            return min(pki.renewal_time(files.get(f"{stem}.crt", b"")) for stem in self.certificates)
        except ValueError:
            return None


def bundles(layout: Layout, api_port: int) -> dict[str, Bundle]:
    days = layout.certificate_days
    cluster = {"server": f"https://{layout.api_host}:{api_port}", "certificate-authority": "ca.crt"}
    user = {"client-certificate": "client.crt", "client-key": "client.key"}
    return {
        ETCD: Bundle({"etcd": ("etcd-ca", Subject(ETCD, hosts=layout.etcd_hosts()))}, ("etcd-ca.crt",), days),
        API_SERVER: Bundle(
            {
                "server": ("ca", Subject("kube-apiserver", hosts=layout.api_hosts)),
                "etcd-client": ("etcd-ca", Subject("kube-apiserver-etcd-client")),
                "front-proxy-client": ("front-proxy-ca", Subject("front-proxy-client")),
            },
            ("ca.crt", "etcd-ca.crt", "front-proxy-ca.crt", "service-account.key"),
            days,
        ),
        CONTROLLER_MANAGER: Bundle(
            {"client": ("ca", Subject("system:kube-controller-manager"))},
            ("ca.crt", "service-account.key"),
            days,
            {"kubeconfig": _kubeconfig(layout.owner.name, cluster, user)},
        ),
        ADMIN: Bundle({"client": ("ca", Subject("admin", ("system:masters",)))}, ("ca.crt",), days),
    }


def admin_kubeconfig(layout: Layout, files: Files, endpoint: str) -> bytes:
    """It names the certificate's host itself, so any address that leads to the API server will do."""
    ca, certificate, key = (
        base64.b64encode(files[n]).decode() for n in ("ca.crt", "client.crt", "client.key")
    )
    cluster = {"server": endpoint, "tls-server-name": layout.api_host, "certificate-authority-data": ca}
    user = {"client-certificate-data": certificate, "client-key-data": key}
    return _kubeconfig(layout.owner.name, cluster, user).encode()


def _kubeconfig(name: str, cluster: dict[str, str], user: dict[str, str]) -> str:
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    }
    return yaml.safe_dump(config, sort_keys=False)
