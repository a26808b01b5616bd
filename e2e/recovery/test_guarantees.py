"""The table of guarantees names only tests that exist."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs/reference"


def test_every_guarantee_names_a_test_that_exists():
    lines = (DOCS / "guarantees.md").read_text().partition("## The chaos run")[0].splitlines()
    rows = [line for line in lines if line.startswith("| ") and not line.startswith("| Guarantee ")]
    assert rows
    for row in rows:
        links = re.findall(r"\[(test_\w+)\]\(([^)]+)\)", row)
        assert links, f"no test is named in {row}"
        for name, path in links:
            assert f"def {name}(" in (DOCS / path).read_text(), f"{path} has no {name}"
