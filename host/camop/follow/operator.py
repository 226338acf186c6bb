"""The camera operator: each frame in, one order to the head out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from camop.follow.aim import Controller
from camop.follow.mount import Mount
from camop.media.frame import Frame
from camop.optics import View
from camop.tracking.scene import Scene

See = Callable[[Frame, float, View], Scene]


@dataclass(frozen=True, slots=True)
class Shot:
    frame: Frame
    view: View
    scene: Scene
    decided: float  # when the head was told


def operate(
    frames: Iterable[Frame], see: See, controller: Controller, mount: Mount, now: Callable[[], float]
) -> Iterator[Shot]:
    calibration = mount.calibration
    for frame in frames:
        exposure = calibration.exposure(frame)
        view = View(calibration.lens(frame.image.shape[1], frame.image.shape[0]), mount.pose_at(exposure))
        scene = see(frame, exposure, view)
        decided = now()
        mount.aim(controller.steer(scene, view, decided))
        yield Shot(frame, view, scene, decided)
