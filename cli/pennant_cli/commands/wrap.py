"""`pennant wrap`."""

import click

from pennant_cli.options import OneLineUsageError, namespace_option


@click.command()
@click.argument("name")
@click.argument("more_files", nargs=-1, metavar="[FILE]...")
@click.option("-f", "--filename", "files", multiple=True, metavar="PATH", help="A file or folder, or -.")
@click.option("-R", "--recursive", is_flag=True, help="Also read the folders within folders.")
@namespace_option("The namespace of objects that name none.")
@click.option(
    "--cluster", "clusters", multiple=True, metavar="NAME", help="Only on this cluster. Repeatable."
)
@click.option("--cluster-selector", metavar="SELECTOR", help="Only on clusters with these labels.")
@click.option("--no-namespaces", is_flag=True, help="Do not add the Namespaces that the manifests lack.")
@click.option(
    "-o", "--output", type=click.Choice(["yaml", "json"]), default="yaml", help="The format. JSON is a List."
)
def wrap(
    name: str,
    more_files: tuple[str, ...],
    files: tuple[str, ...],
    recursive: bool,
    namespace: str | None,
    clusters: tuple[str, ...],
    cluster_selector: str | None,
    no_namespaces: bool,
    output: str,
) -> None:
    """Print envelopes and a placement that deliver manifests to members, with no effect on the hub.

    It needs no cluster. Each envelope is small enough for a plain `kubectl apply`. Run it again
    with new manifests to upgrade.

    \b
    Examples:
      pennant wrap cert-manager -f cert-manager.yaml | kubectl apply -f -
      kustomize build prod | pennant wrap shop -f - --cluster-selector env=prod
    """
    from pennant_cli.console import err
    from pennant_cli.errors import CliError
    from pennant_cli.files.reader import read_documents
    from pennant_cli.files.yaml_text import to_yaml
    from pennant_cli.operations.formats import as_json, as_list
    from pennant_cli.operations.text import line, styled
    from pennant_cli.wrap.envelopes import envelopes_for, placement_for
    from pennant_cli.wrap.manifests import manifests_of

    if not (paths := (*files, *more_files)):
        raise OneLineUsageError("give the manifests with -f")
    if clusters and cluster_selector:
        raise OneLineUsageError("give --cluster or --cluster-selector, not both")
    documents = read_documents(paths, recursive=recursive)
    manifests, notes = manifests_of(documents, namespace, add_namespaces=not no_namespaces)
    if not manifests:
        raise CliError(f"{', '.join(paths)}: holds no objects to deliver")
    envelopes, more_notes = envelopes_for(name, manifests)
    objects = [*envelopes, placement_for(name, envelopes, clusters, cluster_selector)]
    click.echo((as_json(as_list(objects)) if output == "json" else to_yaml(objects)).encode(), nl=False)
    for note in (*notes, *more_notes):
        err().print(line(styled("Note: ", "cyan"), f"{note}."), soft_wrap=True)
