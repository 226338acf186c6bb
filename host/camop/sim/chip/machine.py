"""The part of MicroPython's `machine` that the firmware uses."""

from ticks import Chip, output


class Pin:
    IN, OUT, PULL_UP = 0, 1, 1

    def __init__(self, number, mode=None, pull=None, *, value=None):
        self.number, self.pulled_up = number, pull == Pin.PULL_UP
        if mode == Pin.OUT:
            output(number, value)

    def value(self):
        return int(self.pulled_up and not Chip.grounded >> self.number & 1)


class PWM:
    def __init__(self, pin, *, freq, duty_ns):
        if freq != 50:
            raise ValueError("servos take 50 pulses a second")
        self.pin = pin.number
        self.duty_ns(duty_ns)

    def duty_ns(self, width):
        output(self.pin, width * 65535 // 20000000 * 20000000 // 65535)  # the counter has 16 bits


class WDT:
    def __init__(self, *, timeout):
        if timeout > 8388:
            raise ValueError("timeout exceeds 8388")
        self.timeout_us = timeout * 1000
        self.feed()

    def feed(self):
        Chip.watchdog_due = Chip.now + self.timeout_us
