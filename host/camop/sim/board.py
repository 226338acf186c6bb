"""The virtual board: the firmware of device/, in its own process behind a pty, turning simulated motors."""

import json
import os
import pty
import random
import socket
import subprocess
import sys
import tempfile
import threading
import time
import tty
from bisect import bisect
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from camop.core.optics import Angles
from camop.core.paths import in_use
from camop.errors import CamopError
from camop.ptz.pico.firmware import board_settings, build_of
from camop.ptz.pico.framing import TICK_PERIOD
from camop.sim.motors import Change, Physics, Servo, Stepper

POWER_ON = Path(__file__).parent / "chip" / "power_on.py"
MICROPYTHON = Path(sys.prefix, "micropython", "bin", "micropython")  # `make micropython` puts it here
DRIFT = 50e-6


def firmware_settings(motors: str = "servo", switches: bool = False) -> dict[str, Any]:
    bare = {"stepper": {} if switches else {"switch_pin": "none"}}
    return board_settings({"motors": motors, "pan": bare, "tilt": bare})


class VirtualBoard:
    """Its time moves only when it is told to, and starts at 0."""

    def __init__(
        self,
        settings: dict[str, Any],
        seed: int = 0,
        physics: Physics | None = None,
        micropython: bool | None = None,
        firmware: Path | None = None,
    ) -> None:
        """`firmware` is a folder that stands for the board's flash. By default it is freshly flashed."""
        self.micropython = MICROPYTHON.exists() if micropython is None else micropython
        kind = settings["motors"]
        motor = Servo if kind == "servo" else Stepper
        self.motors = [motor(settings[axis][kind], physics or Physics()) for axis in ("pan", "tilt")]
        self.time = self.next_step = 0.0
        self.resets = 0
        self._history = deque([(0.0, 0.0, 0.0)], maxlen=1000)
        self._lock = threading.Lock()
        self._random = random.Random(seed)
        self._flash = tempfile.TemporaryDirectory(prefix="camop-board-")
        Path(self._flash.name, "settings.json").write_text(json.dumps(settings))
        Path(self._flash.name, "build.txt").write_text(build_of(settings))
        self._firmware = firmware
        self._board_end, self._host_end = pty.openpty()
        tty.setraw(self._host_end)
        self.port = os.ttyname(self._host_end)
        self._power_on()

    def close(self) -> None:
        self._power_off()
        os.close(self._board_end)
        os.close(self._host_end)
        self._flash.cleanup()

    def reset(self) -> None:
        self._power_off()
        self.resets += 1
        for motor in self.motors:
            motor.release()
        self._power_on()

    def step(self, late: float = 0.0) -> None:
        """Move time on to when the firmware wakes, or `late` seconds more, and let it run until it sleeps."""
        self.time = self.next_step + late
        for motor in self.motors:
            motor.advance(self.time)
        with self._lock:
            self._history.append((self.time, self.motors[0].angle, self.motors[1].angle))
        if not self._wake():
            self.reset()

    def angles_at(self, moment: float) -> Angles:
        """The motors' true angles, at a moment of the last ten seconds."""
        with self._lock:
            index = bisect(self._history, (moment,))
            a, b = self._history[max(index - 1, 0)], self._history[min(index, len(self._history) - 1)]
        share = (moment - a[0]) / (b[0] - a[0]) if b[0] > a[0] else 0
        return Angles(a[1] + share * (b[1] - a[1]), a[2] + share * (b[2] - a[2]))

    @contextmanager
    def in_real_time(self) -> Iterator[Callable[[], float]]:
        """Step with the wall clock, from a thread. Gives that clock, in the board's seconds."""
        self.origin, done = time.monotonic() - self.time, threading.Event()

        def now() -> float:
            return time.monotonic() - self.origin

        def pace() -> None:
            while not done.wait(max(self.next_step - now(), 0)):
                self.step()

        thread = threading.Thread(target=pace, name="virtual board", daemon=True)
        thread.start()
        try:
            yield now
        finally:
            done.set()
            thread.join()

    def _power_on(self) -> None:
        # The clock starts shortly before its wrap, so that every run crosses it.
        self._zero_us = TICK_PERIOD - self._random.uniform(1e6, 8e6) - self.time * 1e6
        self._socket, chip_end = socket.socketpair()
        self._lines = self._socket.makefile("rb")
        python = [str(MICROPYTHON), "-X", "heapsize=200k"] if self.micropython else [sys.executable, "-BSuE"]
        with chip_end:
            self._chip = subprocess.Popen(
                [*python, POWER_ON, self._firmware or in_use("device"), str(chip_end.fileno())],
                stdin=self._board_end,
                stdout=self._board_end,
                cwd=self._firmware or self._flash.name,
                pass_fds=[chip_end.fileno()],
                start_new_session=True,  # Ctrl-C is for the host
            )
        if not self._wake():
            raise CamopError(
                "The firmware does not start on the virtual board. Restore device/, or reinstall."
            )

    def _power_off(self) -> None:
        self._chip.kill()
        self._chip.wait()
        self._lines.close()
        self._socket.close()

    def _wake(self) -> bool:
        microseconds = round(self._zero_us + self.time * (1 + DRIFT) * 1e6)
        self._socket.sendall(b"%016d%09d" % (microseconds, sum(motor.grounded() for motor in self.motors)))
        words = self._lines.readline().split()
        if not words:
            return False
        self.next_step = self._seconds(int(words[0]))
        for word in words[1:]:
            moment, pin, value = map(int, word.split(b","))
            for motor in self.motors:
                motor.signal(Change(self._seconds(moment), pin, value))
        return True

    def _seconds(self, microseconds: int) -> float:
        return (microseconds - self._zero_us) / (1 + DRIFT) / 1e6
