"""The host's end of the conversation with the board. docs/protocol.md is the reference."""

import os
import select
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from camop.core.geometry import clamp
from camop.core.optics import STILL, Angles, Goal
from camop.errors import CamopError
from camop.ptz.interface import HeadInfo, Report, Reports
from camop.ptz.pico.clock import BoardClock
from camop.ptz.pico.framing import LONGEST, NUMBERS, VERSION, seal, unseal
from camop.ptz.pico.port import PORT_ERRORS, open_port

HEARTBEAT = 0.05
UNANSWERED = 12  # lines in a row, after which goals would only pile up and be obeyed late
TIMEOUT = 3.0  # seconds without an answer after which the board counts as gone


class Link:
    """Never blocks and never reads a clock of its own: call `service` often."""

    def __init__(self, port: str, now: Callable[[], float], last_pose: Angles = STILL) -> None:
        self.name, self._port, self._now = port, open_port(port), now
        self.info: HeadInfo | None = None
        self.last_pose = last_pose
        self._fence: str | None = None
        self._goal: Goal | None = None
        self._unread = b""
        self._number = self._unanswered = 0
        self._sent = [0.0] * 250  # when, by line number; the length divides NUMBERS
        self._last_sent, self._last_heard = -HEARTBEAT, now()
        self._lock = threading.Lock()
        self._start_over()

    def close(self) -> None:
        with self._lock:
            if self._unanswered > 1:
                with suppress(*PORT_ERRORS):  # or closing waits for a deaf board to read
                    self._port.reset_output_buffer()
            self._port.close()

    def greet(self, wait: Callable[[], object]) -> HeadInfo:
        """Shake hands without starting the motors, calling `wait` to let time pass."""
        while not self.info:
            self.service(start=False)
            wait()
        return self.info

    def connect(self, wait: Callable[[], object]) -> None:
        """Shake hands, start the motors and let them home."""
        while self.state != "ready":
            self.service()
            wait()

    def service(self, start: bool = True) -> None:
        with self._exchange():
            *lines, self._unread = (self._unread[-LONGEST:] + self._port.read(4096)).split(b"\n")
            for line in lines:
                if message := unseal(line.strip()):
                    self._hear(*message)
            if self._unanswered >= UNANSWERED and self._now() - self._last_heard > TIMEOUT:
                raise CamopError(
                    f"No answer from camop's firmware on {self.name}. Check the cable, or run `camop flash`."
                )
            if self._now() - self._last_sent >= HEARTBEAT and (start or not self._greeted):
                self._speak()

    def wait(self) -> None:
        select.select([self._port], [], [], HEARTBEAT / 5)

    def aim(self, goal: Goal | None) -> None:
        with self._exchange():
            if self.state == "ready":
                self._goal = goal
                self._speak()

    def fence(self, low: Angles, high: Angles) -> None:
        with self._lock:
            self._fence, self._fenced = f"FENCE {_milli(low.pan, high.pan, low.tilt, high.tilt)}", False

    def pose_at(self, time: float) -> Angles:
        with self._lock:
            return self._reports.pose_at(self.clock.board_time(time)) if self._reports else self.last_pose

    def _start_over(self) -> None:
        """The board may have been reset, and its clock with it."""
        self.state, self.clock, self._reports = "connecting", BoardClock(), Reports()
        self._goal = None
        self._greeted = self._fenced = False

    @contextmanager
    def _exchange(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except PORT_ERRORS as error:
                raise CamopError(f"Lost the board on {self.name}. Check its cable.") from error

    def _speak(self) -> None:
        if self._unanswered == UNANSWERED:
            self._start_over()
        self._unanswered += 1
        if not self._greeted:
            self._write(b"\n")  # ends whatever another program may have left in the board's buffer
            return self._send(f"HELLO {VERSION}")
        if self._fence and not self._fenced:
            self._send(self._fence)
        if self.state == "connecting":
            return self._send(f"START {_milli(*self.last_pose)}")
        if goal := self._goal:
            return self._send(f"AIM {_milli(*goal.angles, *goal.velocity, max(self._now() - goal.time, 0))}")
        return self._send("HOLD")

    def _send(self, text: str) -> None:
        self._number = (self._number + 1) % NUMBERS
        self._sent[self._number % len(self._sent)] = self._last_sent = self._now()
        self._write(seal(self._number, text))

    def _write(self, data: bytes) -> None:
        """Not pyserial's, which reports a timeout if we are merely kept waiting for the CPU."""
        with suppress(BlockingIOError):  # a line that finds no room is lost, and goes unanswered
            os.write(self._port.fileno(), data)

    def _hear(self, number: int, words: list[str]) -> None:
        match words:
            case ["CAMOP", version, *_] if version != str(VERSION):
                raise CamopError(
                    f"The board on {self.name} speaks protocol {version}, not {VERSION}. Run `camop flash`."
                )
            case ["CAMOP", _, motors, *limits, build]:
                pan_low, pan_high, tilt_low, tilt_high, speed, acceleration = (int(n) / 1000 for n in limits)
                low, high = Angles(pan_low, tilt_low), Angles(pan_high, tilt_high)
                self.info = HeadInfo(motors, low, high, speed, acceleration, build)
                self._greeted, self._fenced = True, False
            case ["FENCED", *bounds]:
                self._fenced = self._fence == " ".join(["FENCE", *bounds])
            case ["POSE", ticks, *motion, state] if self._greeted:
                self.state = {"off": "connecting", "homing": "homing"}.get(state, "ready")
                moment = self.clock.observe(self._sent[number % len(self._sent)], int(ticks), self._now())
                if self.state == "ready":
                    self._reports.append(report := Report(moment, *(int(n) / 1000 for n in motion)))
                    self.last_pose = Angles(report.pan, report.tilt)
            case ["ERROR", "settings", name]:
                raise CamopError(f"The board's settings are wrong at `{name}`. Run `camop flash`.")
            case ["ERROR", "switch", axis]:
                raise CamopError(
                    f"The {axis} motor did not find its end switch. Check its wire and the motor's power and"
                    " direction, then replug the board."
                )
            case ["ERROR", "hello"]:
                self._start_over()
            case _:
                return
        self._last_heard, self._unanswered = self._now(), 0


def _milli(*values: float) -> str:
    return " ".join(str(round(1000 * clamp(value, -999, 999))) for value in values)
