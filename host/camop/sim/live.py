"""The studio by the wall clock: a camera and a serial port, for the real appliance to use."""

import time
from contextlib import ExitStack, closing
from dataclasses import replace

from camop.core.optics import Angles
from camop.media.cameras import Frames
from camop.sim.actors import Actors
from camop.sim.board import VirtualBoard
from camop.sim.camera import Camera, Hardware
from camop.sim.renderer import Renderer
from camop.sim.scenarios import Script

SETTLING = 0.02  # seconds after an exposure by which the board has surely been there


class LiveStudio:
    """Times are the host's. The room is empty until something is played."""

    def __init__(
        self,
        board: VirtualBoard,
        hardware: Hardware,
        cast: Actors,
        seed: int,
        sensor: tuple[int, int] = (1280, 720),
    ) -> None:
        self._stack, self._cast, self._seed = ExitStack(), cast, seed
        self.board = self._stack.enter_context(closing(board))
        self._now = self._stack.enter_context(board.in_real_time())
        self._camera, self.lens = Camera(hardware, board, seed), hardware.mounting.lens(*sensor)
        self.play(Script(0, None))

    def close(self) -> None:
        self._stack.close()

    def play(self, script: Script) -> float:
        """Returns when it begins."""
        self._scene = (
            Renderer(script, self.lens, self._cast.presenter, self._cast.guests, self._seed),
            self._now(),
        )
        return self._scene[1] + self.board.origin

    def pose_at(self, moment: float) -> Angles:
        return self._camera.pose_at(moment - self.board.origin)

    def frames(self) -> Frames:
        now, origin = self._now, self.board.origin
        for slot in self._camera.slots(now()):
            if slot.delivered > now():  # a computer too slow to render it drops it
                time.sleep(max(slot.exposed + SETTLING - now(), 0))
                studio, start = self._scene
                frame = self._camera.frame(slot, studio.render, start)
                time.sleep(max(slot.delivered - now(), 0))
                yield replace(
                    frame, time=frame.time + origin, exposed=frame.exposed and frame.exposed + origin
                )
