"""A trial with no pictures: the truth, with a detector's noise. Ten times quicker, for searches and soaks."""

from random import Random

import numpy as np

from camop.core.geometry import Box, Image
from camop.core.optics import Angles, Lens, View
from camop.follow.step import See
from camop.media.frame import Frame
from camop.ptz.mount import Calibration
from camop.sim.camera import Render
from camop.sim.ground_truth import presenter_truth
from camop.sim.hardware import VirtualHardware
from camop.sim.runner import Runner
from camop.sim.scenarios import Script
from camop.tracking.scene import Scene, Sighting

NOISE = 0.02  # of a face's width: a little over what the `noise` benchmark finds in rendered runs
COST = 0.0015  # seconds a frame


def detections_only(
    script: Script, lens: Lens, seed: int, rig: VirtualHardware, slowdown: float = 1.0
) -> tuple[Render, See]:
    blank = np.broadcast_to(np.uint8(128), (lens.height, lens.width, 3))
    random, truth = Random(seed), None

    def render(time: float, pose: Angles, turning: Angles) -> Image:
        nonlocal truth
        truth = presenter_truth(script, time, View(lens, pose))
        return blank

    def see(frame: Frame, time: float, view: View) -> Scene:
        rig.spend(slowdown * COST)
        if not (truth and truth.in_view):
            return Scene(time, (), None)
        x, y, w, h = truth.box
        box = Box(random.gauss(x, NOISE * w), random.gauss(y, NOISE * w), w, h)
        face = Sighting(1, box, view.to_room(box.centre), view.lens.degrees(box.size), "presenter")
        return Scene(time, (face,), face)

    return render, see


class DetectionsOnly(Runner):
    """The plan must bring a calibration, since there is nothing to measure one from."""

    def _calibrate(self) -> Calibration:
        raise ValueError("a detections-only plan needs a calibration")

    def _eyes(self, script: Script) -> tuple[Render, See]:
        lens = self.plan.hardware.mounting.lens(*script.sensor)
        return detections_only(script, lens, self.plan.seed, self.rig, self.plan.slowdown)
