"""Parts of the room, in angles, so that they stay put as the head turns."""

from typing import NamedTuple

from camop.core.geometry import clamp
from camop.core.optics import Angles, Goal

BRAKING = 0.3  # seconds; the board carries on at the last speed until it hears again


class Zone(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float

    @classmethod
    def around(cls, centre: Angles, reach: float = 0.0) -> "Zone":
        return cls(centre.pan - reach, centre.pan + reach, centre.tilt - reach, centre.tilt + reach)

    @classmethod
    def between(cls, a: Angles, b: Angles) -> "Zone":
        return cls.around(a).joined(cls.around(b))

    @property
    def span(self) -> float:
        return max(self.right - self.left, self.top - self.bottom)

    def holds(self, angles: Angles) -> bool:
        return self.left <= angles.pan <= self.right and self.bottom <= angles.tilt <= self.top

    def overlaps(self, other: "Zone") -> bool:
        across = self.left <= other.right and other.left <= self.right
        return across and self.bottom <= other.top and other.bottom <= self.top

    def nearest(self, angles: Angles) -> Angles:
        return Angles(clamp(angles.pan, self.left, self.right), clamp(angles.tilt, self.bottom, self.top))

    def joined(self, other: "Zone") -> "Zone":
        left, bottom = min(self.left, other.left), min(self.bottom, other.bottom)
        return Zone(left, max(self.right, other.right), bottom, max(self.top, other.top))

    def within(self, other: "Zone") -> "Zone":
        return Zone.between(
            other.nearest(Angles(self.left, self.bottom)), other.nearest(Angles(self.right, self.top))
        )

    def confine(self, goal: Goal) -> Goal:
        """The goal inside the zone, and slow enough toward each edge to stop there."""
        pan, tilt = self.nearest(goal.angles)
        pan_speed = clamp(goal.velocity.pan, (self.left - pan) / BRAKING, (self.right - pan) / BRAKING)
        tilt_speed = clamp(goal.velocity.tilt, (self.bottom - tilt) / BRAKING, (self.top - tilt) / BRAKING)
        return Goal(goal.time, Angles(pan, tilt), Angles(pan_speed, tilt_speed))
