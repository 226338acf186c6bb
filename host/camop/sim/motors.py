"""How real motors answer their pins: late, loosely, and without a word back."""

from collections import deque
from dataclasses import dataclass
from math import copysign, exp
from typing import Any, NamedTuple

from camop.core.geometry import clamp


class Change(NamedTuple):
    time: float
    pin: int
    value: int  # a level, or a pulse width in nanoseconds


@dataclass(frozen=True)
class Physics:
    """In degrees and seconds."""

    servo_frame: float = 0.02
    servo_speed: float = 300.0
    servo_lag: float = 0.04
    dead_band: float = 0.7
    backlash: float = 1.0
    stepper_speed: float = 200.0


class Servo:
    def __init__(self, wiring: dict[str, Any], physics: Physics) -> None:
        self._wiring, self._physics = wiring, physics
        self._width_ns: int | None = None
        self._shaft = self._wanted = self._time = self._next_pulse = 0.0
        self.angle = 0.0
        self.jammed = False

    def signal(self, change: Change) -> None:
        if change.pin == self._wiring["pin"]:
            self._width_ns = change.value

    def grounded(self) -> int:
        return 0

    def release(self) -> None:
        self._width_ns, self._wanted = None, self._shaft

    def advance(self, time: float) -> None:
        while self._next_pulse <= time:
            self._turn(self._next_pulse)
            self._next_pulse += self._physics.servo_frame
            if self._width_ns:
                self._wanted = (self._width_ns / 1000 - self._wiring["centre_us"]) / self._wiring[
                    "us_per_degree"
                ]
        self._turn(time)

    def _turn(self, time: float) -> None:
        physics, elapsed, error = self._physics, time - self._time, self._wanted - self._shaft
        self._time = time
        if not self.jammed:
            felt = max(abs(error) - physics.dead_band / 2, 0)
            travel = min(felt * (1 - exp(-elapsed / physics.servo_lag)), physics.servo_speed * elapsed)
            self._shaft += copysign(travel, error)
            self.angle = clamp(
                self.angle, self._shaft - physics.backlash / 2, self._shaft + physics.backlash / 2
            )


class Stepper:
    def __init__(self, wiring: dict[str, Any], physics: Physics) -> None:
        self._wiring, self._stride = wiring, wiring["degrees_per_step"]
        self._shortest = self._stride / physics.stepper_speed
        self._changes: deque[Change] = deque()
        self._levels: dict[int, int] = {}
        self._last_step = -1.0
        self.angle = 0.0
        self.jammed = False

    def signal(self, change: Change) -> None:
        if change.pin in (self._wiring["step_pin"], self._wiring["dir_pin"], self._wiring["enable_pin"]):
            self._changes.append(change)

    def grounded(self) -> int:
        """The mask of the end switch's pin, until the head presses the switch open."""
        pin, place = self._wiring["switch_pin"], self._wiring["switch_at"]
        return 0 if pin == "none" or self.angle / place >= 1 else 1 << int(pin)

    def release(self) -> None:
        self._changes.clear()
        self._levels.clear()

    def advance(self, time: float) -> None:
        while self._changes and self._changes[0].time <= time:
            moment, pin, level = self._changes.popleft()
            rising = pin == self._wiring["step_pin"] and level and not self._levels.get(pin)
            self._levels[pin] = level
            able = self._levels.get(self._wiring["enable_pin"]) == 0 and not self.jammed
            if rising and able and moment - self._last_step >= self._shortest:  # a hastier step is lost
                self.angle += self._stride if self._levels[self._wiring["dir_pin"]] else -self._stride
                self._last_step = moment
