"""Between the board's angles and the room's: how the head is wired, and how it lags."""

from dataclasses import dataclass

from camop.core.geometry import clamp
from camop.core.optics import STILL, Angles, Goal, Lens
from camop.core.zones import Zone
from camop.media.frame import Frame
from camop.ptz.interface import Head

USUAL_MOTOR_LAG = {"servo": 0.05, "stepper": 0.0, "visca": 0.0}
ANYWHERE = Zone(-360, 360, -360, 360)


@dataclass(frozen=True)
class Calibration:
    """In degrees and seconds. Pairs are for the room's pan and tilt."""

    swapped: bool = False
    signs: tuple[int, int] = (1, 1)
    roll: float = 0.0
    field_of_view: float = 62.0
    bend: float = 1.0
    backlash: tuple[float, float] = (0.0, 0.0)
    latency: float = 0.1  # from the board's move until a frame that shows it arrives
    motor_lag: float = 0.0  # the part of that before the exposure

    def lens(self, width: int, height: int) -> Lens:
        return Lens(width, height, self.field_of_view, self.bend, self.roll)

    def exposure(self, frame: Frame) -> float:
        return frame.time - self.latency + self.motor_lag if frame.exposed is None else frame.exposed

    def to_room(self, board: Angles) -> Angles:
        pan, tilt = board[::-1] if self.swapped else board
        return Angles(pan * self.signs[0], tilt * self.signs[1])

    def to_board(self, room: Angles) -> Angles:
        pan, tilt = room.pan * self.signs[0], room.tilt * self.signs[1]
        return Angles(tilt, pan) if self.swapped else Angles(pan, tilt)


class Mount:
    """The pan/tilt head in room angles. With no head it is a fixed camera."""

    def __init__(
        self, head: Head | None, calibration: Calibration, limits: Zone = ANYWHERE, home: Angles = STILL
    ) -> None:
        self._head, self.calibration = head, calibration
        self._pose: Angles | None = None
        info = head and head.info
        travel = Zone.between(*map(calibration.to_room, (info.low, info.high))) if info else Zone(0, 0, 0, 0)
        self.reach = limits.within(travel)
        self.home = self.reach.nearest(home)
        if head:
            left, right, bottom, top = self.reach
            fence = Zone.between(*map(calibration.to_board, (Angles(left, bottom), Angles(right, top))))
            head.fence(Angles(fence.left, fence.bottom), Angles(fence.right, fence.top))

    def driven_at(self, time: float) -> Angles:
        """Where the motors were being driven to."""
        return self.calibration.to_room(self._head.pose_at(time)) if self._head else STILL

    def pose_at(self, exposure: float) -> Angles:
        """Where the camera truly pointed. Ask in order of time: slack makes it depend on the way there."""
        driven = self.driven_at(exposure - self.calibration.motor_lag)
        places = zip(self._pose or driven, driven, self.calibration.backlash, strict=True)
        self._pose = Angles(*(clamp(was, now - slack / 2, now + slack / 2) for was, now, slack in places))
        return self._pose

    def aim(self, goal: Goal | None) -> None:
        if self._head:
            to_board = self.calibration.to_board
            self._head.aim(goal and Goal(goal.time, to_board(goal.angles), to_board(goal.velocity)))
