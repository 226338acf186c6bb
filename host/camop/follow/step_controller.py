"""The published controller: one fixed step toward the dead zone for each recognition, tilt first."""

from dataclasses import dataclass
from math import copysign

from camop.core.optics import Angles, Goal, View
from camop.core.zones import Zone
from camop.follow.framing import dead_zone
from camop.tracking.scene import Scene


@dataclass
class StepController:
    reach: Zone
    pan_step: float = 1.09  # degrees, from `make tune`
    tilt_step: float = 0.511
    _pose: Angles | None = None

    def steer(self, scene: Scene, view: View, now: float) -> Goal:
        pan, tilt = self._pose or view.pose
        if scene.target and scene.target.seen:
            zone = dead_zone(view.lens)
            right, down = (
                face - middle for face, middle in zip(scene.target.box.centre, zone.centre, strict=True)
            )
            if abs(down) > zone.h / 2:
                tilt -= copysign(self.tilt_step, down)
            elif abs(right) > zone.w / 2:
                pan += copysign(self.pan_step, right)
        self._pose = self.reach.nearest(Angles(pan, tilt))
        return Goal(now, self._pose)
