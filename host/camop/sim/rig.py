"""The virtual board, the host's link to it and the camera, in virtual or in real time."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import takewhile

from camop.board.link import Link
from camop.media.camera import newest
from camop.media.frame import Frame
from camop.sim.board import VirtualBoard, firmware_settings
from camop.sim.camera import Camera, Hardware, Render, Slot

USB_DELAY = 0.0005


class Rig:
    """In lockstep: time passes only in `spend` and while waiting for a frame, so a seed fixes the outcome."""

    def __init__(self, hardware: Hardware, seed: int) -> None:
        self._stack = ExitStack()
        self._time = 0.0
        self.board = self._stack.enter_context(
            closing(VirtualBoard(firmware_settings(hardware.motors), seed))
        )
        self.camera = Camera(hardware, self.board, seed)
        self.now: Callable[[], float] = lambda: self._time
        self._connect()

    def close(self) -> None:
        self._stack.close()

    def spend(self, seconds: float) -> None:
        end = self._time + seconds
        while self.board.next_step <= end:
            self.board.step()
            self._time = self.board.time + USB_DELAY
            self.link.service()
        self._time = max(self._time, end)

    @contextmanager
    def filming(self, render: Render, seconds: float) -> Iterator[tuple[float, Iterator[Frame]]]:
        """Gives the time of the first exposure, which is `render`'s zero, and the frames."""
        start = self.now()
        slots = takewhile(lambda slot: slot.exposed - start < seconds, self.camera.slots(start))
        with self._frames(slots, render, start) as frames:
            yield start, frames

    def _connect(self) -> None:
        self.link = self._stack.enter_context(closing(Link(self.board.port, self.now)))
        self.link.connect(lambda: self.spend(0.003))

    @contextmanager
    def _frames(self, slots: Iterator[Slot], render: Render, start: float) -> Iterator[Iterator[Frame]]:
        def delivered() -> Iterator[Frame]:
            slot, skipped = next(slots), 0
            for following in slots:
                if following.delivered <= self._time:
                    skipped += 1
                else:
                    self.spend(slot.delivered - self._time)
                    yield self.camera.frame(slot, render, start, skipped)
                    skipped = 0
                slot = following

        yield delivered()


class LiveRig(Rig):
    """By the wall clock, with the same threads as the appliance."""

    def spend(self, seconds: float) -> None:
        """Real work has taken its own time."""

    def _connect(self) -> None:
        self.now = self._stack.enter_context(self.board.in_real_time())
        self.link = self._stack.enter_context(closing(Link(self.board.port, self.now)))
        self.link.connect(self.link.wait)
        self._stack.enter_context(self.link.serviced())

    @contextmanager
    def _frames(self, slots: Iterator[Slot], render: Render, start: float) -> Iterator[Iterator[Frame]]:
        def delivered() -> Iterator[Frame]:
            for slot in slots:
                if slot.delivered > self.now():  # a computer too slow to render it drops it
                    time.sleep(max(slot.exposed + 0.02 - self.now(), 0))
                    frame = self.camera.frame(slot, render, start)
                    time.sleep(max(slot.delivered - self.now(), 0))
                    yield frame

        with newest(delivered()) as frames:
            yield frames
