"""Runs that are taken in turns, so that a drift in the machine's speed meets every side alike."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

Result = TypeVar("Result")


def take_turns(sides: Mapping[str, Callable[[], Result]], runs: int) -> dict[str, list[Result]]:
    """Each side runs so many times. Every other turn goes in the opposite order."""
    results: dict[str, list[Result]] = {name: [] for name in sides}
    for turn in range(runs):
        for name in reversed(results) if turn % 2 else results:
            results[name].append(sides[name]())
    return results


def multiples(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    """One for each turn."""
    return [our / their for our, their in zip(ours, theirs, strict=True)]
