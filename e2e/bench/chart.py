"""Draws docs/images/performance.svg from the tables in docs/reference/performance.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
MEASURES = ("All 1,200 objects on members", "One ConfigMap edit on all members, p50")
COLOURS = {"Baseline": "#b8bec6", "Pennant": "#1f6feb", "OCM": "#7d8590", "Karmada": "#7d8590"}
LEFT, UNIT, ROW = 90, 46, 24


def multiples(measure):
    """Of the baseline, by the heading of the column that has them."""
    found, headings = {"Baseline": 1.0}, []
    for line in (DOCS / "reference/performance.md").read_text().splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if cells[:1] == [""]:
            headings = cells
        elif cells[:1] == [measure]:
            times = (re.search(r"([\d.]+)\N{MULTIPLICATION SIGN}", cell) for cell in cells)
            found |= {name: float(x[1]) for name, x in zip(headings, times, strict=True) if x}
    return found


def draw():
    shapes, y = [], 8
    for measure in MEASURES:
        shapes.append(f'<text x="12" y="{(y := y + ROW)}" font-weight="bold">{measure}</text>')
        for name, colour in COLOURS.items():
            value, y = multiples(measure)[name], y + ROW
            shapes += [
                f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{name}</text>',
                f'<rect x="{LEFT}" y="{y - 14}" width="{value * UNIT:.0f}" height="18" fill="{colour}"/>',
                f'<text x="{LEFT + 6 + value * UNIT:.0f}" y="{y}">{value:g}&#215;</text>',
            ]
        y += 12
    note = "Time as a multiple of each run's own baseline. The peers were measured separately."
    shapes.append(f'<text x="12" y="{y + ROW}" font-size="12" fill="#57606a">{note}</text>')
    size = f'width="610" height="{y + ROW + 14}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "images/performance.svg").write_text(draw())
