"""Controllers that exist only to be compared with."""

from dataclasses import dataclass

from camop.core.optics import STILL, Angles, Goal, View
from camop.follow.framing import framing_point
from camop.tracking.scene import Scene


@dataclass
class Pid:
    """rpi-deep-pantilt's law: the absolute angle is a PID of the error in pixels of a 320x320 picture.

    As there, it has no dead zone, and the last error keeps integrating until the next detection.
    """

    kp: float = 0.00802  # from `make tune`
    ki: float = 0.761
    kd: float = 0.00209
    _error: Angles = STILL
    _integral: Angles = STILL
    _time: float | None = None

    def steer(self, scene: Scene, view: View, now: float) -> Goal:
        elapsed, before = now - (now - 0.1 if self._time is None else self._time), self._error
        self._time = now
        self._integral = Angles(
            *(total + error * elapsed for total, error in zip(self._integral, before, strict=True))
        )
        if scene.target and scene.target.seen:
            (x, y), (middle, head_room) = scene.target.box.centre, framing_point(view.lens)
            self._error = Angles(
                320 * (x - middle) / view.lens.width, 320 * (head_room - y) / view.lens.height
            )
        angles, speeds = [], []
        # A pixel of the squeezed picture spans less tilt than pan, and the gains allow for that.
        shares = (1, view.lens.height / view.lens.width)
        for share, error, old, total in zip(shares, self._error, before, self._integral, strict=True):
            angles.append(
                share * (self.kp * error + self.ki * total + self.kd * (error - old) / max(elapsed, 0.01))
            )
            speeds.append(
                share * self.ki * error
            )  # its 100 Hz loop integrates between frames; here the board does
        return Goal(now, Angles(*angles), Angles(*speeds))


class Motionless:
    def steer(self, scene: Scene, view: View, now: float) -> None:
        return None
