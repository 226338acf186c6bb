"""Where to point: rest while the presenter rests, and move as one piece with them when they walk."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from math import exp
from typing import Protocol

from camop.core.geometry import clamp
from camop.core.optics import Angles, Goal, View
from camop.follow.framing import dead_zone, pose_framing
from camop.follow.reacquire import Reacquirer
from camop.follow.smoothing import advanced, eased
from camop.ptz.mount import Mount
from camop.tracking.kalman import Kalman
from camop.tracking.scene import Scene, Sighting


class Controller(Protocol):
    def steer(self, scene: Scene, view: View, now: float) -> Goal | None:
        """What to tell the head, at `now`, about a scene that was exposed a little earlier."""


@dataclass(frozen=True)
class Style:
    slack: float  # face sizes beyond the dead zone that a standing presenter may stray
    delay: float  # seconds out there before the head moves
    walking: float  # face sizes a second that are plainly a walk
    agility: float  # how quickly a change of pace is believed
    pull: float  # how hard an error is closed, per second
    softness: float  # seconds over which the head changes its speed
    accel_gain: float  # the share of a speeding up or slowing down that is expected to go on
    memory: float  # seconds over which that is measured
    trail: float  # seconds by which the head stays behind: room for a sudden stop


NORMAL = Style(1.0, 0.35, 2.0, 285, 8.23, 0.262, 0.552, 0.121, 0.092)  # the last six are from `make tune`
STYLES = {
    "calm": replace(NORMAL, slack=2.0, delay=1.0, walking=2.6, accel_gain=0.3),
    "normal": NORMAL,
    "lively": replace(NORMAL, slack=0.4, delay=0.15, walking=1.7, softness=0.1, accel_gain=0.5, trail=0.02),
}
STANDING = 0.6  # seconds at less than a walk that end one
FIRST_LOOKS = 0.15  # seconds of a new track before its pace means anything
SPOILT = 0.2  # of the field of view
GLIDE_PULL, GLIDE_SOFTNESS, RUN_OUT = 3.0, 0.08, 0.1
TILT_EASE = 0.5  # seconds; the tilt must not nod with each stride
HARDEST, IDLE = 20.0, 2.0  # face sizes a second squared: the most that legs do; what is only noise


class State(Enum):
    RESTING = auto()
    REFRAMING = auto()
    WALKING = auto()


class PredictiveController:
    def __init__(self, style: Style, mount: Mount) -> None:
        self._style, self._reach, self._motor_lag = style, mount.reach, mount.calibration.motor_lag
        self._reacquirer = Reacquirer(mount.reach, mount.home)
        self._motion: Kalman | None = None  # of the pose that would frame the target
        self._acceleration = 0.0  # of its pan
        self._track: int | None = None
        self._grouped = False
        self._goal: Goal | None = None
        self._state = State.RESTING
        self._begun = self._last_near = self._last_walking = 0.0

    def steer(self, scene: Scene, view: View, now: float) -> Goal | None:
        target, last = scene.target, self._goal or Goal(now, view.pose)
        if target is None:
            if self._goal or not self._reacquirer.at_home(view.pose):
                self._goal = self._reacquirer.steer(self._motion, last, scene, view, now)
                self._state = State.REFRAMING
            return self._goal
        self._reacquirer.stand_down(target, scene.time)
        motion = self._observe(target, view, scene.time, self._is_another(target, scene))
        self._state = self._next_state(motion, target, view, scene.time)
        if self._state is State.WALKING:
            self._goal = self._walk(motion, target, last, now)
        elif self._state is State.REFRAMING:
            self._goal = self._reframe(self._reach.nearest(motion.angles), last, view, now)
        else:
            self._goal = Goal(now, self._reach.nearest(advanced(last, now + RUN_OUT)[0]))
        return self._goal

    def _is_another(self, target: Sighting, scene: Scene) -> bool:
        """The last target is still there to be seen; or one of the two is a group, and no single face."""
        grouped, self._grouped = self._grouped, target not in scene.people
        left = any(
            it.track == self._track != target.track and (it.seen or it.measured) for it in scene.people
        )
        return left or grouped != self._grouped

    def _observe(self, target: Sighting, view: View, time: float, another: bool) -> Kalman:
        wanted, motion = pose_framing(target.angles, view.lens), self._motion
        # A new track near where the last was heading is the same walk, going on.
        elsewhere = (
            motion and target.track != self._track and wanted.distance(motion.at(time)) > 4 * target.size
        )
        self._track = target.track
        if motion is None or another or elsewhere or time - motion.time > 1:
            motion = self._motion = Kalman(time, wanted, self._style.agility)
            self._state, self._begun, self._acceleration = State.REFRAMING, time, 0.0
        elif target.measured and (elapsed := time - motion.time) > 0:
            before = motion.velocity.pan
            motion.observe(time, wanted, target.doubt)
            telling = target.clear and time - self._begun > FIRST_LOOKS
            change = (motion.velocity.pan - before) / elapsed if telling else 0
            self._acceleration = change + exp(-elapsed / self._style.memory) * (self._acceleration - change)
        else:
            self._acceleration = 0.0
        return motion

    def _next_state(self, motion: Kalman, target: Sighting, view: View, time: float) -> State:
        style, state = self._style, self._state
        wanted = self._reach.nearest(motion.angles)
        off = max(abs(wanted.pan - view.pose.pan), abs(wanted.tilt - view.pose.tilt))
        dead = view.lens.degrees(dead_zone(view.lens).w / 2)
        pace = abs(motion.velocity.pan) / target.size if time - self._begun > FIRST_LOOKS else 0.0
        if off < dead + style.slack * target.size:
            self._last_near = time
        if pace > style.walking:
            self._last_walking = time
            return State.WALKING
        if state is State.WALKING and time - self._last_walking < STANDING:
            return state
        if state is State.RESTING:
            return State.REFRAMING if time - self._last_near > style.delay else state
        if off < dead:
            return State.RESTING
        return state if pace > style.walking / 2 else State.REFRAMING

    def _reframe(self, wanted: Angles, last: Goal, view: View, now: float) -> Goal:
        """Glide, unless the face is so far out that the shot is spoilt: then the board goes its quickest."""
        here, elapsed = advanced(last, now)
        if wanted.distance(here) > SPOILT * view.lens.field_of_view:
            return Goal(now, wanted)
        speeds = Angles(GLIDE_PULL * (wanted.pan - here.pan), GLIDE_PULL * (wanted.tilt - here.tilt))
        return Goal(now, here, eased(last.velocity, speeds, elapsed, GLIDE_SOFTNESS))

    def _walk(self, motion: Kalman, target: Sighting, last: Goal, now: float) -> Goal:
        """Predict across the latency, and steer by speed alone."""
        style, (here, elapsed) = self._style, advanced(last, now)
        noise = clamp(self._acceleration, -IDLE * target.size, IDLE * target.size)
        push = style.accel_gain * clamp(
            self._acceleration - noise, -HARDEST * target.size, HARDEST * target.size
        )
        horizon = min(now + self._motor_lag - motion.time, 0.6)
        pace = motion.velocity.pan + push * horizon
        ahead = motion.angles.pan + (motion.velocity.pan + pace) / 2 * horizon - pace * style.trail
        wanted = self._reach.nearest(Angles(ahead, motion.angles.tilt))
        pull = (1 - exp(-style.pull * elapsed)) / max(elapsed, 1e-3)
        pan_speed = pace * (wanted.pan == ahead) + pull * (wanted.pan - here.pan)
        speeds = Angles(pan_speed, (wanted.tilt - here.tilt) / TILT_EASE)
        return self._reach.confine(Goal(now, here, eased(last.velocity, speeds, elapsed, style.softness)))
