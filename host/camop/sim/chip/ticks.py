"""The chip's `time` module. Time stands still until the firmware sleeps, and the simulator moves it on.

On each sleep the chip writes one line: when to wake it, then each change of an output since the last
sleep as `time,pin,value`. The simulator answers with the time, in 16 digits, and the mask of grounded
pins, in 9. Times are microseconds.
"""

import sys

PERIOD = 1 << 30  # as on a Pico; the unix port's own never wraps


class Chip:
    now = grounded = 0
    watchdog_due = None
    socket = None
    changes = []  # noqa: RUF012  there is one chip


def connect(descriptor):
    Chip.socket = open(descriptor, "r+b", 0)
    wake()


def wake():
    answer = Chip.socket.read(25)
    if not answer:
        sys.exit(0)
    Chip.now, Chip.grounded = int(answer[:16]), int(answer[16:])


def output(pin, value, at=None):
    Chip.changes.append(f"{Chip.now if at is None else at},{pin},{value}")


def sleep_us(microseconds):
    Chip.socket.write(f"{Chip.now + microseconds} {' '.join(Chip.changes)}\n".encode())
    Chip.changes.clear()
    wake()
    if Chip.watchdog_due is not None and Chip.now > Chip.watchdog_due:
        Chip.socket.close()  # which the simulator takes for a reset
        sys.exit(0)


def ticks_us():
    return Chip.now % PERIOD


def ticks_add(ticks, delta):
    return (ticks + delta) % PERIOD


def ticks_diff(a, b):
    return (a - b + PERIOD // 2) % PERIOD - PERIOD // 2
