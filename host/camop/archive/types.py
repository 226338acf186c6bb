"""What passes between the index and its workers."""

from math import inf
from pathlib import Path
from typing import NamedTuple

from camop.core.geometry import Array


class Recipe(NamedTuple):
    detector: str
    method: str
    model: str  # the recognizer's hash


class Piece(NamedTuple):
    """A worker's job: a photo, or a stretch of a video."""

    path: Path
    recipe: Recipe
    origin: float | None = None  # of a video's clock
    start: float = 0.0
    end: float = inf
    threads: int = 1  # of the decoder


class Trace(NamedTuple):
    """One person's unbroken time on screen."""

    start: float
    end: float
    places: Array  # rows of time, x, y, w, h: about one a second
    crops: list[bytes]  # aligned faces as JPEG, best first
    embedding: Array  # their mean
    quality: float  # of the best


class Findings(NamedTuple):
    traces: list[Trace]
    cuts: list[float]
    reached: float


class Outcome(NamedTuple):
    file: str
    state: str  # indexed, unchanged, moved, known (a copy), witnessed, offline, pruned or failed
    fault: str | None = None  # why it failed, or what is amiss with it all the same
    seconds: float = 0.0
    tracks: int = 0  # found in this run
