"""The numbers behind a small plot of how a measure is spread over a batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_BINS = 16


@dataclass(frozen=True, slots=True)
class Histogram:
    title: str
    counts: list[int]
    edges: list[str]
    median: str


def histogram(title: str, values: Sequence[float]) -> Histogram | None:
    if not values:
        return None
    low, high = min(values), max(values)
    if all(isinstance(value, int) for value in values) and high - low < _BINS:
        counts = np.bincount(np.subtract(values, low))
        edges = [low + step for step in range(len(counts))]  # a bar for each whole number
    else:
        counts, bounds = np.histogram(values, _BINS)
        edges = bounds.tolist()
    return Histogram(title, counts.tolist(), list(map(_short, edges)), _short(np.median(values)))


def _short(number: float | np.floating) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
