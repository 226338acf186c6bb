"""Controllers that exist only to be compared with."""

from dataclasses import dataclass

from camop.follow.framing import framing_point
from camop.optics import STILL, Angles, Goal, View
from camop.tracking.scene import Scene


@dataclass
class Pid:
    """rpi-deep-pantilt's law: the absolute angle is a PID of the error in pixels of a 320x320 picture.

    As there, it has no dead zone, and the last error keeps integrating until the next detection.
    """

    pan: tuple[float, float, float] = (0.05, 0.1, 0.0)  # Kp, Ki, Kd, from `make tune`
    tilt: tuple[float, float, float] = (0.15, 0.2, 0.0)
    _error: Angles = STILL
    _integral: Angles = STILL
    _time: float | None = None

    def steer(self, scene: Scene, view: View, now: float) -> Goal:
        elapsed, before = now - (now if self._time is None else self._time), self._error
        self._time = now
        self._integral = Angles(
            *(total + error * elapsed for total, error in zip(self._integral, before, strict=True))
        )
        if scene.target and scene.target.seen:
            (x, y), (middle, head_room) = scene.target.box.centre, framing_point(view.lens)
            self._error = Angles(
                320 * (x - middle) / view.lens.width, 320 * (head_room - y) / view.lens.height
            )
        axes = list(zip((self.pan, self.tilt), self._error, before, self._integral, strict=True))
        angles = (
            kp * e + ki * total + kd * (e - old) / max(elapsed, 0.01) for (kp, ki, kd), e, old, total in axes
        )
        # Its 100 Hz loop integrates between frames; here the board does that, at this velocity.
        return Goal(now, Angles(*angles), Angles(*(ki * e for (_, ki, _), e, _, _ in axes)))


class Motionless:
    def steer(self, scene: Scene, view: View, now: float) -> None:
        return None
