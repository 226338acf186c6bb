"""Pictures, and boxes in them. Pixel (0, 0) spans 0 to 1; x runs right and y down."""

from math import sqrt
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

Image: TypeAlias = NDArray[Any]  # uint8, height x width x RGB
Array: TypeAlias = NDArray[Any]
Point: TypeAlias = tuple[float, float]


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


class Box(NamedTuple):
    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, centre: Point, w: float, h: float) -> "Box":
        return cls(centre[0] - w / 2, centre[1] - h / 2, w, h)

    @classmethod
    def of(cls, image: Image) -> "Box":
        return cls(0, 0, image.shape[1], image.shape[0])

    @property
    def centre(self) -> Point:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def area(self) -> float:
        return self.w * self.h

    @property
    def size(self) -> float:
        return sqrt(self.w * self.h)

    def holds(self, point: Point) -> bool:
        return 0 <= point[0] - self.x <= self.w and 0 <= point[1] - self.y <= self.h

    def common_area(self, other: "Box") -> float:
        w = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        h = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        return w * h if w > 0 and h > 0 else 0.0

    def within(self, other: "Box") -> "Box":
        """The part inside the other, which may have no area."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.x + self.w, other.x + other.w), min(self.y + self.h, other.y + other.h)
        return Box(x, y, max(right - x, 0), max(bottom - y, 0))

    def iou(self, other: "Box") -> float:
        common = self.common_area(other)
        return common and common / (self.area + other.area - common)

    def share_inside(self, other: "Box") -> float:
        return self.common_area(other) / self.area
