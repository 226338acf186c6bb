"""A camera that stays: it is read in a thread, and opened again when it fails or hangs."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from camop.core.worker import Worker
from camop.media.cameras import Frames
from camop.media.frame import Frame

STALE, HUNG = 1.0, 2.0  # seconds without a frame before it is a fault; before the camera is opened afresh
MOST_STUCK = 4  # readers that a driver has never let go


class Capture:
    """It hands over only the newest frame, so a slow reader never builds a queue. `tap` sees every one."""

    def __init__(
        self,
        open_camera: Callable[[], Frames],
        tap: Callable[[Frame], object] = lambda _: None,
        live: bool = True,
    ) -> None:
        """A source that is not `live` is read once, and then has `ended`."""
        self._open, self._tap, self._live = open_camera, tap, live
        self._changed = threading.Condition()
        self._waiting: Frame | None = None
        self._stuck: list[Worker] = []
        self.arrived: float | None = None
        self._begin()

    @property
    def ended(self) -> bool:
        return not (self._reader.alive or self._waiting)

    @property
    def fault(self) -> str | None:
        if self._live and self.arrived and time.monotonic() - self.arrived > STALE:
            return self._reader.fault or "The camera has stopped giving pictures. Check its cable and power."
        return self._reader.fault

    def close(self) -> None:
        self._reader.close(HUNG)

    def next(self, timeout: float) -> Frame | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting, timeout)
            frame, self._waiting = self._waiting, None
        if self._live and self._flowing and self.arrived and time.monotonic() - self.arrived > HUNG:
            self._stuck = [reader for reader in self._stuck if reader.alive]
            if len(self._stuck) < MOST_STUCK:
                self._reader.stop()
                self._stuck.append(self._reader)
                self._begin()
        return frame

    def _begin(self) -> None:
        self._flowing = False
        self._reader: Worker = Worker("camera", self._read)
        self._reader.start()

    def _read(self) -> None:
        reader = self._reader
        try:
            with closing(self._open()) as frames:
                for frame in frames:
                    if reader.stopping:
                        return
                    self._hand_over(frame)
        finally:
            if reader is self._reader:
                self._flowing = False
            if not self._live:
                reader.stop()

    def _hand_over(self, frame: Frame) -> None:
        self.arrived, self._flowing, self._reader.fault = time.monotonic(), True, None
        with self._changed:
            self._waiting = replace(frame, skipped=self._waiting.skipped + 1) if self._waiting else frame
            self._changed.notify()
        self._tap(frame)
