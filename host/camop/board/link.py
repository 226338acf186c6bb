"""The host's end of the conversation with the board. docs/protocol.md is the reference."""

import select
import threading
from bisect import bisect
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from camop.board.clock import BoardClock
from camop.board.framing import LONGEST, NUMBERS, VERSION, seal, unseal
from camop.board.port import PORT_ERRORS, open_port
from camop.errors import CamopError
from camop.geometry import clamp
from camop.optics import Angles, Goal

HEARTBEAT = 0.05
PATIENCE = 3.0  # seconds without an answer after which the board counts as gone
POSES_KEPT = 400
FURTHEST_GUESS = 0.06  # seconds by which a pose is extrapolated past the last report


@dataclass(frozen=True, slots=True)
class BoardInfo:
    """What the board says of itself, in degrees and seconds."""

    motors: str
    low: Angles
    high: Angles
    speed: float
    acceleration: float


class Report(NamedTuple):
    board_time: float
    pan: float
    tilt: float
    pan_speed: float
    tilt_speed: float


class Link:
    """Never blocks and never reads a clock of its own: call `service` often, or use `serviced`."""

    def __init__(self, port: str, now: Callable[[], float], last_pose: Angles | None = None) -> None:
        self.name, self._port, self._now = port, open_port(port), now
        self.info: BoardInfo | None = None
        self.clock = BoardClock()
        self._last_pose = last_pose or Angles(0, 0)
        self._reports: deque[Report] = deque(maxlen=POSES_KEPT)
        self._goal: Goal | None = None
        self._greeted = self._driving = False
        self._unread = b""
        self._number = 0
        self._sent = [0.0] * 250  # when, by line number; the length divides NUMBERS
        self._last_sent, self._last_heard = -HEARTBEAT, now()
        self._lock = threading.Lock()
        self._failure: CamopError | None = None

    def close(self) -> None:
        self._port.close()

    def connect(self, wait: Callable[[], object]) -> BoardInfo:
        """Shake hands and start the motors, calling `wait` to let time pass."""
        while not (self._driving and self.info):
            self.service()
            wait()
        return self.info

    def service(self) -> None:
        """Read what has come, and send a heartbeat if one is due."""
        with self._exchange():
            *lines, self._unread = (self._unread[-LONGEST:] + self._port.read(4096)).split(b"\n")
            for line in lines:
                if message := unseal(line.strip()):
                    self._hear(*message)
            if self._now() - self._last_heard > PATIENCE:
                raise CamopError(
                    f"No answer from camop's firmware on {self.name}. Check the cable, and flash the board."
                )
            if self._now() - self._last_sent >= HEARTBEAT:
                self._speak()

    @contextmanager
    def serviced(self) -> Iterator[None]:
        """Service the link from a thread, so that the heartbeat does not wait for frames."""
        done = threading.Event()

        def serve() -> None:
            try:
                while not done.is_set():
                    self.wait()
                    self.service()
            except CamopError as error:
                self._failure = error

        thread = threading.Thread(target=serve, name="board", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def wait(self) -> None:
        """Sleep until the board says something, or briefly."""
        select.select([self._port], [], [], HEARTBEAT / 10)

    def aim(self, goal: Goal | None) -> None:
        """Send the head toward `goal`, in the board's own angles. None eases it to a stop."""
        if self._failure:
            raise self._failure
        with self._exchange():
            self._goal = goal
            self._speak()

    def pose_at(self, time: float) -> Angles:
        """Where the board had the head at that moment of the host's clock."""
        with self._lock:
            reports, moment = self._reports, self.clock.board_time(time)
            if not reports:
                return self._last_pose
            index = bisect(reports, (moment,))
            a = reports[max(index - 1, 0)]
            if 0 < index < len(reports):
                b = reports[index]
                share = (moment - a.board_time) / (b.board_time - a.board_time)
                return Angles(a.pan + share * (b.pan - a.pan), a.tilt + share * (b.tilt - a.tilt))
            ahead = clamp(moment - a.board_time, 0, FURTHEST_GUESS)
            return Angles(a.pan + a.pan_speed * ahead, a.tilt + a.tilt_speed * ahead)

    @contextmanager
    def _exchange(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except PORT_ERRORS as error:
                raise CamopError(
                    f"Lost the board on {self.name}. Check its cable and start again."
                ) from error

    def _speak(self) -> None:
        now, goal = self._now(), self._goal
        if not self._greeted:
            text = f"HELLO {VERSION}"
        elif not self._driving:
            text = f"START {_milli(*self._last_pose)}"
        elif goal:
            text = f"AIM {_milli(*goal.angles, *goal.velocity, max(now - goal.time, 0))}"
        else:
            text = "HOLD"
        self._number = (self._number + 1) % NUMBERS
        self._sent[self._number % len(self._sent)] = self._last_sent = now
        # The newline ends whatever another program may have left in the board's buffer.
        self._port.write((b"" if self._greeted else b"\n") + seal(self._number, text))

    def _hear(self, number: int, words: list[str]) -> None:
        match words:
            case ["CAMOP", version, *_] if version != str(VERSION):
                raise CamopError(
                    f"The board on {self.name} speaks protocol {version}, not {VERSION}. Flash it again."
                )
            case ["CAMOP", _, motors, *limits]:
                pan_low, pan_high, tilt_low, tilt_high, speed, acceleration = (int(n) / 1000 for n in limits)
                low, high = Angles(pan_low, tilt_low), Angles(pan_high, tilt_high)
                self.info, self._greeted = BoardInfo(motors, low, high, speed, acceleration), True
            case ["POSE", ticks, *motion, state] if self._greeted:
                self._driving = state != "off"
                moment = self.clock.observe(self._sent[number % len(self._sent)], int(ticks), self._now())
                if self._driving:
                    self._reports.append(report := Report(moment, *(int(n) / 1000 for n in motion)))
                    self._last_pose = Angles(report.pan, report.tilt)
            case ["ERROR", "settings", name]:
                raise CamopError(
                    f"The board's settings.json is wrong at `{name}`. See docs/board.md, and copy it again."
                )
            case ["ERROR", "hello"]:  # the board has reset, and its clock with it
                self._greeted = self._driving = False
                self.clock = BoardClock()
                self._reports.clear()
            case _:
                return
        self._last_heard = self._now()


def _milli(*values: float) -> str:
    return " ".join(str(round(1000 * clamp(value, -999, 999))) for value in values)
