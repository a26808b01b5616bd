"""`pennant lint`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from pennant_cli.options import output_option

if TYPE_CHECKING:
    from pennant_cli.lint.linter import Linter, Located


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(readable=False))
@click.option("--kubernetes-version", metavar="1.N", help="Check built-in kinds for it. Default: the newest.")
@click.option("-R", "--recursive", is_flag=True, help="Also read the folders inside a folder.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@output_option("json", "yaml")
def lint(
    files: tuple[str, ...], kubernetes_version: str | None, recursive: bool, strict: bool, output: str | None
) -> int:
    """Check files for mistakes, without a cluster. A FILE may be a folder, or - for standard input.

    \b
    Examples:
      pennant lint placement.yaml
      pennant lint -R deploy/ --kubernetes-version 1.31
      kustomize build . | pennant lint -
    """
    from pennant_cli.files.reader import read_documents
    from pennant_cli.lint.linter import Linter, Located

    linter, found = Linter(kubernetes_version), list[Located]()
    documents = read_documents(
        files, recursive=recursive, on_error=lambda error: found.append(Located.unreadable(error))
    )
    if not documents and not found:
        found.append(Located(", ".join(files), None, "error", "holds no objects"))
    found += linter.lint(documents)
    if output:
        _print_data(found, linter, len(documents), output)
    else:
        _print_text(found, linter, len(documents))
    return int(any(strict or entry.severity == "error" for entry in found))


def _print_data(found: Sequence["Located"], linter: "Linter", objects: int, output: str) -> None:
    from pennant_cli.operations.formats import emit

    result = {
        "kubernetesVersion": linter.built_ins.version,
        "objects": objects,
        "unchecked": dict(linter.unchecked),
        "findings": [entry._asdict() for entry in found],
    }
    emit(result, output)


def _print_text(found: Sequence["Located"], linter: "Linter", objects: int) -> None:
    from pennant_cli.console import say
    from pennant_cli.operations.text import line, styled
    from pennant_common.protocol.reasons import counted, some

    for entry in found:
        place = f"{entry.file}:{entry.line}" if entry.line else entry.file
        severity = styled(entry.severity, "red" if entry.severity == "error" else "yellow")
        what = ": ".join(filter(None, (entry.object, entry.field, entry.message)))
        say(line(styled(place, "bold"), ": ", severity, ": ", what))
    errors = sum(entry.severity == "error" for entry in found)
    verdict = (
        f"{counted(errors, 'error')}, {counted(len(found) - errors, 'warning')}" if found else "no problems"
    )
    say(f"Checked {counted(objects, 'object')} for Kubernetes {linter.built_ins.version}: {verdict}.")
    if linter.unchecked:
        say(line(f"Only the metadata was checked of these custom kinds: {some(linter.unchecked)}."))
