"""The camera operator: each frame in, one order to the head out."""

from collections.abc import Callable
from dataclasses import dataclass

from camop.core.optics import View
from camop.media.frame import Frame
from camop.ptz.mount import Mount
from camop.tracking.scene import Scene

See = Callable[[Frame, float, View], Scene]
Direct = Callable[[Scene, View, float], None]


@dataclass(frozen=True, slots=True)
class FrameResult:
    frame: Frame
    view: View
    scene: Scene
    decided: float  # when the head was told


def operate(frame: Frame, see: See, direct: Direct, mount: Mount, now: Callable[[], float]) -> FrameResult:
    calibration = mount.calibration
    exposure = calibration.exposure(frame)
    view = View(calibration.lens(frame.image.shape[1], frame.image.shape[0]), mount.pose_at(exposure))
    scene = see(frame, exposure, view)
    decided = now()
    direct(scene, view, decided)
    return FrameResult(frame, view, scene, decided)
