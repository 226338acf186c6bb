"""The pan/tilt head: two axes, their motors, and the rule for when they may move."""

from motion import FINE, RATE, Axis
from motors import Servo, Stepper

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STEP_MS = 1000 // RATE
SILENCE_MS = 150
STALE_MS = 400


class Head:
    def __init__(self, settings: "dict[str, Any]") -> None:
        self.kind: str = settings["motors"]
        self.wiring = [settings[name][self.kind] for name in ("pan", "tilt")]
        dynamics = settings["speed"], settings["acceleration"], settings["jerk"]
        self.pan, self.tilt = (
            Axis(settings[n]["low"], settings[n]["high"], *dynamics) for n in ("pan", "tilt")
        )
        self.motors: list[Servo | Stepper] = []
        self.goal: list[int] | None = None
        self.silent_ms = 0

    def start(self, pan: int, tilt: int) -> None:
        """Begin to drive, from the pose given. Once started, the head knows its pose best."""
        if not self.motors:
            self.pan.place(pan)
            self.tilt.place(tilt)
            motor = Servo if self.kind == "servo" else Stepper
            self.motors = [
                motor(0, self.pan.position, self.wiring[0]),
                motor(1, self.tilt.position, self.wiring[1]),
            ]

    def aim(self, goal: "list[int] | None") -> None:
        """Take pan, tilt, their velocities and the age of these in ms; or None, to ease to a stop."""
        if self.motors:
            self.goal, self.silent_ms = goal, 0

    def step(self) -> None:
        if not self.motors:
            return
        goal = self.goal
        if goal and self.silent_ms < SILENCE_MS and goal[4] + self.silent_ms < STALE_MS:
            self.pan.chase(goal[0], goal[2], goal[4] + self.silent_ms)
            self.tilt.chase(goal[1], goal[3], goal[4] + self.silent_ms)
            self.silent_ms += STEP_MS
        else:
            self.goal = None
            self.pan.step(0)
            self.tilt.step(0)
        self.motors[0].move(self.pan.position)
        self.motors[1].move(self.tilt.position)

    def stall(self, milliseconds: int) -> None:
        """Count time in which no step ran toward the host's silence."""
        self.silent_ms = min(self.silent_ms + milliseconds, SILENCE_MS)

    def limits(self) -> str:
        pan, tilt = self.pan, self.tilt
        travel = f"{pan.low // FINE} {pan.high // FINE} {tilt.low // FINE} {tilt.high // FINE}"
        return f"{self.kind} {travel} {pan.top_speed} {pan.push * RATE}"

    def pose(self) -> str:
        pan, tilt = self.pan, self.tilt
        state = "aiming" if self.goal else "holding" if self.motors else "off"
        return f"{pan.position // FINE} {tilt.position // FINE} {pan.velocity} {tilt.velocity} {state}"
