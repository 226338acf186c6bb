"""When the presenter is lost: hold, look where they went, sweep the room, and go home."""

from collections import deque
from collections.abc import Sequence
from math import copysign
from typing import NamedTuple

from camop.core.geometry import clamp
from camop.core.optics import Angles, Goal, View
from camop.core.zones import Zone
from camop.follow.smoothing import advanced, eased
from camop.tracking.kalman import Kalman
from camop.tracking.scene import Scene, Sighting

HOLD, LINGER, TURN = 1.0, 3.0, 0.5  # seconds
SPEED, PULL, SOFTNESS = 25.0, 2.0, 0.15  # slow enough to keep faces sharp and the viewer at ease
LONGEST_COVERED, COVER_GAP = 12.0, 1.0  # seconds behind someone; for which that one's face may be missing
ARRIVED = 2.0  # degrees
COVER_REACH = 2.5  # of their face sizes


class Stop(NamedTuple):
    place: Angles
    stay: float


class Reacquirer:
    def __init__(self, reach: Zone, home: Angles) -> None:
        self._reach, self._home = reach, home
        self._route: deque[Stop] = deque()
        self._stayed = self._face_seen_at = self._cover_seen_at = 0.0
        self._cover: Sighting | None = None

    def stand_down(self, target: Sighting, time: float) -> None:
        self._route.clear()
        self._face_seen_at = time if target.measured else self._face_seen_at
        self._cover, self._cover_seen_at = target, self._face_seen_at

    def at_home(self, pose: Angles) -> bool:
        return pose.distance(self._home) < ARRIVED

    def steer(self, lost: Kalman | None, last: Goal, scene: Scene, view: View, now: float) -> Goal:
        here, elapsed = advanced(last, now)
        if not self._route:
            self._route, self._stayed = self._plan(lost, last, view), 0.0
        place, top = self._route[0].place, max(SPEED, abs(last.velocity.pan))
        if cover := self._covering(scene.people, scene.time):
            room = view.lens.field_of_view / 8
            place = self._reach.nearest(
                Angles(clamp(place.pan, cover.pan - room, cover.pan + room), here.tilt)
            )
            top = 2 * SPEED
        elif here.distance(place) < ARRIVED:
            self._stayed += elapsed
            if self._stayed > self._route[0].stay and len(self._route) > 1:
                self._route.popleft()
                self._stayed = 0.0
        speeds = Angles(*(clamp(PULL * (goal - at), -top, top) for goal, at in zip(place, here, strict=True)))
        return self._reach.confine(Goal(now, here, eased(last.velocity, speeds, elapsed, SOFTNESS)))

    def _covering(self, faces: Sequence[Sighting], time: float) -> Angles | None:
        """Whoever the face vanished behind. It is there until it comes out, so they are kept in view."""
        last = self._cover
        if not last or time - self._cover_seen_at > COVER_GAP or time - self._face_seen_at > LONGEST_COVERED:
            return None
        near = [
            f
            for f in faces
            if f.size > 0.85 * last.size and f.angles.distance(last.angles) < COVER_REACH * f.size
        ]
        if near:
            before = last.angles
            self._cover = last = min(near, key=lambda face: face.angles.distance(before))
            self._cover_seen_at = time
        return last.angles if self._cover_seen_at > self._face_seen_at else None

    def _plan(self, lost: Kalman | None, last: Goal, view: View) -> deque[Stop]:
        if lost is None:  # nobody has come yet
            return deque([Stop(self._home, 0)])
        reach, pace, tilt = self._reach, last.velocity.pan, last.angles.tilt
        third = view.lens.field_of_view / 3
        held = Angles(last.angles.pan + pace / PULL, tilt)
        went = Angles(lost.angles.pan + clamp(lost.velocity.pan, -third, third), tilt)
        # From a third of the view short of a limit, the camera already sees past it.
        middle, half = (reach.left + reach.right) / 2, max((reach.right - reach.left) / 2 - third, 0)
        ends = (
            Angles(middle + side * copysign(half, went.pan - middle), self._home.tilt) for side in (1, -1)
        )
        stops = [
            Stop(held, HOLD),
            Stop(went, LINGER),
            *(Stop(end, TURN) for end in ends),
            Stop(self._home, 0),
        ]
        return deque(Stop(reach.nearest(place), stay) for place, stay in stops)
