"""Which pods belong to an object."""

import re
from typing import NamedTuple

from pennant_agent.lookups.reader import Reader, Unanswerable
from pennant_common.kube.objects import Obj, dig, labels_of, name_of
from pennant_common.kube.resources import PODS
from pennant_common.protocol.lookups import NO_PODS

_JOB_NAME = "batch.kubernetes.io/job-name"
_TERMS = {"In": "{key} in ({values})", "NotIn": "{key} notin ({values})", "Exists": "{key}"}


class PodQuery(NamedTuple):
    name: str = ""
    labels: str = ""
    cron_job: str = ""

    def keeps(self, pod: Obj) -> bool:
        """A CronJob has no selector. It names its Jobs after itself and their time."""
        job = labels_of(pod).get(_JOB_NAME, "")
        return not self.cron_job or re.fullmatch(rf"{re.escape(self.cron_job)}-\d+", job) is not None


async def pods_asked_for(reader: Reader) -> PodQuery:
    question, resource = reader.question, await reader.resource()
    if resource == PODS:
        return PodQuery(question.name, question.label_selector)
    owner = await reader.client.get(resource, question.name, question.namespace)
    if (resource.group, resource.kind) == ("batch", "CronJob"):
        return PodQuery(labels=_JOB_NAME, cron_job=name_of(owner))
    if labels := selector_of(owner):
        return PodQuery(labels=",".join(filter(None, (labels, question.label_selector))))
    raise Unanswerable(NO_PODS, f"the {resource.kind} {question.name} selects no pods; choose pods with -l")


def selector_of(obj: Obj) -> str:
    """A workload has a LabelSelector, a Service plain labels, and a scalable custom object text."""
    selector = dig(obj, "spec", "selector") or dig(obj, "status", "selector")
    if not isinstance(selector, dict):
        return selector if isinstance(selector, str) else ""
    is_plain = not selector.keys() & {"matchLabels", "matchExpressions"}
    labels = selector if is_plain else selector.get("matchLabels") or {}
    terms = [f"{key}={value}" for key, value in labels.items()]
    for test in selector.get("matchExpressions") or ():
        form = _TERMS.get(test["operator"], "!{key}")
        terms.append(form.format(key=test["key"], values=",".join(test.get("values") or ())))
    return ",".join(terms)
