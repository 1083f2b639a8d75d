"""Markdown, printed as it comes."""

import math
from collections.abc import Sequence

import numpy as np

printed: list[str] = []


def line(text: str) -> None:
    printed.append(text)
    print(text, flush=True)


def paragraph(text: str) -> None:
    line(f"\n{text}")


def row(*cells: object) -> None:
    texts = (figure(cell) if isinstance(cell, float) else str(cell) for cell in cells)
    line(f"| {' | '.join(texts)} |")


def table(title: str, *columns: str) -> None:
    paragraph(f"## {title}\n")
    row(*columns)
    line("|---" * len(columns) + "|")


def figure(value: float) -> str:
    """Three digits, or as many as stand before the point; nothing for NaN."""
    if math.isnan(value):
        return ""
    return f"{value:,.{2 if abs(value) < 10 else 1 if abs(value) < 100 else 0}f}"


def verdict(target: str, met: bool) -> str:
    return f"{target} {'met' if met else 'MISSED'}"


def against(multiple: float, target: float | None) -> tuple[str, str]:
    """The cells for a speed-up and its target."""
    wanted = verdict(f"{target:g}x", multiple >= target) if target else ""
    return f"{figure(multiple)}x", wanted


def percentiles(latencies_ms: Sequence[float]) -> list[float]:
    """p50 and p99."""
    return [float(ms) for ms in np.percentile(latencies_ms, [50, 99])]
