"""What following needs of a pan/tilt head, whichever kind it is. Angles are the head's own."""

from bisect import bisect
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from camop.core.geometry import clamp
from camop.core.optics import Angles, Goal

POSES_KEPT = 400
FURTHEST_GUESS = 0.06  # seconds by which a pose is extrapolated past the last report


@dataclass(frozen=True, slots=True)
class HeadInfo:
    """What the head says of itself, in degrees and seconds."""

    motors: str
    low: Angles
    high: Angles
    speed: float
    acceleration: float
    build: str | None = None


class Head(Protocol):
    @property
    def info(self) -> HeadInfo | None: ...

    def aim(self, goal: Goal | None) -> None:
        """Send the head toward `goal`. None eases it to a stop."""

    def fence(self, low: Angles, high: Angles) -> None:
        """Have the head itself keep within these, so that they hold even if the host dies."""

    def pose_at(self, time: float) -> Angles:
        """Where the head was at that moment of the host's clock."""


class Connection(Head, Protocol):
    """A head that must be talked to. Any call may raise a CamopError, after which it is of no more use."""

    name: str
    state: str  # connecting, homing or ready
    last_pose: Angles

    def wait(self) -> None:
        """Sleep until the head says something, or briefly."""

    def service(self) -> None:
        """Read what has come, and say whatever is due."""

    def close(self) -> None: ...


class Report(NamedTuple):
    time: float
    pan: float
    tilt: float
    pan_speed: float
    tilt_speed: float


class Reports(deque[Report]):
    def __init__(self) -> None:
        super().__init__(maxlen=POSES_KEPT)

    def pose_at(self, moment: float) -> Angles:
        index = bisect(self, (moment,))
        a = self[max(index - 1, 0)]
        if 0 < index < len(self):
            b = self[index]
            share = (moment - a.time) / (b.time - a.time)
            return Angles(a.pan + share * (b.pan - a.pan), a.tilt + share * (b.tilt - a.tilt))
        ahead = clamp(moment - a.time, 0, FURTHEST_GUESS)
        return Angles(a.pan + a.pan_speed * ahead, a.tilt + a.tilt_speed * ahead)
