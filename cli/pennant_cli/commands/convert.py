"""`pennant convert`."""

import click

from pennant_cli.options import namespace_option


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(readable=False))
@namespace_option("The namespace for objects that name none.")
@click.option("-R", "--recursive", is_flag=True, help="Also read the folders inside a folder.")
@click.option("--strict", is_flag=True, help="Fail if anything is lost.")
@click.option(
    "-o", "--output", type=click.Choice(["yaml", "json"]), default="yaml", help="The format. JSON is a List."
)
def convert(files: tuple[str, ...], namespace: str | None, recursive: bool, strict: bool, output: str) -> int:
    """Turn KubeFleet's and Karmada's objects into Pennant's, without a cluster.

    The result goes to standard output, with other objects as they were. Standard error lists
    what was lost or differs. A FILE may be a folder, or - for standard input.

    \b
    Examples:
      pennant convert fleet/ > pennant.yaml
      pennant convert -n shop deployment.yaml propagationpolicy.yaml
      kubectl get propagationpolicies,overridepolicies -A -o yaml | pennant convert - --strict
    """
    from pennant_cli.console import err
    from pennant_cli.convert import converter
    from pennant_cli.errors import CliError
    from pennant_cli.files.document import dotted, title_of
    from pennant_cli.files.reader import read_documents
    from pennant_cli.files.yaml_text import to_yaml
    from pennant_cli.operations.formats import as_json, as_list
    from pennant_cli.operations.text import line, styled

    documents = read_documents(files, recursive=recursive)
    if not documents:
        raise CliError(f"{', '.join(files)}: holds no objects")
    result = converter.convert(documents, namespace)
    text = as_json(as_list(result.objects)) if output == "json" else to_yaml(result.objects)
    click.echo(text.encode(), nl=False)

    lines = [(r.document, r.path, str(r.level), r.message) for r in result.remarks]
    lines += [(document, (), "error", message) for document, message in result.errors]
    for document, path, level, message in lines:
        what = ": ".join(filter(None, (title_of(document.value), dotted(path), message)))
        label = styled(level, "cyan" if level == "note" else "red")
        err().print(line(f"{document.where(*path)}: ", label, f": {what}"), soft_wrap=True)
    lost = sum(remark.level == "lost" for remark in result.remarks)
    counts = f"{lost} lost, {len(result.remarks) - lost} to note, {len(result.errors)} to correct"
    err().print(f"Converted {result.converted} of {len(documents)} objects: {counts}.")
    return int(bool(result.errors or (strict and lost)))
