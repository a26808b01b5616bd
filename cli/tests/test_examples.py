"""A reader may apply one example after another to the same hub."""

from collections import defaultdict
from pathlib import Path

import yaml

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_no_two_examples_share_a_namespace_or_a_placement():
    folders = defaultdict(set)
    for path in EXAMPLES.glob("*/*.yaml"):
        for obj in yaml.safe_load_all(path.read_text()):
            if obj and obj.get("kind") in ("Namespace", "ClusterResourcePlacement"):
                folders[obj["kind"], obj["metadata"]["name"]].add(path.parent.name)
    assert folders
    assert {key: found for key, found in folders.items() if len(found) > 1} == {}
