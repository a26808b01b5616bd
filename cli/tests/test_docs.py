"""Every link between the pages leads somewhere, and the README leads to every page."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
README = CHECKOUT / "README.md"
PAGES = sorted((CHECKOUT / "docs").rglob("*.md"))


def links_of(page):
    return [link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text())]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in [README, CHECKOUT / "CHANGELOG.md", *PAGES]:
        for path, _, anchor in links_of(page):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_readme_leads_to_every_page():
    assert set(PAGES) - {CHECKOUT / path for path, _, _ in links_of(README)} == set()


def test_backup_exports_every_kind_that_says_what_to_place():
    page = (CHECKOUT / "docs/how-to/backup-and-upgrade.md").read_text()
    exports = re.findall(r"^kubectl get (\S+) .*> (\S+)$", page, re.MULTILINE)
    exported = {kind.partition(".")[0] for kinds, _ in exports for kind in kinds.split(",")}
    crds = (CHECKOUT / "charts/pennant-hub").rglob("*.pennant.dev.yaml")
    left_out = {crd.name.partition(".")[0] for crd in crds} - exported
    assert left_out == {"clusterversions", "lookups", "virtualclusters", "works"}
    assert all(f"-f {file}" in page for _, file in exports)
