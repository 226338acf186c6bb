"""Whom to follow in a labelled clip, and how well that went."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from camop.core.geometry import Point
from camop.sim.labels import IGNORED, Label
from tools.bench.footage_variants import Clip

CLEAR_SECONDS = {"mall": 3.0, "square": 3.0, "campus": 2.0}  # that make a walker worth picking
AWAY = 2.0  # seconds with no label, after which a person's return is timed


class Score(NamedTuple):
    """Counts of labelled frames."""

    clear: int
    held: int
    targets: int
    wrong: int
    back: float = 0.0  # the longest wait for the target after a return, in seconds

    def __str__(self) -> str:
        return f"{self.held / max(self.clear, 1):.1%} / {self.wrong / max(self.targets, 1):.1%}"


def total(scores: Iterable[Score]) -> Score:
    clear, held, targets, wrong, back = zip(*scores, strict=True)
    return Score(sum(clear), sum(held), sum(targets), sum(wrong), max(back))


def picks(clip: Clip) -> list[Label]:
    """The first clear label of everyone who is there for long enough."""
    people = sorted({label.person for label in clip.labels.all} - {IGNORED})
    least = max(CLEAR_SECONDS.get(clip.name, 0) * clip.rate, 1)
    return [clear[0] for clear in map(clip.labels.clear_of, people) if len(clear) >= least]


def score(clip: Clip, person: int, targets: Sequence[Point | None], start: int = 0) -> Score:
    """`targets` has the target's middle in each frame. Everything from `start` to the end counts."""
    verdicts = {
        frame: clip.labels.judge(frame, person, targets[frame])
        for frame in clip.labels.frames
        if frame >= start
    }
    clear = [label.frame for label in clip.labels.clear_of(person) if label.frame >= start]
    present = [label.frame for label in clip.labels.all if label.person == person and label.frame >= start]
    waits = []
    for left, back in pairwise(present):
        later = [frame for frame in clear if frame >= back]
        if later and back - left > AWAY * clip.rate:
            found = next((frame for frame in later if verdicts[frame] == "presenter"), inf)
            waits.append((found - later[0]) / clip.rate)
    return Score(
        len(clear),
        sum(verdicts[frame] == "presenter" for frame in clear),
        sum(targets[frame] is not None for frame in verdicts),
        sum(verdict == "other" for verdict in verdicts.values()),
        max(waits, default=0.0),
    )
