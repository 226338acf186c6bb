"""Find where a stepper stands by its end switch, then bring it back to where it is wanted."""

from machine import Pin

from motion import FINE, Axis
from motors import Stepper

SEEKING, LEAVING, RETURNING = 30000, 3000, 40000  # millidegrees a second
LEEWAY = 4000 * FINE  # the switch must let go within this

SEEK, BRAKE, LEAVE, SETTLE, RETURN, DONE, FAILED = range(7)


class Homing:
    """The switch is normally closed to ground, so a broken wire reads as pressed and stops the motor."""

    def __init__(self, axis: Axis, motor: Stepper, wiring: "dict[str, float]") -> None:
        self.axis, self.motor = axis, motor
        self.switch = Pin(int(wiring["switch_pin"]), Pin.IN, Pin.PULL_UP)
        self.switch_at = round(wiring["switch_at"] * 1000) * FINE
        self.toward = 1 if self.switch_at > 0 else -1
        # A gentle head seeks slowly enough to stop within two degrees.
        self.pace = min(SEEKING, axis.stoppable(800 * FINE), 1200 * 2 * FINE // (len(axis.history) + 2))
        self.wanted = axis.position // FINE
        self.found = 0  # where the axis believed it was as the switch let go
        self.stage = SEEK
        self.declare(axis.low if self.toward > 0 else axis.high)  # so the search is one whole travel at most

    def step(self, allowed: bool) -> None:
        axis, stage, pressed = self.axis, self.stage, self.switch.value()
        if not allowed or stage >= DONE:
            axis.step(0)
        elif stage == SEEK:
            axis.step(0 if pressed else self.toward * self.pace)
            self.stage = BRAKE if pressed else FAILED if axis.at_rest() else SEEK
        elif stage == LEAVE:
            axis.step(-self.toward * min(LEAVING, self.pace))
            if not pressed:
                self.found, self.stage = self.motor.position, SETTLE
            elif abs(axis.position - self.switch_at) > LEEWAY:
                self.stage = FAILED
        elif stage == RETURN:
            axis.chase(self.wanted, 0, 0, RETURNING)
            self.stage = DONE if axis.at_rest() else RETURN
        else:
            axis.step(0)
            if axis.at_rest():
                self.declare(self.switch_at + (self.motor.position - self.found if stage == SETTLE else 0))
                self.stage += 1

    def declare(self, position: int) -> None:
        self.axis.place(position // FINE)
        self.motor.position = self.axis.position
