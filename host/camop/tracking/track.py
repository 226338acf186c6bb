"""One face through time."""

from collections import deque
from math import hypot, inf, log
from statistics import median

from camop.core.geometry import Box
from camop.core.optics import Angles, View
from camop.tracking.identity import Identity
from camop.tracking.kalman import Kalman
from camop.tracking.scene import Sighting
from camop.vision.face import Face

AGILITY = 150.0
STANDING = 0.7  # face sizes a second
PACES_KEPT = 0.3  # seconds
WANDER = 6.0  # face sizes a second by which someone unseen may stray from the prediction


class Track:
    def __init__(self, number: int, time: float, face: Face, view: View) -> None:
        self.number = number
        self.identity = Identity()
        self.angles = view.to_room(face.box.centre)
        self.motion = Kalman(time, self.angles, AGILITY)
        self.face = face  # as last seen
        self.box = face.box  # where it is, or is expected, in the present frame
        self.seen_at = self.looked_at = time
        self._paces: deque[tuple[float, float]] = deque([(time, 0.0)], maxlen=30)
        self.seen = True  # by the last look
        self._walked_at = time
        self.standing, self.clear = False, True

    def predict(self, time: float, view: View) -> None:
        self.angles = self.motion.at(time)
        self.box = Box.around(view.to_pixel(self.angles), self.box.w, self.box.h)

    def see(self, time: float, face: Face, view: View) -> None:
        self.face, self.seen, self.seen_at, self.looked_at = face, True, time, time
        self.place(time, face.box, view)

    def place(self, time: float, box: Box, view: View) -> None:
        self.box, self.angles = box, view.to_room(box.centre)
        self.motion.observe(time, self.angles, self.clear)
        self._paces.append((time, pace := self.motion.velocity.pan))
        if abs(pace) > STANDING * view.lens.degrees(box.size):
            self._walked_at = time
        self.standing = time - self._walked_at > PACES_KEPT  # a reversal passes through a standstill too

    def coast(self) -> None:
        """Go on at the recent usual pace: the last places of a vanishing face are off."""
        recent = (pace for time, pace in self._paces if time >= self.motion.time - PACES_KEPT)
        self.motion.velocity = Angles(median(recent), 0.0)

    def covered_by(self, other: "Track") -> bool:
        """Whether the other's head or shoulders may hide a part of this face."""
        (x, y), (other_x, other_y), unit = self.box.centre, other.box.centre, other.box.size
        half_width = 1.3 if y + self.box.h / 2 > other_y + unit else 0.7
        reaches = (
            abs(x - other_x) < half_width * unit + self.box.w / 2 and y + self.box.h / 2 > other_y - unit
        )
        return reaches and unit > self.box.size

    def gap(self, box: Box) -> float:
        """How far off a box is, in sizes of the larger face."""
        (x0, y0), (x1, y1) = self.box.centre, box.centre
        return hypot(x1 - x0, y1 - y0) / max(self.box.size, box.size)

    def cost(self, time: float, box: Box) -> float:
        """0 for a face just where and as large as expected; infinite for one that cannot be this track's."""
        unplaced, gap = time - self.motion.time, self.gap(box)
        growth = abs(log(box.size / self.box.size))
        if gap > min(1 + WANDER * unplaced, 3) or growth > min(0.4 + time - self.seen_at, 0.7):
            return inf
        return gap + 2 * growth

    def sighting(self, time: float, view: View) -> Sighting:
        return Sighting(
            self.number,
            self.box,
            self.angles,
            view.lens.degrees(self.box.size),
            self.identity.name,
            self.seen,
            measured=self.motion.time == time,
            clear=self.clear,
            checked=self.identity.checks > 0,
            legible=self.identity.legible,
            landmarks=self.face.landmarks if self.seen_at == time else (),
        )
