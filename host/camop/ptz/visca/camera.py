"""A VISCA camera as the head. It is driven by speed, and asked where it is twenty times a second."""

import select
import socket
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit

from camop.core.geometry import clamp
from camop.core.optics import STILL, Angles, Goal
from camop.errors import CamopError
from camop.ptz.interface import HeadInfo, Report, Reports
from camop.ptz.visca import messages as visca
from camop.ptz.visca.messages import Message, from_nibbles, to_nibbles
from camop.ptz.visca.speed_table import SpeedTable

TRAVEL = HeadInfo("visca", Angles(-170, -30), Angles(170, 90), 60, 500)
ASK, REPEAT, STALE, TIMEOUT = 0.05, 0.25, 0.4, 1.5  # seconds
PULL, NEAR_ENOUGH = 4.0, 0.3  # a second; degrees
BRAKING = 0.5  # seconds from the fence at which it slows


class ViscaCamera:
    def __init__(self, url: str, units_per_degree: float, header: bool) -> None:
        self.name, self._units, self._header = url, units_per_degree, header
        self.state, self.last_pose = "connecting", STILL
        self.info: HeadInfo | None = None
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._connect(urlsplit(url).hostname or "", urlsplit(url).port or visca.PORT)
        except (OSError, ValueError) as error:
            self._socket.close()
            raise CamopError(f"{url} cannot be reached ({error}). Write it as visca://HOST:PORT.") from error
        self._reports, self._lock = Reports(), threading.Lock()
        self._gears = SpeedTable(visca.FASTEST_PAN), SpeedTable(visca.FASTEST_TILT)
        self._goal: Goal | None = None
        self._low, self._high = TRAVEL.low, TRAVEL.high
        self._number, self._order = 0, b""
        self._limits: list[bytes] = []  # as last sent
        self._pan_nibbles = 4  # or 5
        self._asked = self._ordered = 0.0
        self._heard = time.monotonic()

    def close(self) -> None:
        with self._lock, self._socket:
            self._goal = None
            for _ in range(2):  # it would turn for ever if this were lost
                self._order = b""
                self._drive(time.monotonic())

    def wait(self) -> None:
        select.select([self._socket], [], [], ASK / 5)

    def service(self) -> None:
        with self._lock:
            with suppress(OSError):
                while True:
                    self._hear(Message.read(self._socket.recv(64)).payload)
            now = time.monotonic()
            if now - self._heard > TIMEOUT:
                raise CamopError(
                    f"No answer from {self.name}. Check that VISCA over IP is on, and `header` under [ptz]."
                )
            if now - self._asked >= ASK:
                self._asked = now
                self._send(b"\x09\x06\x12", visca.INQUIRY)
                self._drive(now)
                self._limit()

    def aim(self, goal: Goal | None) -> None:
        with self._lock:
            self._goal = goal
            if time.monotonic() - self._ordered >= ASK:
                self._drive(time.monotonic())

    def fence(self, low: Angles, high: Angles) -> None:
        with self._lock:
            self._low, self._high = low, high

    def pose_at(self, time: float) -> Angles:
        with self._lock:
            return self._reports.pose_at(time) if self._reports else self.last_pose

    def _connect(self, host: str, port: int) -> None:
        with suppress(OSError):  # Sony's cameras answer to this port, whichever one asked
            self._socket.bind(("", port if port == visca.PORT else 0))
        self._socket.connect((host, port))
        self._socket.setblocking(False)
        if self._header:
            self._socket.send(bytes(Message(b"\x01", visca.CONTROL)))  # numbering begins again

    def _hear(self, payload: bytes) -> None:
        if len(payload) in (11, 12) and payload[1] == 0x50:
            self._heard = time.monotonic()
            self._pan_nibbles = len(payload) - 7
            moment = (self._asked + self._heard) / 2
            self.last_pose = Angles(
                *(from_nibbles(part) / self._units for part in (payload[2:-5], payload[-5:-1]))
            )
            for gears, angle in zip(self._gears, self.last_pose, strict=True):
                gears.observe(moment, angle)
            self._reports.append(Report(moment, *self.last_pose, self._gears[0].speed, self._gears[1].speed))
            self.state, self.info = "ready", TRAVEL

    def _drive(self, now: float) -> None:
        goal = self._goal
        for axis, gears in enumerate(self._gears):
            speed = 0.0
            if goal and self._reports and max(now - goal.time, now - self._heard) < STALE:
                at = self._reports.pose_at(now)[axis]
                gap = goal.angles[axis] + goal.velocity[axis] * (now - goal.time) - at
                speed = goal.velocity[axis] + PULL * (gap - clamp(gap, -NEAR_ENOUGH, NEAR_ENOUGH))
                low, high = min(self._low[axis] - at, 0), max(self._high[axis] - at, 0)
                speed = clamp(clamp(speed, low / BRAKING, high / BRAKING), -TRAVEL.speed, TRAVEL.speed)
            gears.shift(speed, now)
        pan, tilt = (gears.code * gears.sense for gears in self._gears)
        across = visca.RIGHT if pan > 0 else visca.LEFT if pan else visca.STOP
        upward = visca.UP if tilt > 0 else visca.DOWN if tilt else visca.STOP
        order = bytes([1, 6, 1, max(abs(pan), 1), max(abs(tilt), 1), across, upward])
        # At rest it falls silent once a stop must have arrived, so that the camera's own remote works.
        resting = (
            not (pan or tilt) and len(self._reports) > 1 and self._reports[-1][1:] == self._reports[-2][1:]
        )
        if order != self._order or (now - self._ordered > REPEAT and not resting):
            self._order, self._ordered = order, now
            self._send(order)

    def _limit(self) -> None:
        """Make the fence the camera's own, once it is known which of its sides is the right."""
        limits = self._corners() if self._gears[0].tried else []
        if limits != self._limits:
            self._limits = limits
            for limit in limits:
                self._send(limit)

    def _corners(self) -> list[bytes]:
        """Down and left, then up and right. Where there is no fence, the camera keeps its own limit."""
        commands = []
        for corner, way in enumerate((-1, 1)):
            ends = [int(way * gears.sense > 0) for gears in self._gears]
            pan, tilt = ((self._low, self._high)[end][axis] for axis, end in enumerate(ends))
            if [pan, tilt] != [(TRAVEL.low, TRAVEL.high)[end][axis] for axis, end in enumerate(ends)]:
                place = to_nibbles(pan * self._units, self._pan_nibbles) + to_nibbles(tilt * self._units)
                commands.append(bytes([1, 6, 7, 0, corner]) + place)
        return commands

    def _send(self, body: bytes, kind: int = visca.COMMAND) -> None:
        self._number = (self._number + 1) % (1 << 32)
        with suppress(OSError):  # silence is noticed by itself
            self._socket.send(
                bytes(Message(b"\x81" + body + visca.END, kind if self._header else None, self._number))
            )
