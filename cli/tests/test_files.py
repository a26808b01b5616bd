import io
import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pennant_cli.files import limits
from pennant_cli.files.document import FileError
from pennant_cli.files.reader import objects_in, read_documents
from pennant_cli.files.yaml_text import to_yaml
from pennant_cli.operations.formats import as_json

HEAD = "apiVersion: v1\nkind: ConfigMap\n"


def config_map(name):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"k": "é\nb\n"}}


A, B = config_map("a"), config_map("b")
BOTH = to_yaml([A, B])
LIST = {"apiVersion": "v1", "kind": "List", "items": [A, B]}
UNTYPED = [{"metadata": obj["metadata"], "data": obj["data"]} for obj in (A, B)]


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "input"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_documents([str(path)])

    return read


FORMS = {
    "several": BOTH,
    "empty ones": f"---\n# nothing\n---\n{BOTH}---\n\n---\n{{}}\n...\n",
    "List": to_yaml([LIST]),
    "typed list": json.dumps({"apiVersion": "v1", "kind": "ConfigMapList", "items": UNTYPED}),
    "JSON with tabs": json.dumps(LIST, indent="\t"),
    "JSON in UTF-16": json.dumps(LIST, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode("utf-16"),
    "JSON in a row": f"{json.dumps(A)}\n{json.dumps(B)}",
    "indented JSON in a row": f"{json.dumps(A, indent=2)}\r\n{json.dumps(B, indent=2)}\r\n",
    "JSON as YAML": f"{json.dumps(A)}\n---\n{json.dumps(B)}",
    "CRLF": BOTH.replace("\n", "\r\n"),
    **{name: f"\ufeff{BOTH}".encode(name) for name in ("utf-8", "utf-16-le", "utf-16-be")},
    "anchors": "apiVersion: v1\nkind: List\nitems:\n"
    f"- &a {json.dumps(A)}\n- <<: *a\n  metadata: {{name: b}}\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_objects(read, form):
    documents = read(FORMS[form])
    assert [document.value for document in documents] == [A, B]
    assert not any(document.repeated for document in documents)


def test_standard_input_is_a_dash(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(BOTH.encode("utf-16"))))
    assert [(d.source, d.value) for d in read_documents(["-"])] == [("<stdin>", A), ("<stdin>", B)]


def test_a_folder_gives_its_manifests_in_order(tmp_path):
    for path in ("2.yml", "1.YAML", "3.json", "notes.txt", ".hidden.yaml", "sub/4.yaml", ".git/5.yaml"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(json.dumps(config_map(path)))

    def names(**options):
        return [d.value["metadata"]["name"] for d in read_documents([str(tmp_path)], **options)]

    assert names() == ["1.YAML", "2.yml", "3.json"]
    assert names(recursive=True) == ["1.YAML", "2.yml", "3.json", "sub/4.yaml"]


@pytest.mark.parametrize("text", [to_yaml([LIST]), json.dumps(LIST, indent=2)], ids=["yaml", "json"])
def test_a_field_knows_its_line_and_a_missing_one_its_parents(read, text):
    second, lines = read(text)[1], text.replace('"', "").splitlines()
    assert lines[second.line_of("metadata", "name") - 1].strip() == "name: b"
    assert second.line_of("metadata", "labels", "x") == second.line_of("metadata", "name") - 1


def test_two_uses_of_an_anchor_are_two_values(read):
    (document,) = read(f"{HEAD}a: &x {{k: []}}\nb: *x\n")
    document.value["a"]["k"].append(1)
    assert document.value["b"] == {"k": []}


def test_an_anchor_may_be_defined_again(read):
    (document,) = read(f"{HEAD}a: &x 1\nb: &x 2\nc: *x\n")
    assert document.value["c"] == 2


@pytest.mark.parametrize("output", [(), ("-o", "json")], ids=["text", "json"])
def test_lint_prints_an_accent_under_an_ascii_locale(output):
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""}
    command = [sys.executable, "-c", "from pennant_cli.main import main; main()", "lint", "-", *output]
    text = to_yaml([A | {"données": 1}]).encode()
    result = subprocess.run(
        command, input=text, env=os.environ | ascii_only, capture_output=True, check=False
    )
    assert (result.returncode, result.stderr) == (1, b"")
    assert "données" in result.stdout.decode()


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (f"{HEAD}data:\n\tk: v\n", 4, "not tabs"),
        (f"{HEAD}data: {{{{ .Values.x }}}}\n", 3, "render it first"),
        (f"{HEAD}data: *nowhere\n", 3, "no finished anchor"),
        (f"{HEAD}data: &self [*self]\n", 3, "no finished anchor"),
        (f"{HEAD}data: .inf\n", 3, "quotes"),
        (f"{HEAD}data: é\n".encode("latin-1"), 3, "save the file as UTF-8"),
        (b"\x7fELF\x02\x01", 1, "control character"),
        ('{"apiVersion": "v1",\n"kind": "ConfigMap"\n"data": {}}', 3, "commas"),
        (f"{json.dumps(A)}\n[]", 2, "separate objects with ---"),
        (f'{HEAD}data: "\\ud83d\\udea9"\n', 3, "write the character itself"),
        (f"\ufeff{HEAD}\ufeff---\n{HEAD}", 3, "byte order mark on line 3"),
        (HEAD.encode("utf-16-le"), 1, "save the file as UTF-8"),
        (HEAD.encode("utf-32"), 1, "save the file as UTF-8"),
        (f"{HEAD}data: {{<<: 1}}\n", 3, "takes a mapping"),
        (f"a: &a {'[' * 60}{']' * 60}\nb: {'[' * 60}*a{']' * 60}\n", 2, "limit of 100 levels"),
        ("apiVersion: v1\nKind: ConfigMap\n", 1, "write 'Kind' as 'kind'"),
        (f"```yaml\n{HEAD}```\n", 1, "Markdown fence"),
        ("# c\napiVersion:\xa0v1\nkind: ConfigMap\n", 3, "no-break space on line 2"),
        ("- a\n- b\n", 1, "this is a list"),
        ("[" * 5000, 1, "limit of 100 levels"),
        (BOMB, 12, "aliases expand past the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value and len(value) < 40 else "",
)
def test_a_bad_file_gets_its_line_and_cause(read, content, line, cause):
    with pytest.raises(FileError, match=f"input:{line}: .*{cause}"):
        read(content)


def test_a_file_past_the_size_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**20)
    with pytest.raises(FileError, match="larger than the limit of 1 MiB"):
        read(BOTH + "#" * 2**20)


def test_a_file_with_too_many_values_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 20)
    with pytest.raises(FileError, match="limit of 20 values"):
        read(BOTH)


def test_one_bad_file_does_not_hide_the_others(tmp_path):
    (tmp_path / "good.yaml").write_text(BOTH)
    errors = []
    paths = [str(tmp_path / "absent.yaml"), str(tmp_path / "good.yaml")]
    assert len(read_documents(paths, on_error=errors.append)) == 2
    assert [str(error) for error in errors] == [f"{paths[0]}: cannot be read: No such file or directory"]


texts = st.text(max_size=8) | st.text("0123456789.eExo_+-:yn~<= \n", max_size=5)
values = st.recursive(
    texts | st.integers(-(2**63), 2**63) | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


@given(values)
def test_what_is_printed_reads_back_the_same(value):
    obj = {"apiVersion": "v1", "kind": "Thing", "value": value}
    assert objects_in(to_yaml([obj])) == objects_in(as_json(obj)) == [obj]
    assert objects_in(json.dumps(obj)) == [obj]


@pytest.mark.parametrize(
    "text", ["\U0001f6a9", "\\ud83d\\udea9", "\\\U0001f6a9", "a\x85b\u2028 c", "}\n{", "\x7f\x80\x9f\uffff"]
)
@pytest.mark.parametrize("escaped", [True, False])
def test_json_text_arrives_as_it_was_written(text, escaped):
    obj = A | {"data": {"key": text}}
    assert objects_in(json.dumps(obj, ensure_ascii=escaped)) == [obj]
