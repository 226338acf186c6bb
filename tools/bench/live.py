"""What the benchmarks by the wall clock share: a looping scene, and a meter on a real `camop run`."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from camop.people.enrolment import enrol
from camop.people.gallery import Gallery
from camop.sim.actors import PRESENTER, Actors
from camop.sim.board import VirtualBoard, firmware_settings
from camop.sim.camera import Hardware
from camop.sim.scenarios import Script
from camop.sim.walking import Place, Walker
from camop.vision.engine import FaceEngine
from tools.rigs.box import Bench, Running

LAP = 30.0  # seconds


class Lapping(Walker):
    """The same walk again and again, so that any two stretches of whole laps can be compared."""

    def at(self, time: float) -> Place:
        return super().at(time % LAP)


def laps() -> Script:
    presenter = (
        Lapping(Random(0), 0, 2.5, 0.15, sway=0).go(35, 1.0).stand(2).go(-35, 1.2).go(10, 0.8).stand(3)
    )
    guest = Lapping(Random(1), -50, 3.8, 0.15, sway=0).go(45, 1.0).stand(4).go(-50, 1.0)
    return Script(LAP, presenter.go(-25, 1.4).stand(2).go(0, 0.6).until(LAP), [guest.until(LAP)])


def own_megabytes(process: int) -> float:
    """Resident, less the libraries' pages, which the kernel drops and fetches as it likes."""
    resident, shared = map(int, Path(f"/proc/{process}/statm").read_text().split()[1:3])
    return (resident - shared) * os.sysconf("SC_PAGESIZE") / 1e6


@dataclass(frozen=True)
class Stretch:
    fps: float
    following: float  # the share of frames with the presenter as the target
    error: float  # RMS degrees of pan
    latencies: list[float]  # ms from exposure to command
    cores: float
    megabytes: float


class Metered:
    def __init__(self, bench: Bench, box: Running) -> None:
        self.bench, self.box, self._script = bench, box, laps()
        self._start = bench.studio.play(self._script)

    def measure(self, seconds: float) -> Stretch:
        assert self._script.presenter
        begun, used, errors = time.monotonic(), self._cpu(), []
        self.box.printed.clear()
        while (now := time.monotonic()) < begun + seconds:
            errors.append(self._script.presenter.at(now - self._start).bearing - self.bench.pan)
            time.sleep(0.05)
        lines = list(map(json.loads, self.box.printed.copy()))
        named = (any(f["track"] == line["target"] and f["name"] for f in line["faces"]) for line in lines)
        return Stretch(
            len(lines) / seconds,
            sum(named) / len(lines),
            float(np.sqrt(np.mean(np.square(errors)))),
            [1000 * line["latency"] for line in lines],
            (self._cpu() - used) / seconds,
            own_megabytes(self.box.process.pid),
        )

    def _cpu(self) -> float:
        user, system = Path(f"/proc/{self.box.process.pid}/stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def metered(home: Path, sensor: tuple[int, int]) -> Iterator[Metered]:
    """Servos, and an MJPEG camera at 30 frames a second and 80 ms."""
    enrol(Gallery(), "Eileen", [PRESENTER], FaceEngine(), print)
    with closing(Bench(home, Actors.load(), VirtualBoard(firmware_settings()), Hardware(), sensor)) as bench:
        meter = Metered(bench, bench.calibrated().run("--json"))
        meter.measure(3)
        yield meter
