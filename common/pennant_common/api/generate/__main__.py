"""Run from the root of the repository. With `--check` it only reports stale files."""

from __future__ import annotations

import sys
from pathlib import Path

from pennant_common.api.generate.crds import template
from pennant_common.api.generate.kinds import KINDS
from pennant_common.api.generate.reference import reference


def main(check: bool) -> None:
    wanted = {
        Path(
            "charts", kind.chart, "templates", "crds", f"{kind.resource.plural}.{kind.resource.group}.yaml"
        ): template(kind)
        for kind in KINDS
    } | {Path("docs", "reference", "api.md"): reference()}
    stale = [path for path, text in wanted.items() if not path.exists() or path.read_text("utf-8") != text]
    extra = [path for path in Path("charts").glob("*/templates/crds/*") if path not in wanted]
    if check and (stale or extra):
        sys.exit(f"Out of date: {', '.join(map(str, stale + extra))}. Run `make generate`.")
    for path in stale:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(wanted[path], "utf-8")
    for path in extra:
        path.unlink()


if __name__ == "__main__":
    main(check="--check" in sys.argv)
