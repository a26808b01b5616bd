import click
import pytest

from pennant_cli.inspection.client import Reply
from pennant_cli.inspection.description import description
from pennant_cli.inspection.listings import Output
from pennant_cli.main import run
from pennant_common.protocol.lookups import Answer, Column, Row


def table(*names):
    return Answer(columns=[Column(name) for name in names], rows=[Row("shop", "x", ["x"] * len(names))])


def test_a_header_comes_again_only_where_a_cluster_has_other_columns(capsys):
    output = Output(None, with_namespace=True)

    output.add([Reply("a", table("Name")), Reply("b", Answer())])
    output.add([Reply("c", table("Name")), Reply("d", table("Name", "Size\x1b"))])

    assert [line.split() for line in capsys.readouterr().out.splitlines()] == [
        ["CLUSTER", "NAMESPACE", "NAME"],
        ["a", "shop", "x"],
        ["c", "shop", "x"],
        [],
        ["CLUSTER", "NAMESPACE", "NAME", "SIZE\\x1b"],
        ["d", "shop", "x", "x"],
    ]


def test_a_members_text_does_not_get_the_options_of_printed_commands(capsys):
    text = "run: pennant status web"
    with click.Context(click.Command("get")) as context:
        context.meta["pennant.context"] = "hub"
        Output(None, with_namespace=False).add(
            [Reply("a", Answer(columns=[Column("Message")], rows=[Row("", "x", [text])]))]
        )

    assert capsys.readouterr().out.endswith(f"{text}\n")


def test_a_description_does_not_take_unknown_events_for_none_or_trust_an_objects_shape():
    odd = {"metadata": {"name": "x", "labels": 3}, "status": {"conditions": [1, {"type": None}]}, "spec": "s"}
    refused = Answer(reason="Forbidden", message="you may not list events")

    lines = [line.plain for line in description("eu-1", odd, Answer(reason="NoPods"), refused)]

    assert lines[-1].split(maxsplit=1) == ["Events:", "<unknown>: you may not list events"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("logs", "name a pod or a workload"),
        ("logs web -l app=web", "a name or -l"),
        ("get -A pods web", "use -n in place of -A"),
        ("get pods/web other", "write TYPE, TYPE NAME or TYPE/NAME"),
        ("describe pods --cluster-selector a=(", "--cluster-selector"),
        ("events -n Not_A_Name", "is not a name"),
    ],
)
def test_wrong_usage_is_refused_before_the_hub_is_asked(line, words, capsys):
    assert run(line.split()) == 2
    assert words in capsys.readouterr().err
