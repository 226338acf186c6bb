"""The motors, latencies, frame rates and computers that one setting must serve."""

from itertools import product
from typing import NamedTuple

from camop.sim.camera import Hardware


class Condition(NamedTuple):
    motors: str
    latency: int  # ms
    fps: int
    slowdown: int = 1

    @property
    def hardware(self) -> Hardware:
        return Hardware(self.motors, self.fps, self.latency / 1000)

    def __str__(self) -> str:
        return f"{self.motors}, {self.latency} ms, {self.fps} fps" + ", slowdown 10" * (self.slowdown > 1)


CONDITIONS = [
    Condition(motors, *timing)
    for motors in ("servo", "stepper")
    for timing in (*product((40, 80, 200), (30, 10)), (80, 30, 10))
]
