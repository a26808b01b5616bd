"""Objects in a file that would not take effect where their author expects. For `lint` and `plan`."""

from pennant_common.kinds.builtin import ADMISSION, API_SERVICE, CRD
from pennant_common.kube.objects import Identity, Obj, dig
from pennant_hub.preview import Rules, why_never_placed

_WRAP = "put it in a ClusterResourceEnvelope, for example with `pennant wrap NAME -f FILE`"


def never_placed(obj: Obj, rules: Rules) -> str | None:
    why = why_never_placed(obj, rules)
    return why and f"reaches no member: {why}; to deliver it, {_WRAP}"


def intercepts_on_hub(obj: Obj) -> str | None:
    """The hub would call a Service that may have no pods there, and requests would fail."""
    group, kind = Identity.of(obj).group_kind
    if group == ADMISSION and kind.endswith("WebhookConfiguration"):
        what = "this webhook"
    elif (group, kind) == CRD and dig(obj, "spec", "conversion", "strategy") == "Webhook":
        what = "its conversion webhook"
    elif (group, kind) == API_SERVICE and dig(obj, "spec", "service"):
        what = "this APIService"
    else:
        return None
    return f"applied to the hub, {what} takes effect on the hub itself; if it is meant for members, {_WRAP}"
