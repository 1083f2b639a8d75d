"""Markdown, printed as it comes."""

import math
import statistics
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


def spread(values: Sequence[float], unit: str = "") -> str:
    """The median of several runs, with their range."""
    median = f"{figure(statistics.median(values))}{unit}" if values else ""
    return f"{median} ({figure(min(values))} to {figure(max(values))})" if values[1:] else median


def against(multiples: Sequence[float], target: float | None) -> tuple[str, str]:
    """The cells for the speed-ups of several runs, and for their median's target."""
    if not multiples or not target:
        return spread(multiples, "x"), ""
    return spread(multiples, "x"), verdict(f"{target:g}x", statistics.median(multiples) >= target)


def percentiles(latencies_ms: Sequence[float]) -> list[float]:
    """p50 and p99."""
    return [float(ms) for ms in np.percentile(latencies_ms, [50, 99])]
