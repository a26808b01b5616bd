"""`pennant logs`."""

import sys
from contextlib import aclosing
from typing import Any

from pennant_cli.inspection.survey import Scope, surveying
from pennant_cli.operations.text import printable
from pennant_common.protocol.lookups import LogLine


async def print_logs(scope: Scope, **fields: Any) -> int:
    """`fields` are those of the Question."""
    async with surveying(scope) as survey:
        question = survey.question(view="Logs", **fields)
        audience = await survey.audience(question)
        names_a_pod = bool(question.name) and question.resource.lower() in ("po", "pod", "pods")
        is_one_log = names_a_pod and len(scope.clusters) == 1 and not question.all_containers
        async with aclosing(survey.answers(question, audience)) as batches:
            async for batch in batches:
                for cluster, answer in batch:
                    for each in answer.lines:
                        prefix = "" if is_one_log else _prefix(cluster, each, question.all_containers)
                        sys.stdout.write(prefix + "\t".join(map(printable, each.text.split("\t"))) + "\n")
                sys.stdout.flush()
        return survey.exit_code


def _prefix(cluster: str, line: LogLine, with_container: bool) -> str:
    return printable(f"[{cluster}/{line.pod}{f'/{line.container}' if with_container else ''}] ")
