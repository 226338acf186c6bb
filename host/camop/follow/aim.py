"""Where to point: rest while the presenter rests, and move as one piece with them when they walk."""

from dataclasses import dataclass
from enum import Enum, auto
from math import exp
from typing import Protocol

from camop.follow.framing import dead_zone, pose_framing
from camop.follow.lookout import Lookout
from camop.follow.zones import Zone
from camop.optics import STILL, Angles, Goal, View
from camop.tracking.motion import Motion
from camop.tracking.scene import Scene, Sighting


class Controller(Protocol):
    def steer(self, scene: Scene, view: View, now: float) -> Goal | None:
        """What to tell the head, at `now`, about a scene that was exposed a little earlier."""


@dataclass(frozen=True)
class Style:
    slack: float  # face sizes beyond the dead zone that a standing presenter may stray
    patience: float  # seconds out there before the head moves
    walking: float  # face sizes a second that are plainly a walk
    agility: float  # how quickly a change of pace is believed
    pull: float  # how hard an error is closed, per second
    softness: float  # seconds over which the head changes its speed
    foresight: float  # seconds by which the goal is ahead, to pay for the softness


STYLES = {
    "calm": Style(1.6, 0.7, 2.6, 40, 2.5, 0.12, 0.08),
    "normal": Style(1.0, 0.35, 2.0, 100, 4.0, 0.06, 0.04),
    "lively": Style(0.5, 0.15, 1.6, 200, 6.0, 0.03, 0.02),
}
STANDING = 0.6  # seconds at less than a walk that end one
TILT_EASE = 0.5  # seconds; the tilt must not nod with each stride
LONGEST_GAP = 0.3


class State(Enum):
    RESTING = auto()
    REFRAMING = auto()
    WALKING = auto()


class Aim:
    def __init__(self, style: Style, reach: Zone, motor_lag: float = 0.0, home: Angles = STILL) -> None:
        self._style, self._reach, self._motor_lag = style, reach, motor_lag
        self._lookout = Lookout(reach, home)
        self._motion: Motion | None = None  # of the pose that would frame the target
        self._track: int | None = None
        self._goal: Goal | None = None
        self._state = State.RESTING
        self._begun = self._last_near = self._last_walking = 0.0

    def steer(self, scene: Scene, view: View, now: float) -> Goal | None:
        target = scene.target
        if target is None:
            return self._look_out(scene, view, now)
        self._lookout.stand_down()
        wanted = pose_framing(target.angles, view.lens)
        if self._motion is None or target.track != self._track or scene.time - self._motion.time > 1:
            self._motion, self._track = Motion(scene.time, wanted, self._style.agility), target.track
            self._state, self._begun = State.REFRAMING, scene.time
        elif target.measured:
            self._motion.observe(scene.time, wanted)
        self._state = self._next_state(self._motion, target, view, scene.time)
        if self._state is State.WALKING:
            self._goal = self._walk(self._motion, self._goal or Goal(now, view.pose), now)
        elif self._state is State.REFRAMING:
            self._goal = Goal(now, self._reach.nearest(self._motion.angles))
        elif self._goal:
            self._goal = Goal(now, self._goal.angles)
        return self._goal

    def _next_state(self, motion: Motion, target: Sighting, view: View, time: float) -> State:
        style, state = self._style, self._state
        wanted = self._reach.nearest(motion.angles)
        off = max(abs(wanted.pan - view.pose.pan), abs(wanted.tilt - view.pose.tilt))
        dead = view.lens.degrees(dead_zone(view.lens).w / 2)
        pace = abs(motion.velocity.pan) / target.size if time - self._begun > 0.15 else 0.0
        if off < dead + style.slack * target.size:
            self._last_near = time
        if pace > style.walking and (state is not State.RESTING or off > dead / 2):
            self._last_walking = time
            return State.WALKING
        if state is State.WALKING and time - self._last_walking < STANDING:
            return state
        if state is State.RESTING:
            return State.REFRAMING if time - self._last_near > style.patience else state
        if off < 0.7 * dead or (state is State.REFRAMING and self._goal and self._arrived(view, dead, off)):
            return State.RESTING
        return state if pace > style.walking / 2 else State.REFRAMING

    def _arrived(self, view: View, dead: float, off: float) -> bool:
        return off < dead

    def _walk(self, motion: Motion, last: Goal, now: float) -> Goal:
        """Steer by speed alone. The goal never jumps, so the board has no jolt to pass on."""
        style, elapsed = self._style, min(now - last.time, LONGEST_GAP)
        here = Angles(
            *(angle + speed * elapsed for angle, speed in zip(last.angles, last.velocity, strict=True))
        )
        ahead = motion.at(now + self._motor_lag + style.foresight, fade=2.0)
        wanted = self._reach.nearest(ahead)
        pace = motion.velocity.pan if wanted.pan == ahead.pan else 0.0
        pull = (1 - exp(-style.pull * elapsed)) / max(elapsed, 1e-3)
        speeds = (
            pace + pull * (wanted.pan - here.pan),
            (self._reach.nearest(motion.angles).tilt - here.tilt) / TILT_EASE,
        )
        kept = exp(-elapsed / style.softness)
        velocity = Angles(*(new + kept * (old - new) for old, new in zip(last.velocity, speeds, strict=True)))
        return self._reach.confine(Goal(now, here, velocity))

    def _look_out(self, scene: Scene, view: View, now: float) -> Goal | None:
        if self._motion and self._goal:
            self._goal = self._lookout.steer(self._motion, self._goal, scene.faces, view, now)
            self._state = State.REFRAMING
        return self._goal
