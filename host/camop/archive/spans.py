"""Stretches of time in one file: join them, and find where two lists of them meet."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Span(NamedTuple):
    start: float
    end: float
    score: float
    track: int  # the one that scored best


def merged(spans: Iterable[Span], gap: float) -> list[Span]:
    """In order, with those joined that are `gap` seconds apart or less."""
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start <= (last := joined[-1]).end + gap:
            best = span if span.score > last.score else last
            joined[-1] = Span(last.start, max(last.end, span.end), best.score, best.track)
        else:
            joined.append(span)
    return joined


def shared(first: Sequence[Span], second: Sequence[Span]) -> list[Span]:
    """Of two merged lists. Spans that only touch do not meet, except in a photo, where all are at 0."""
    common, i, j = [], 0, 0
    while i < len(first) and j < len(second):
        a, b = first[i], second[j]
        start, end = max(a.start, b.start), min(a.end, b.end)
        if start < end or a.end == b.end == 0:
            common.append(Span(start, end, min(a.score, b.score), a.track))
        i, j = (i + 1, j) if a.end < b.end else (i, j + 1)
    return common
