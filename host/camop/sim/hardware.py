"""The virtual board, the host's link to it and the camera, in virtual time."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import takewhile

from camop.media.frame import Frame
from camop.ptz.pico.link import Link
from camop.sim.board import VirtualBoard, firmware_settings
from camop.sim.camera import Camera, Hardware, Render

USB_DELAY = 0.0005


class VirtualHardware:
    """In lockstep: time passes only in `spend` and while waiting for a frame, so a seed fixes the outcome."""

    def __init__(self, hardware: Hardware, seed: int) -> None:
        self._stack = ExitStack()
        self._time = 0.0
        self.board = self._stack.enter_context(
            closing(VirtualBoard(firmware_settings(hardware.motors), seed))
        )
        self.camera = Camera(hardware, self.board, seed)
        self.now: Callable[[], float] = lambda: self._time
        self.link = self._stack.enter_context(closing(Link(self.board.port, self.now)))
        self.link.connect(lambda: self.spend(0.003))

    def close(self) -> None:
        self._stack.close()

    def spend(self, seconds: float) -> None:
        end = self._time + seconds
        while self.board.next_step <= end:
            self.board.step()
            self._time = self.board.time + USB_DELAY
            self.link.service()
        self._time = max(self._time, end)

    def film(self, render: Render, seconds: float) -> Iterator[Frame]:
        """Frames from now on, which is `render`'s zero."""
        start = self.now()
        slots = takewhile(lambda slot: slot.exposed - start < seconds, self.camera.slots(start))
        slot, skipped = next(slots), 0
        for following in slots:
            if following.delivered <= self._time:
                skipped += 1
            else:
                self.spend(slot.delivered - self._time)
                yield self.camera.frame(slot, render, start, skipped)
                skipped = 0
            slot = following
