"""When the presenter is lost: hold, look where they went, sweep the room, and go home."""

from collections import deque
from collections.abc import Sequence
from math import copysign
from typing import NamedTuple

from camop.follow.glide import advanced, eased
from camop.follow.zones import Zone
from camop.geometry import clamp
from camop.optics import Angles, Goal, View
from camop.tracking.motion import Motion
from camop.tracking.scene import Sighting

HOLD, LINGER, TURN = 1.0, 3.0, 0.5  # seconds
SPEED, PULL, SOFTNESS = 25.0, 2.0, 0.15  # slow enough to keep faces sharp and the viewer at ease


class Stop(NamedTuple):
    place: Angles
    stay: float


class Lookout:
    def __init__(self, reach: Zone, home: Angles) -> None:
        self._reach, self._home = reach, home
        self._route: deque[Stop] = deque()
        self._stayed = self._lost_at = 0.0
        self._cover: int | None = None

    def stand_down(self) -> None:
        self._route.clear()

    def steer(self, lost: Motion, last: Goal, faces: Sequence[Sighting], view: View, now: float) -> Goal:
        here, elapsed = advanced(last, now)
        if not self._route:
            self._route, self._stayed = self._plan(lost, last, view), 0.0
            before = (face.track for face in faces if face.angles.distance(lost.at(now)) < 2 * face.size)
            self._cover, self._lost_at = next(before, None), now
        stop = self._route[0]
        self._stayed += elapsed * (here.distance(stop.place) < 2)
        if self._stayed > stop.stay and len(self._route) > 1:
            self._route.popleft()
            self._stayed = 0.0
        top = max(SPEED, abs(last.velocity.pan))
        cover = next((face.angles.pan for face in faces if face.track == self._cover), None)
        if cover is not None and now - self._lost_at < LINGER:  # they may be walking behind that person
            room = view.lens.field_of_view / 8
            stop, top = (
                Stop(Angles(clamp(stop.place.pan, cover - room, cover + room), here.tilt), 0),
                2 * SPEED,
            )
        speeds = (
            clamp(PULL * (goal - angle), -top, top) for goal, angle in zip(stop.place, here, strict=True)
        )
        return self._reach.confine(Goal(now, here, eased(last.velocity, Angles(*speeds), elapsed, SOFTNESS)))

    def _plan(self, lost: Motion, last: Goal, view: View) -> deque[Stop]:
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
