"""The pan/tilt head: two axes, their motors, and the rule for when they may move."""

from homing import DONE, FAILED, Homing
from motion import FINE, RATE, Axis
from motors import Servo, Stepper

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STEP_MS = 1000 // RATE
SILENCE_MS = 150
STALE_MS = 400
WHOLE = 360000


class Head:
    def __init__(self, settings: "dict[str, Any]") -> None:
        self.kind: str = settings["motors"]
        self.wiring = [settings[name][self.kind] for name in ("pan", "tilt")]
        dynamics = settings["speed"], settings["acceleration"], settings["jerk"]
        self.pan, self.tilt = (
            Axis(settings[n]["low"], settings[n]["high"], *dynamics) for n in ("pan", "tilt")
        )
        self.motors: list[Servo | Stepper] = []
        self.homings: list[Homing] = []  # those under way
        self.goal: list[int] | None = None
        self.bounds: list[int] | None = None
        self.silent_ms = 0

    def start(self, pan: int, tilt: int) -> None:
        """Begin to drive, from the pose given. Once started, the head knows its pose best."""
        if self.motors:
            return
        for unit, (axis, place, wiring) in enumerate(zip((self.pan, self.tilt), (pan, tilt), self.wiring)):
            axis.place(place)
            motor = (Servo if self.kind == "servo" else Stepper)(unit, axis.position, wiring)
            self.motors.append(motor)
            if isinstance(motor, Stepper) and wiring["switch_pin"] != "none":
                self.homings.append(Homing(axis, motor, wiring))
        self.fence(self.bounds)

    def fence(self, bounds: "list[int] | None") -> None:
        """Take the least and most pan and tilt; or None, for the whole travel, which homing needs too."""
        self.bounds = bounds
        if self.homings or not bounds:
            bounds = [-WHOLE, WHOLE, -WHOLE, WHOLE]
        self.pan.fence(bounds[0], bounds[1])
        self.tilt.fence(bounds[2], bounds[3])

    def aim(self, goal: "list[int] | None") -> None:
        """Take pan, tilt, their velocities and the age of these in ms; or None, to ease to a stop."""
        self.goal, self.silent_ms = goal if self.motors and not self.homings else None, 0

    def step(self) -> None:
        if not self.motors:
            return
        goal, heard = self.goal, self.silent_ms < SILENCE_MS
        if self.homings:
            self.home(heard)
        elif goal and heard and goal[4] + self.silent_ms < STALE_MS:
            self.pan.chase(goal[0], goal[2], goal[4] + self.silent_ms)
            self.tilt.chase(goal[1], goal[3], goal[4] + self.silent_ms)
        else:
            self.goal = None
            self.pan.step(0)
            self.tilt.step(0)
        self.stall(STEP_MS)
        self.motors[0].move(self.pan.position)
        self.motors[1].move(self.tilt.position)

    def home(self, allowed: bool) -> None:
        done = True
        for homing in self.homings:
            homing.step(allowed)
            done = done and homing.stage == DONE
        if done:
            self.homings = []
            self.fence(self.bounds)

    def lost_switch(self) -> "str | None":
        """The axis whose switch never closed, or never opened."""
        for homing in self.homings:
            if homing.stage == FAILED:
                return "pan" if homing.axis is self.pan else "tilt"
        return None

    def stall(self, milliseconds: int) -> None:
        """Count time toward the host's silence."""
        self.silent_ms = min(self.silent_ms + milliseconds, SILENCE_MS)

    def limits(self) -> str:
        pan, tilt = self.pan, self.tilt
        travel = f"{pan.low // FINE} {pan.high // FINE} {tilt.low // FINE} {tilt.high // FINE}"
        return f"{self.kind} {travel} {pan.top_speed} {pan.push * RATE}"

    def pose(self) -> str:
        pan, tilt = self.pan, self.tilt
        state = "homing" if self.homings else "aiming" if self.goal else "holding" if self.motors else "off"
        return f"{pan.position // FINE} {tilt.position // FINE} {pan.velocity} {tilt.velocity} {state}"
