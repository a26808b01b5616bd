"""The five calls that Pennant makes through the official SDK. Each runs in a thread."""

import asyncio
import hashlib
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from pennant_common import __version__
from pennant_common.kube.objects import Obj, dig
from pennant_hub.virtual.aliyun.errors import NoAnswer, Refused, translated
from pennant_hub.virtual.aliyun.settings import Account, NotConfigured

_PAGE_SIZE = 50
_MOST_PAGES = 200
_CONNECT_MILLIS, _READ_MILLIS = 10_000, 30_000


class Cloud:
    def __init__(self, account: Account) -> None:
        self.settings = account.settings
        self._account = account
        # The container service does not name the account, and the same key always means the same one.
        where = f"{account.key_id} {account.settings.host} {account.settings.region}"
        self.fingerprint = hashlib.sha256(where.encode()).hexdigest()[:16]

    async def search(self, name: str) -> list[Obj]:
        """The cloud's filter also matches longer names. A search that cannot finish is an error."""
        seen: list[Obj] = []
        for page in range(1, _MOST_PAGES + 1):
            answer = await self._page(name, page)
            clusters = answer.get("clusters") or []
            seen += clusters
            total = dig(answer, "page_info", "total_count")
            if total is not None and len(seen) >= total:
                return [cluster for cluster in seen if cluster.get("state") != "deleted"]
            if not clusters:
                break
        raise NoAnswer(f"{self.settings.host} gave an incomplete list of clusters")

    async def create(self, order: Obj) -> str:
        answer = await self._call(lambda sdk, models: sdk.create_cluster(_request_for(order, models)))
        if not answer.get("cluster_id"):
            raise NoAnswer(f"{self.settings.host} took the order, but named no cluster")
        return str(answer["cluster_id"])

    async def describe(self, cluster_id: str) -> Obj:
        return await self._call(lambda sdk, _: sdk.describe_cluster_detail(cluster_id))

    async def kubeconfig(self, cluster_id: str, *, private: bool) -> Obj:
        asked = {
            "private_ip_address": private,
            "temporary_duration_minutes": self.settings.kubeconfig_minutes,
        }
        return await self._call(
            lambda sdk, m: sdk.describe_cluster_user_kubeconfig(
                cluster_id, m.DescribeClusterUserKubeconfigRequest(**asked)
            )
        )

    async def delete(self, cluster_id: str, options: list[Obj]) -> None:
        asked = {"delete_options": options}
        await self._call(
            lambda sdk, m: sdk.delete_cluster(cluster_id, m.DeleteClusterRequest().from_map(asked))
        )

    async def _page(self, name: str, page: int) -> Obj:
        asked = {"name": name, "page_number": page, "page_size": _PAGE_SIZE}
        return await self._call(lambda sdk, m: sdk.describe_clusters_v1(m.DescribeClustersV1Request(**asked)))

    async def _call(self, request: Callable[[Any, Any], Any]) -> Obj:
        return await asyncio.to_thread(self._send, request)

    def _send(self, request: Callable[[Any, Any], Any]) -> Obj:
        try:
            from alibabacloud_cs20151215 import client, models
            from alibabacloud_tea_openapi.utils_models import Config
        except ImportError:
            raise NotConfigured("this hub lacks Alibaba Cloud's SDK; install pennant-fleet[aliyun]") from None
        account, settings = self._account, self.settings
        with ExitStack() as stack:
            authority = None
            if settings.ca:  # the SDK reads it only from a file
                file = stack.enter_context(tempfile.NamedTemporaryFile("w", suffix=".crt"))
                print(settings.ca, file=file, flush=True)
                authority = file.name
            config = Config(
                access_key_id=account.key_id,
                access_key_secret=account.key_secret,
                security_token=account.security_token or None,
                endpoint=settings.host,
                region_id=settings.region,
                protocol="HTTPS",
                ca=authority,
                connect_timeout=_CONNECT_MILLIS,
                read_timeout=_READ_MILLIS,
                user_agent=f"pennant/{__version__}",
            )
            try:
                body = request(client.Client(config), models).body
            except Refused:
                raise
            except Exception as error:  # the SDK's own kinds, and whatever a malformed answer sets off in it
                raise translated(error, account) from None
        return dict(body.to_map()) if body else {}


def _request_for(order: Obj, models: Any) -> Any:
    """The SDK would drop a field that it does not know, and order the cluster without it."""
    try:
        request = models.CreateClusterRequest().from_map(order)
        unknown = order.keys() - request.to_map().keys()
    except (TypeError, AttributeError):
        raise Refused("a field in `parameters` has the wrong type") from None
    if unknown:
        raise Refused(f"the SDK knows no field {min(unknown)!r}")
    return request
