"""The simulated camera: late, jittery and lossy, on a head that may be mounted any way round."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import NamedTuple

from camop.core.geometry import Image
from camop.core.optics import Angles
from camop.media.frame import Frame
from camop.ptz.mount import Calibration
from camop.sim.board import VirtualBoard

Render = Callable[[float, Angles, Angles], Image]


@dataclass(frozen=True)
class Hardware:
    motors: str = "servo"
    fps: float = 30.0
    latency: float = 0.08
    jitter: float = 0.01
    dropped: float = 0.01
    stamped: bool = True  # whether frames say when they were exposed
    mounting: Calibration = field(default_factory=Calibration)  # the true wiring, roll and lens


class Slot(NamedTuple):
    exposed: float
    delivered: float


class Camera:
    def __init__(self, hardware: Hardware, board: VirtualBoard, seed: int) -> None:
        self._hardware, self._board, self._random = hardware, board, Random(seed)
        self._recent: deque[Slot] = deque(maxlen=300)

    def pose_at(self, time: float) -> Angles:
        return self._hardware.mounting.to_room(self._board.angles_at(time))

    def slots(self, start: float) -> Iterator[Slot]:
        hardware, delivered = self._hardware, start
        for index in count():
            exposed = start + index / hardware.fps
            delivered = max(
                delivered + 1e-3, exposed + hardware.latency + self._random.uniform(-1, 1) * hardware.jitter
            )
            if self._random.random() >= hardware.dropped:
                yield Slot(exposed, delivered)

    def frame(self, slot: Slot, render: Render, start: float, skipped: int = 0) -> Frame:
        before, pose = self.pose_at(slot.exposed - 0.01), self.pose_at(slot.exposed)
        turning = Angles((pose.pan - before.pan) / 0.01, (pose.tilt - before.tilt) / 0.01)
        stamp = slot.exposed if self._hardware.stamped else None
        self._recent.append(slot)
        return Frame(render(slot.exposed - start, pose, turning), slot.delivered, stamp, skipped)

    def exposure_of(self, frame: Frame) -> float:
        """The truth, even for a frame with no stamp."""
        return next(slot.exposed for slot in reversed(self._recent.copy()) if slot.delivered == frame.time)
