"""A head that stays: it finds the board, talks to it from a thread, and finds it again when it is lost."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from camop.core.optics import STILL, Angles, Goal
from camop.core.worker import Worker
from camop.errors import CamopError
from camop.ptz.interface import Connection, HeadInfo

Connect = Callable[[Angles], Connection | None]  # from the last pose; None if there is no head to be found


class Reconnector:
    def __init__(self, connect: Connect, last_pose: Angles = STILL) -> None:
        self._connect, self.last_pose = connect, last_pose
        self._link: Connection | None = None
        self._lent_until = 0.0
        self._holding = threading.Lock()
        self.info: HeadInfo | None = None
        self.name: str | None = None
        self.returns = 0  # how often the head has become ready
        self.state = "looking"  # then absent, connecting, homing, ready or lent
        self._worker = Worker("board", self._converse)
        self._worker.start()

    @property
    def fault(self) -> str | None:
        return self._worker.fault

    def close(self) -> None:
        self.aim(None)
        self._worker.close()

    def lend(self, seconds: float) -> None:
        """Let go of the port, for `flash`. A loan runs out by itself, in case the borrower dies."""
        self.aim(None)
        self._lent_until = time.monotonic() + seconds
        if seconds:
            with self._holding:
                self.state = "lent"

    def aim(self, goal: Goal | None) -> None:
        if link := self._link:
            with suppress(CamopError):  # the thread meets the same failure
                link.aim(goal)

    def fence(self, low: Angles, high: Angles) -> None:
        if link := self._link:
            link.fence(low, high)

    def pose_at(self, time: float) -> Angles:
        link = self._link
        return link.pose_at(time) if link else self.last_pose

    def _converse(self) -> None:
        with self._holding:
            if self._lent:
                return
            try:
                if link := self._connect(self.last_pose):
                    with closing(link):
                        self._serve(link)
            finally:
                self._link, self.state = None, "lent" if self._lent else "absent"

    def _serve(self, link: Connection) -> None:
        self._link, self.name = link, link.name
        while not (self._worker.stopping or self._lent):
            link.wait()
            link.service()
            self.info, self.last_pose = link.info or self.info, link.last_pose
            if link.state != "connecting":
                self._worker.fault = None
            self.returns += link.state == "ready" != self.state
            self.state = link.state

    @property
    def _lent(self) -> bool:
        return time.monotonic() < self._lent_until
