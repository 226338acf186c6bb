"""The log odds that one track is one person: where they start, and how evidence adds to them."""

from dataclasses import dataclass
from math import exp, log
from typing import NamedTuple

from camop.core.geometry import clamp
from camop.core.optics import Angles
from camop.tracking.track import Track

# Log odds: to gain a name; to keep it; to teach what the person looks like; the most that a past is worth.
NAMED, KEPT, VOUCHED, MOST = 2.0, 0.5, 4.0, 8.0
REPEATS = 3.0  # looks at one face err alike, so they add up to no more than so many
CLOTHES_SETTLE = 0.2  # seconds over which looks at clothes are averaged, for the same reason
# Clothes that say more than this pass into the past; less will do for a track that bears the name.
TELLING, TELLING_HELD, SINKING_IN = 2.0, 0.5, 3.0  # the last is the share that passes each second
UNPROVEN = -1.0  # the most that clothes can make of the past of a track that does not bear the name

THERE, ELSEWHERE = 3.5, -0.5  # what a newcomer starts with: just where someone vanished, and far from there
CROWD = 0.5  # less for each e times as many strangers as have been about
REACH, PACE, WALK = 3.0, 2.0, 2.0  # face sizes that count as near; more each second, for so many seconds
HIDDEN, GONE_OUT = 8.0, 20.0  # seconds over which nearness fades: inside the picture, and at its side


@dataclass(slots=True)
class Belief:
    """That one track is one person."""

    past: float = 0.0  # all that has sunk in: faces, a pick, being seen beside them
    faces: float = 0.0  # the part of it that faces gave since the last doubt
    clothes: float = 0.0
    proved: bool | None = None  # what the last clear face said
    held: bool = False  # the track bears the name

    @property
    def odds(self) -> float:
        """Clothes veto a weak face, and count for less against a clearer one."""
        return self.past + max(self.clothes, self.faces - MOST)

    def doubt(self, margin: float) -> None:
        self.past, self.faces = clamp(self.past, -margin, margin), 0.0

    def see_face(self, odds: float) -> bool:
        """Whether it proves that the track has changed hands. A clear face outweighs all else."""
        room = REPEATS * odds - self.faces
        gain = clamp(room, 0, odds) if odds > 0 else clamp(room, odds, 0)
        self.past, self.faces = clamp(self.past + gain, -MOST, MOST), clamp(self.faces + gain, -MOST, MOST)
        if abs(odds) < VOUCHED:
            return False
        if odds > 0:
            self.past = max(self.past, min(odds, MOST))
        else:
            self.past, self.clothes = min(self.past, max(odds, -MOST)), min(self.clothes, 0)
        before, self.proved = self.proved, odds > 0
        return before is (odds < 0)

    def see_beside_them(self) -> None:
        """Nobody is in two places, unless the face says so: then one of the two is a picture."""
        self.past = min(self.past, 2 * max(self.faces, 0) - MOST)

    def see_clothes(self, odds: float, seconds: float) -> None:
        self.clothes += (odds - self.clothes) * (1 - exp(-seconds / CLOTHES_SETTLE))
        most = MOST if self.held else max(self.past, UNPROVEN)
        beyond = self.clothes - clamp(self.clothes, -TELLING, TELLING_HELD if self.held else TELLING)
        self.past = clamp(self.past + SINKING_IN * seconds * beyond, max(-MOST, 2 * self.faces - MOST), most)


class LastSeen(NamedTuple):
    time: float
    angles: Angles
    size: float  # of the face, in degrees
    at_edge: bool


def prior(newcomer: Track, last: LastSeen, strangers: int) -> float:
    """People come back about where they vanished: soon from behind something, or later by the same side."""
    away = newcomer.found_at - last.time
    apart = newcomer.angles.distance(last.angles) / max(newcomer.size, last.size)
    near = exp(-apart / (REACH + PACE * min(away, WALK)) - abs(log(newcomer.size / last.size)) / 2)
    elsewhere = ELSEWHERE - CROWD * log(max(strangers, 1)) * min(away / HIDDEN, 1)
    return elsewhere + (THERE - elsewhere) * near * exp(-away / (GONE_OUT if last.at_edge else HIDDEN))
