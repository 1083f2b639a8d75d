"""Draws the headline multiples of a report as an SVG, on standard output."""

import argparse
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

HEADLINES = {
    "thumb": "2.5 MP JPEG to 512 pixels",
    "phone": "12 MP photo to 1024 pixels",
    "sizes": "12 MP photo to five sizes",
    "webp": "2.5 MP JPEG to WebP, 512 pixels",
    "phone-webp": "12 MP photo to WebP, 1600 pixels",
    "png": "2.5 MP PNG to 512 pixels",
    "small": "0.2 MP JPEG to 224 pixels",
    "progressive": "Progressive JPEG to 512 pixels",
}
TITLE = "Requests per second, as a multiple of the fastest CPU library on all cores"

WIDTH, TOP, ROW_HEIGHT = 720, 40, 28
BARS_LEFT, LONGEST_BAR = 250, 340
# The background is the page's, so both colours have to stand out from white and from black.
TEXT_COLOR, BAR_COLOR = "#737b85", "#2f81f7"


@dataclass
class Bar:
    label: str
    multiple: float
    rate: str


def table_rows(markdown: str) -> Iterator[dict[str, str]]:
    """The rows of all its tables, by the names of their columns."""
    for table in re.findall(r"(?:^\|.*\n?)+", markdown, re.MULTILINE):
        columns, _, *rows = (
            [cell.strip(" *`") for cell in line.split("|")[1:-1]] for line in table.splitlines()
        )
        yield from (dict(zip(columns, row, strict=False)) for row in rows)


def read_bars(markdown: str) -> list[Bar]:
    """Where several tables have a workload, the first counts."""
    bars: dict[str, Bar] = {}
    for row in table_rows(markdown):
        name, multiple = row.get("Workload", ""), re.match(r"([\d.]+)x", row.get("Multiple", ""))
        if name in HEADLINES and multiple and "rasterd" in row:
            bars.setdefault(name, Bar(HEADLINES[name], float(multiple[1]), row["rasterd"]))
    return [bars[name] for name in HEADLINES if name in bars]


def draw(markdown: str, machine: str) -> str:
    bars = read_bars(markdown)
    if not bars:
        raise ValueError(f"the report has a multiple for none of {', '.join(HEADLINES)}")
    unit = LONGEST_BAR / max(1, *(bar.multiple for bar in bars))
    bottom = TOP + ROW_HEIGHT * len(bars)
    height = bottom + 44
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" role="img" fill="{TEXT_COLOR}"'
        ' font-family="Helvetica, Arial, sans-serif" font-size="14">',
        f"<title>{TITLE}</title>",
        f'<text x="8" y="20" font-size="15" font-weight="bold">{TITLE}</text>',
    ]
    for number, bar in enumerate(bars):
        top, length = TOP + ROW_HEIGHT * number, unit * bar.multiple
        multiple = f"{bar.multiple:.{1 if bar.multiple < 10 else 0}f}×"
        lines += [
            f'<text x="{BARS_LEFT - 10}" y="{top + 14}" text-anchor="end">{bar.label}</text>',
            f'<rect x="{BARS_LEFT}" y="{top}" width="{length:.1f}" height="18" rx="2"'
            f' fill="{BAR_COLOR}"/>',
            f'<text x="{BARS_LEFT + length + 8:.1f}" y="{top + 14}">'
            f'<tspan font-weight="bold" fill="{BAR_COLOR}">{multiple}</tspan>'
            f'<tspan dx="8" font-size="12">{escape(bar.rate)}/s</tspan></text>',
        ]
    peer = f"{BARS_LEFT + unit:.1f}"
    lines += [
        f'<path d="M{peer} {TOP - 6}V{bottom - 4}" stroke="{TEXT_COLOR}" stroke-dasharray="3"/>',
        f'<text x="{peer}" y="{bottom + 10}" font-size="12" text-anchor="middle">1×</text>',
        f'<text x="8" y="{bottom + 34}" font-size="12">{escape(machine)}</text>',
        "</svg>\n",
    ]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser("python3 -m bench.chart", description=__doc__)
    parser.add_argument(
        "report", type=Path, help="the benchmark's output, or a page that quotes it"
    )
    parser.add_argument("machine", help="what it ran on, for the caption")
    options = parser.parse_args()
    try:
        sys.stdout.buffer.write(draw(options.report.read_text(), options.machine).encode())
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
