"""The two kinds of motor. Making one starts to drive it, at `position`; both take FINE units."""

from machine import PWM, Pin

from motion import FINE, RATE, clamp
from pulses import Pulses

BURST_US = 980000 // RATE  # a burst ends just before the next is due


class Servo:
    def __init__(self, unit: int, position: int, wiring: "dict[str, float]") -> None:
        self.centre_ns = round(wiring["centre_us"] * 1000)
        self.ns_per_degree = round(wiring["us_per_degree"] * 1000)
        self.pwm = PWM(Pin(int(wiring["pin"])), freq=50, duty_ns=self.pulse_ns(position))

    def pulse_ns(self, position: int) -> int:
        return self.centre_ns + position // (10 * FINE) * self.ns_per_degree // 100

    def move(self, position: int) -> None:
        self.pwm.duty_ns(self.pulse_ns(position))


class Stepper:
    def __init__(self, unit: int, position: int, wiring: "dict[str, float]") -> None:
        self.stride = round(wiring["degrees_per_step"] * 1000 * FINE)
        self.position = position
        self.pulses = Pulses(unit, int(wiring["step_pin"]), int(wiring["dir_pin"]))
        Pin(int(wiring["enable_pin"]), Pin.OUT, value=0)  # drivers are enabled by a low level

    def move(self, position: int) -> None:
        # Rounding toward where it stands, the motor never passes the profile, nor so a limit.
        gap = position - self.position
        steps = clamp(gap // self.stride if gap > 0 else -(-gap // self.stride), -256, 256)
        if steps and self.pulses.send(steps, BURST_US):
            self.position += steps * self.stride
