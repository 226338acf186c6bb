"""Between pixels and room angles. Pan grows to the right and tilt upward, in degrees."""

from dataclasses import dataclass, field
from math import atan, atan2, cos, degrees, hypot, radians, sin, tan
from typing import NamedTuple

from camop.core.geometry import Box, Image, Point


class Angles(NamedTuple):
    pan: float
    tilt: float

    def distance(self, other: "Angles") -> float:
        return hypot(self.pan - other.pan, self.tilt - other.tilt)


STILL = Angles(0.0, 0.0)


class Goal(NamedTuple):
    """Where the head should point at `time`, and how that moves, in degrees a second."""

    time: float
    angles: Angles
    velocity: Angles = STILL


@dataclass(frozen=True, slots=True)
class Lens:
    """A ray at angle a from the axis lands `focal * tan(bend * a) / bend` pixels from the centre.

    A `bend` of 1 is a pinhole; less gives the barrel distortion of a wide lens.
    """

    width: int
    height: int
    field_of_view: float = 62.0  # across
    bend: float = 1.0
    roll: float = 0.0  # degrees by which the room's horizon leans clockwise in the picture
    focal: float = field(init=False)

    def __post_init__(self) -> None:
        edge = tan(self.bend * radians(self.field_of_view / 2)) / self.bend
        object.__setattr__(self, "focal", self.width / 2 / edge)

    @property
    def picture(self) -> Box:
        return Box(0, 0, self.width, self.height)

    def degrees(self, pixels: float) -> float:
        """The angle that a short length spans, near the centre."""
        return degrees(pixels / self.focal)

    def ray(self, point: Point) -> tuple[float, float, float]:
        """The unit vector (right, up, ahead) through a pixel."""
        x, y = point[0] - self.width / 2, point[1] - self.height / 2
        off_axis = atan(self.bend * hypot(x, y) / self.focal) / self.bend
        around = atan2(y, x) - radians(self.roll)
        return sin(off_axis) * cos(around), -sin(off_axis) * sin(around), cos(off_axis)

    def pixel(self, right: float, up: float, ahead: float) -> Point:
        """Where a ray lands. One from behind the camera lands far outside the picture."""
        radius = self.focal * tan(min(self.bend * atan2(hypot(right, up), ahead), 1.5)) / self.bend
        around = atan2(-up, right) + radians(self.roll)
        return self.width / 2 + radius * cos(around), self.height / 2 + radius * sin(around)


class View(NamedTuple):
    """A lens, pointing somewhere."""

    lens: Lens
    pose: Angles = STILL

    @classmethod
    def fixed(cls, image: Image) -> "View":
        """For a recording, of whose camera nothing is known."""
        return cls(Lens(image.shape[1], image.shape[0]))

    def to_room(self, point: Point) -> Angles:
        right, up, ahead = self.lens.ray(point)
        up, ahead = _turned(up, ahead, self.pose.tilt)
        return Angles(self.pose.pan + degrees(atan2(right, ahead)), degrees(atan2(up, hypot(right, ahead))))

    def to_pixel(self, angles: Angles) -> Point:
        pan, tilt = radians(angles.pan - self.pose.pan), radians(angles.tilt)
        up, ahead = _turned(sin(tilt), cos(tilt) * cos(pan), -self.pose.tilt)
        return self.lens.pixel(cos(tilt) * sin(pan), up, ahead)


def _turned(up: float, ahead: float, tilt: float) -> tuple[float, float]:
    s, c = sin(radians(tilt)), cos(radians(tilt))
    return up * c + ahead * s, ahead * c - up * s
