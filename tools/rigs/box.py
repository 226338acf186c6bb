"""`camop run` in a process of its own, wired to the live studio by a cable and a network camera."""

import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random
from typing import Any, TypeVar

from camop.ptz.calibration_store import save_calibration
from camop.ptz.mount import USUAL_MOTOR_LAG, Calibration
from camop.service.remote.client import Service
from camop.sim.actors import Actors
from camop.sim.board import VirtualBoard
from camop.sim.camera import Hardware
from camop.sim.live import LiveStudio
from camop.sim.scenarios import Script
from camop.sim.walking import Walker
from tools.rigs.cable import Cable
from tools.rigs.webcam import Webcam

CAMOP = Path(sys.executable).with_name("camop")
Found = TypeVar("Found")


def until(condition: Callable[[], Found], seconds: float = 20) -> Found:
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"not within {seconds} s")
        time.sleep(0.02)
    return found


def standing(bearing: float, *guests: float) -> Script:
    presenter, *others = (Walker(Random(0), place, 2, 0.12, sway=0) for place in (bearing, *guests))
    return Script(0, presenter, others)


def pacing(reach: float, speed: float, seconds: float) -> Script:
    walker = Walker(Random(0), 0, 2, 0.12)
    while walker.time < seconds:
        walker.go(reach, speed).go(-reach, speed)
    return Script(seconds, walker)


class Running:
    def __init__(self, home: Path, *options: object, **environment: str) -> None:
        self.home, self.said, self.printed = home, list[str](), list[str]()
        self.process = subprocess.Popen(
            [CAMOP, "run", "--listen", "127.0.0.1:0", *map(str, options)],
            env=os.environ | {"CAMOP_HOME": str(home)} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for lines, pipe in ((self.said, self.process.stderr), (self.printed, self.process.stdout)):
            threading.Thread(target=lines.extend, args=(pipe,), daemon=True).start()
        until(lambda: self.process.poll() is not None or self.link, 60)
        if self.process.poll() is not None:
            raise RuntimeError("".join(self.said))
        self._service = until(lambda: Service.find(home))

    @property
    def link(self) -> str:
        return str(("", *re.findall(r"Console: (\S+)", "".join(self.said)))[-1])

    def close(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()

    def call(self, path: str, body: object = None) -> Any:
        assert self._service
        self._service.address = self.link.partition("?")[0]
        return self._service.call(path, body)

    def state(self) -> Any:
        return self.call("state")

    def reaches(self, status: str, seconds: float = 20) -> Any:
        try:
            return until(lambda: (state := self.state())["status"] == status and state, seconds)
        except TimeoutError as error:
            raise TimeoutError(f"not {status} within {seconds} s: {self.state()} {self.said}") from error


class Bench:
    """The hardware. `run` starts camop on it."""

    def __init__(
        self,
        home: Path,
        cast: Actors,
        board: VirtualBoard,
        hardware: Hardware,
        sensor: tuple[int, int] = (640, 360),
    ) -> None:
        self.home, self.board, self._hardware, self._stack = home, board, hardware, ExitStack()
        self.studio = self._stack.enter_context(closing(LiveStudio(board, hardware, cast, 0, sensor)))
        self.cable = self._stack.enter_context(
            closing(Cable(board.port, home.with_name(f"{home.name}-port")))
        )
        self.webcam = self._stack.enter_context(closing(Webcam(self.studio.frames)))
        self.settle("")

    @property
    def pan(self) -> float:
        return self.board.motors[0].angle

    def close(self) -> None:
        self._stack.close()

    def settle(self, more: str) -> None:
        """Write the settings: the wiring, and `more`."""
        wiring = f'camera = "{self.webcam.url}"\nport = "{self.cable.port}"\nsound.microphone = "none"\n'
        (self.home / "settings.toml").write_text(wiring + more)

    def calibrated(self) -> "Bench":
        """Spare it the wiggle."""
        lag = USUAL_MOTOR_LAG[self._hardware.motors]
        slack = 1.7 if lag else 0.0
        known = Calibration(
            backlash=(slack, slack), latency=self._hardware.latency + lag + 0.005, motor_lag=lag
        )
        save_calibration(self.home, known)
        return self

    def run(self, *options: object, **environment: str) -> Running:
        return self._stack.enter_context(closing(Running(self.home, *options, **environment)))
