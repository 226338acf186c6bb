"""The head's side of the appliance: finding it, measuring it, and remembering where it stood."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from math import inf
from pathlib import Path

from camop.core.optics import STILL, Angles
from camop.core.reloadable import Reloadable
from camop.core.worker import Worker
from camop.errors import CamopError
from camop.follow.arbiter import Arbiter
from camop.follow.controllers import CONTROLLERS
from camop.follow.status import Status
from camop.media.frame import Frame
from camop.ptz.calibrate import calibrate
from camop.ptz.calibration_store import load_calibration, load_pose, save_calibration, save_pose
from camop.ptz.interface import Connection
from camop.ptz.mount import Calibration, Mount
from camop.ptz.pico.link import Link
from camop.ptz.pico.port import find_port
from camop.ptz.reconnect import Reconnector
from camop.ptz.visca.camera import ViscaCamera
from camop.settings import Settings

REMEMBER = 2.0  # seconds between looks at whether the head has come to rest somewhere new
RETRY, RETRY_SHARE = 2.0, 6  # after a failed calibration: seconds at least, and times as long as it wiggled


def connect(settings: Settings, last_pose: Angles = STILL) -> Connection | None:
    if not (port := settings.port or find_port()):
        return None
    if port.startswith("visca://"):
        return ViscaCamera(port, settings.ptz.units_per_degree, settings.ptz.header)
    return Link(port, time.monotonic, last_pose)


class HeadManager:
    def __init__(self, home: Path) -> None:
        self._home, self._reconnector = home, Reloadable[Reconnector]()
        self.arbiter, self.mount = Arbiter(time.monotonic), Mount(None, Calibration())
        self.calibration: Calibration | None = None
        self.fault: str | None = None  # of the calibration
        try:
            self.calibration = load_calibration(home)
        except CamopError as error:
            self.fault = str(error)
        self._turns, self._expected = True, False
        self._fitted: object = None
        self._retry_at = -inf
        self._stored = self._resting = load_pose(home)
        self._memory = Worker("pose", self._remember, REMEMBER, low_priority=True)
        self._memory.start()

    @property
    def head(self) -> Reconnector | None:
        return self._reconnector.part

    @property
    def ready(self) -> bool:
        return self.head is not None and self.head.state == "ready"

    @property
    def steering(self) -> bool:
        """Whether the picture turns with the head."""
        return self.ready and self._turns and self.calibration is not None

    @property
    def wants_measuring(self) -> bool:
        idle = self.arbiter.following and not self.arbiter.manual and time.monotonic() > self._retry_at
        return self.ready and self._turns and not self.calibration and idle

    @property
    def hindrance(self) -> Status | None:
        """Why a head that should be steering is not. A camera that never had one is simply fixed."""
        if not (head := self.head):
            return None
        if head.state == "ready":
            return Status.UNCALIBRATED if self._turns and not self.calibration else None
        if head.state == "homing":
            return Status.HOMING
        if head.state in ("looking", "connecting") and not (head.returns or head.fault):
            return Status.STARTING
        return Status.NO_BOARD if self._expected or head.name or head.fault else None

    def close(self) -> None:
        self._memory.close()
        if head := self.head:
            head.aim(None)
            for _ in range(12):  # until it has eased to a stop
                pose = head.last_pose
                time.sleep(0.07 * self.ready)
                if head.last_pose == pose:
                    break
            self._resting = head.last_pose
            self._remember()
        self._reconnector.close()

    def update(self, settings: Settings, turns: bool) -> None:
        """Keep up with the settings and the head. A picture that is a recording never `turns`."""
        wiring = None if settings.port == "none" else (settings.port, settings.ptz)
        self._reconnector.update(wiring, lambda _: Reconnector(partial(connect, settings), self._stored))
        head, place = self.head, settings.preset(settings.home) or STILL
        self._turns, self._expected = turns, bool(settings.port or self.calibration)
        returns = head.returns if head else 0
        key = (
            head,
            returns,
            self.calibration,
            turns,
            settings.limits,
            place,
            settings.style,
            settings.controller,
        )
        if key != self._fitted:
            self._fitted = key
            self.mount = Mount(
                head if returns else None, self.calibration or Calibration(), settings.limits.zone, place
            )
            steers = returns and (self.calibration or not turns)
            make = partial(CONTROLLERS[settings.controller], self.mount, settings.style)
            self.arbiter.take(self.mount, make if steers else None)

    def measure(self, frames: Iterator[Frame]) -> Calibration:
        """Calibrate. If that fails, any earlier calibration stays in use."""
        if not (self.head and self.ready):
            raise CamopError(
                (self.head and self.head.fault) or "No board is ready. Plug it in, and try again."
            )
        if not self._turns:
            raise CamopError("A recording does not turn with the head. Calibrate with a live camera.")
        start = time.monotonic()
        try:
            self.calibration, self.fault = calibrate(frames, self.head, time.monotonic), None
            save_calibration(self._home, self.calibration)
        except CamopError as error:
            self._retry_at = time.monotonic() + max(RETRY, RETRY_SHARE * (time.monotonic() - start))
            self.fault = None if self.calibration else str(error)
            raise
        finally:
            self._fitted = None  # the head has moved under the controller
        return self.calibration

    def _remember(self) -> None:
        if head := self.head:
            before, self._resting = self._resting, head.last_pose
            if before == self._resting and before.distance(self._stored) > 0.05:
                with suppress(CamopError):  # a full disk is reported by itself
                    save_pose(self._home, before)
                    self._stored = before
