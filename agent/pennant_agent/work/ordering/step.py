"""Runs one hook: clears away its last run, applies it, and tells how it has ended."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from pennant_agent.work.apply import failures
from pennant_agent.work.apply.applier import Applier
from pennant_agent.work.apply.tenancy import TeamAccess
from pennant_agent.work.context import Context
from pennant_agent.work.model.marks import annotated, stamp_of
from pennant_agent.work.model.orders import Order
from pennant_agent.work.model.outcome import HOOK_RUNNING, SOON, Outcome, Superseded
from pennant_agent.work.model.packing import pack, unpack
from pennant_agent.work.model.plan import Item
from pennant_agent.work.model.pods import unready_pod
from pennant_agent.work.ordering.runs import POD, runs_to_an_end
from pennant_agent.work.state import Tracked, WorkState
from pennant_common.api.conditions import find
from pennant_common.api.limits import clip
from pennant_common.api.names import HOOK, RECREATE
from pennant_common.kinds.builtin import JOB
from pennant_common.kube.errors import ApiError
from pennant_common.kube.objects import (
    Identity,
    Obj,
    annotations_of,
    dig,
    is_terminating,
    name_of,
    namespace_of,
)
from pennant_common.kube.resources import JOBS, PODS
from pennant_common.protocol.ordering import HELM_HOOK

ATTEMPT = "pennant.dev/hook-attempt"
_TTL = "ttlSecondsAfterFinished"


class Step:
    """For a hook without a problem. It acts with the rights of the hook's executor."""

    def __init__(
        self, context: Context, order: Order, applier: Callable[[], Applier], item: Item, attempt: str
    ) -> None:
        assert item.resource is not None
        self._context, self._order, self._applier = context, order, applier
        self._item, self._resource, self._attempt = item, item.resource, attempt
        executor = item.settings.executor
        self._client = context.member.impersonating(executor.user) if executor else context.member

    async def started(self) -> Obj | None:
        """The Job or Pod of this attempt. The cache may lag, so only the server can say that it is gone."""
        identity = self._item.identity
        cached = self._context.watches.get(self._order.key, self._resource, identity)
        if cached and self._is_this_attempt(obj := cached.object()):
            return obj
        found = await self._context.member.find(self._resource, identity.name, identity.namespace)
        return found if found and self._is_this_attempt(found) else None

    async def clear(self, *, interrupts: bool) -> Outcome | None:
        """Deletes what an earlier run left, where the hook calls for that. Gives why it cannot start."""
        item, team = self._item, TeamAccess.of(self._context, self._order)
        if team and not team.admits(item):
            return None  # applying it gives the refusal
        is_replaced = item.hook and "before-hook-creation" in item.hook.delete_policies
        # An adopted object may hold the only copy of a generated password.
        if not (runs_to_an_end(item) or (is_replaced and not item.generated)):
            return None
        try:
            return await self._clear(interrupts)
        except ApiError as error:
            if failures.is_race(error):
                return _waits("its last run keeps changing on the member")
            return failures.failure(error, item.body())

    async def apply(self) -> Outcome:
        tracked = Tracked(self._as_attempt() if runs_to_an_end(self._item) else self._item, may_exist=True)
        await self._applier().run([tracked])
        assert tracked.outcome is not None
        return tracked.outcome

    async def allow_expiry(self) -> None:
        """Gives a Job its TTL, once its end is recorded. Until then the Job is the only proof that it ran."""
        identity = self._item.identity
        if runs_to_an_end(self._item) and (ttl := dig(self._item.body(), "spec", _TTL)) is not None:
            with suppress(ApiError):  # it then stays until its next run, or until the Work goes
                await self._client.patch(
                    self._resource, identity.name, identity.namespace, {"spec": {_TTL: ttl}}
                )

    async def why_failed(self, obj: Obj) -> str:
        if self._item.identity.group_kind == POD:
            return _pod_failure(obj)
        failed = find(dig(obj, "status", "conditions"), "Failed") or {}
        cause = clip(str(failed.get("message") or failed.get("reason") or "it failed"), 120)
        selector = ",".join(map("=".join, dig(obj, "spec", "selector", "matchLabels", default={}).items()))
        pods = await self._context.member.list(PODS, namespace_of(obj), labels=selector) if selector else []
        last = max(pods, key=lambda pod: pod["metadata"].get("creationTimestamp", ""), default=None)
        gone = "Kubernetes has deleted its pod, which `restartPolicy: Never` would keep after an error"
        return f"{_pod_failure(last)}; {cause}" if last else f"{cause}; {gone}"

    async def _clear(self, interrupts: bool) -> Outcome | None:
        if (old := await self._find()) is None:
            return None
        is_run = runs_to_an_end(self._item)
        if why := self._not_replaceable(old):
            return Outcome(False, "HookBlocked", why, retry=SOON) if is_run else None
        if is_run and _is_busy(old) and not (interrupts or is_terminating(old)):
            command = f"pennant rollout retry {self._order.placement} --force"
            return _waits(f"its last run has not ended; `{command}` stops that")
        if not is_terminating(old):
            if self._context.suspended or not self._context.orders.stands(self._order):
                raise Superseded
            new = annotated(self._item.body(), RECREATE, "true")
            if not await self._context.remover.make_way(self._client, self._resource, old, new):
                why = "its last run is protected from deletion; delete that on the member"
                return Outcome(False, "HookBlocked", why, retry=SOON) if is_run else None
        return _waits("its last run is being deleted") if await self._find() else None

    def _not_replaceable(self, old: Obj) -> str | None:
        identity, work, stamp = self._item.identity, self._order.key, stamp_of(old)
        if stamp and stamp.work == work.inventory_name:
            return None
        others = self._context.inventories.others_wanting(identity, work)
        if other := next((o for o in others if stamp and o.work.inventory_name == stamp.work), None):
            return f"it belongs to {other.placement or other.work}; give the hook another name"
        if annotations_of(old).keys() & {HOOK, HELM_HOOK}:
            return None
        return "the member has an object of this name that is no hook; delete that, or rename the hook"

    async def _find(self) -> Obj | None:
        return await self._client.find(
            self._resource, self._item.identity.name, self._item.identity.namespace
        )

    def _is_this_attempt(self, obj: Obj) -> bool:
        return annotations_of(obj).get(ATTEMPT) == self._attempt

    def _as_attempt(self) -> Item:
        item = self._item
        manifest = annotated(unpack(item.manifest.packed), ATTEMPT, self._attempt)
        if isinstance(manifest.get("spec"), dict):
            manifest["spec"].pop(_TTL, None)
        packed = item.manifest._replace(packed=pack(manifest))
        return replace(item, manifest=packed, hash=f"{item.hash}-{self._attempt}")


def dropped_and_running(context: Context, state: WorkState) -> list[Identity]:
    """The hooks of earlier changes that still run, though the Work no longer has them."""
    dropped = sorted(i for i in state.leaving if i.group_kind == JOB and i not in state.objects)
    lives = ((i, context.watches.get(state.key, JOBS, i)) for i in dropped)
    return [
        i for i, live in lives if live and ATTEMPT in annotations_of(obj := live.object()) and _is_busy(obj)
    ]


def has_succeeded(obj: Obj) -> bool | None:
    """Of a Job or a Pod. None until it has ended."""
    conditions, phase = dig(obj, "status", "conditions"), dig(obj, "status", "phase")
    if phase == "Failed" or dig(find(conditions, "Failed"), "status") == "True":
        return False
    return True if phase == "Succeeded" or dig(find(conditions, "Complete"), "status") == "True" else None


def _is_busy(obj: Obj) -> bool:
    """A migration must not be cut off halfway. One whose pod cannot even start must not hold up its fix."""
    runs = dig(obj, "status", "ready") or dig(obj, "status", "phase") == "Running"
    return bool(runs) and has_succeeded(obj) is None


def _pod_failure(pod: Obj) -> str:
    found = unready_pod(pod)
    fault = found.fault_at(0) if found else None
    return f"pod {name_of(pod)}: {fault.text if fault else 'it did not succeed'}"


def _waits(message: str) -> Outcome:
    return Outcome(None, HOOK_RUNNING, message, retry=SOON)
