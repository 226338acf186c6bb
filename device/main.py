"""camop's firmware: a hundred times a second, answer the host and move the head one step."""

import gc
import select
import sys
import time

from machine import WDT

from commands import Commands
from framing import LONGEST
from head import SILENCE_MS
from motion import RATE

STEP_US = 1000000 // RATE
BYTES_A_STEP = 256  # so that a flood cannot starve the motors
WATCHDOG_MS = 2000


class Port:
    """The USB serial line, read without ever waiting."""

    def __init__(self) -> None:
        self.poller = select.poll()
        self.poller.register(sys.stdin, select.POLLIN)
        self.line = bytearray(LONGEST + 1)
        self.length = 0

    def serve(self, commands: Commands) -> None:
        for _ in range(BYTES_A_STEP):
            byte = sys.stdin.buffer.read(1) if self.poller.poll(0) else b""
            if not byte:
                return
            if byte == b"\n":
                answer = commands.answer(bytes(self.line[: self.length]))
                self.length = 0
                if answer:
                    sys.stdout.buffer.write(answer)
            elif byte != b"\r" and self.length <= LONGEST:
                self.line[self.length] = byte[0]
                self.length += 1


def run() -> None:
    commands, port = Commands("settings.json"), Port()
    head, watchdog = commands.head, None
    due = time.ticks_us()
    try:
        while True:
            port.serve(commands)
            if head and head.motors:
                head.step()
                # It cannot be stopped, and would reset the board in mid-copy: arm it only once driving.
                watchdog = watchdog or WDT(timeout=WATCHDOG_MS)
                watchdog.feed()
            gc.collect()  # often, so that it is always brief
            due = time.ticks_add(due, STEP_US)
            time.sleep_us(max(0, time.ticks_diff(due, time.ticks_us())))
            late = time.ticks_diff(time.ticks_us(), due)
            if late > STEP_US // 2:  # hurrying to catch up would pass the speed limit
                due = time.ticks_add(due, late)
                if head:
                    head.stall(late // 1000)
    finally:
        while head and (head.pan.velocity or head.tilt.velocity):
            head.stall(SILENCE_MS)
            head.step()
            time.sleep_us(STEP_US)


if __name__ == "__main__":
    run()
