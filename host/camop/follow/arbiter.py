"""Whose hand is on the head. A person's always wins, at once; the controller gets it back gently."""

import threading
from collections.abc import Callable
from math import inf

from camop.core.geometry import clamp
from camop.core.optics import STILL, Angles, Goal, View
from camop.follow.controller import Controller
from camop.follow.smoothing import advanced, eased
from camop.ptz.mount import Calibration, Mount
from camop.tracking.scene import Scene

FASTEST = 40.0  # degrees a second, by hand or to a preset
PULL, SOFTNESS, ARRIVED = 3.0, 0.1, 0.15
HAND_BACK, HAND_BACK_UNSEEN = 2.0, 30.0  # seconds after the last touch: with a target in view; with none
BLIND = 0.7  # seconds between two scenes
# Degrees a second: at first; more with each second; and at most, over the presenter's own pace.
GENTLE, BOLDER, BOLDEST = 8.0, 20.0, 22.0
JOINED = 1.0  # degrees


class Arbiter:
    """Orders may come from any thread. Call `direct` for each scene, and `carry_on` when there is none."""

    def __init__(self, now: Callable[[], float]) -> None:
        self._now, self._lock = now, threading.Lock()
        self._mount = Mount(None, Calibration())
        self._make: Callable[[], Controller] | None = None
        self._controller: Controller | None = None
        self._goal: Goal | None = None  # the arbiter's own, while the controller's is not passed straight on
        self._speeds, self._speeds_until = STILL, -inf
        self._place: Angles | None = None
        self._pace = FASTEST
        self._returning_since: float | None = None
        self._had_a_shot = False  # until then there is none to disturb, so the first move is not held back
        self.touched = self._directed = -inf
        self.following = True
        self.manual = False

    @property
    def travelling(self) -> bool:
        return self._place is not None

    def take(self, mount: Mount, make: Callable[[], Controller] | None) -> None:
        """Begin afresh with this mount. With nothing to `make`, the head moves only by hand."""
        with self._lock:
            self._mount, self._make = mount, make
            self._controller = self._goal = None

    def drive(self, speeds: Angles, seconds: float) -> None:
        """Turn at these speeds, for so long unless told otherwise."""
        with self._lock:
            self._override()
            self._speeds = Angles(*(clamp(speed, -FASTEST, FASTEST) for speed in speeds))
            self._speeds_until = self.touched + seconds
            self._by_hand(self.touched)

    def go_to(self, place: Angles, pace: float = FASTEST) -> None:
        """Glide there, and stay until following is switched on again."""
        with self._lock:
            self._override()
            self.following, self._place, self._pace = False, place, min(pace, FASTEST)
            self._by_hand(self.touched)

    def follow(self, on: bool) -> None:
        with self._lock:
            if not (on and self.following and not self.manual):
                self._override()
                self.following, self.manual = on, False
                self._by_hand(self.touched)

    def carry_on(self) -> None:
        with self._lock:
            if self.manual or not self.following:
                self._by_hand(self._now())

    def direct(self, scene: Scene, view: View, now: float) -> None:
        with self._lock:
            if self._controller and now - self._directed > BLIND:  # the board has stopped meanwhile
                self._controller = self._goal = None
            idle, self._directed = now - self.touched, now
            if self.manual and idle > (HAND_BACK if scene.target or not self.following else HAND_BACK_UNSEEN):
                self.manual = False
            if self.manual or not (self.following and self._make):
                return self._by_hand(self._now())
            if not self._controller:
                self._controller, self._goal = self._make(), None
                self._returning_since = now if self._had_a_shot else None
            self._had_a_shot |= scene.target is not None
            return self._mount.aim(self._rejoining(self._controller.steer(scene, view, now), now))

    def _override(self) -> None:
        if self._controller:
            self._controller = self._goal = None
        self.manual = self._had_a_shot = True
        self.touched, self._place, self._speeds = self._now(), None, STILL

    def _by_hand(self, now: float) -> None:
        last = self._goal or Goal(now, self._mount.driven_at(now))
        here = advanced(last, now)[0]
        if self._place:
            place = self._mount.reach.nearest(self._place)
            self._goal = _toward(Goal(now, place), last, self._pace)
            if here.distance(place) < ARRIVED:
                self._goal = Goal(now, place)
                self._place = None if self._mount.driven_at(now).distance(place) < 0.01 else self._place
        elif self._speeds != STILL and now < self._speeds_until:
            self.touched, self._goal = now, self._mount.reach.confine(Goal(now, here, self._speeds))
        else:
            self._goal = None
        self._mount.aim(self._goal)

    def _rejoining(self, wanted: Goal | None, now: float) -> Goal | None:
        if self._returning_since is None or wanted is None:
            return wanted
        last, since = self._goal or Goal(now, self._mount.driven_at(now)), now - self._returning_since
        wanted_now = Goal(now, advanced(wanted, now)[0], wanted.velocity)
        self._goal = goal = _toward(
            wanted_now, last, min(GENTLE + BOLDER * since, BOLDEST + abs(wanted.velocity.pan))
        )
        if since > 1 and goal.angles.distance(wanted_now.angles) < JOINED:
            self._returning_since = self._goal = None
        return goal


def _toward(wanted: Goal, last: Goal, fastest: float) -> Goal:
    here, elapsed = advanced(last, wanted.time)
    axes = zip(wanted.angles, wanted.velocity, here, strict=True)
    speeds = Angles(*(clamp(speed + PULL * (goal - at), -fastest, fastest) for goal, speed, at in axes))
    return Goal(wanted.time, here, eased(last.velocity, speeds, elapsed, SOFTNESS))
