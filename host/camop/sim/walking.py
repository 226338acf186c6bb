"""People's paths through the studio."""

from math import copysign, degrees, radians, sin, sqrt, tau
from random import Random
from typing import NamedTuple

from camop.core.geometry import clamp

STEP = 0.02
ACCELERATION = 2.5  # m/s^2: a brisk start or stop
STRIDE, BOB = 0.7, 0.012  # metres
TURNING = 0.5  # seconds to turn one's back


class Place(NamedTuple):
    bearing: float  # degrees
    distance: float  # metres
    height: float  # of the face, in metres above the camera
    turned: float = 0.0


class Walker:
    """Build a path by calling `go` and `stand` in order, then read it with `at`."""

    def __init__(
        self, random: Random, bearing: float, distance: float, height: float, sway: float = 0.03
    ) -> None:
        self._bearing, self._distance, self._height, self._sway = bearing, distance, height, sway
        self._speed = self._walked = self._turned = 0.0
        self._rhythms = [
            (random.uniform(low, high), random.uniform(0, tau)) for low, high in ((0.12, 0.25), (0.3, 0.5))
        ]
        self._places: list[Place] = []
        self.facing = True
        self._record()

    @property
    def time(self) -> float:
        return (len(self._places) - 1) * STEP

    @property
    def bearing(self) -> float:
        return self._bearing

    def at(self, time: float) -> Place:
        index, share = divmod(clamp(time, 0, self.time) / STEP, 1)
        a, b = self._places[int(index)], self._places[min(int(index) + 1, len(self._places) - 1)]
        if abs(b.bearing - a.bearing) > 90:  # `appear` passes through nowhere
            return a
        return Place(*(x + share * (y - x) for x, y in zip(a, b, strict=True)))

    def go(self, bearing: float, speed: float, distance: float | None = None) -> "Walker":
        """Walk there and just stop. Going on at once, the other way, is a sudden reversal."""
        start, near = self._bearing, self._distance
        while abs(left := radians(bearing - self._bearing) * self._distance) > 0.02:
            self._step(copysign(min(speed, sqrt(1.8 * ACCELERATION * abs(left))), left))
            if distance is not None:
                self._distance = near + (distance - near) * clamp(
                    (self._bearing - start) / (bearing - start), 0, 1
                )
        return self

    def stand(self, seconds: float) -> "Walker":
        for _ in range(round(seconds / STEP)):
            self._step(0)
        return self

    def until(self, time: float) -> "Walker":
        return self.stand(time - self.time)

    def appear(self, bearing: float) -> "Walker":
        """Be somewhere else at once, as by a corridor behind the camera."""
        self._bearing = bearing
        return self

    def seconds_to(self, bearing: float, speed: float) -> float:
        """How long it takes to pass `bearing` from a standstill."""
        return abs(radians(bearing - self._bearing)) * self._distance / speed + speed / ACCELERATION / 2

    def _step(self, wanted: float) -> None:
        self._speed += clamp(wanted - self._speed, -ACCELERATION * STEP, ACCELERATION * STEP)
        self._bearing += degrees(self._speed * STEP / self._distance)
        self._walked += abs(self._speed) * STEP
        self._turned = clamp(self._turned + (-1 if self.facing else 1) * STEP / TURNING, 0, 1)
        self._record()

    def _record(self) -> None:
        slow, quick = (sin(tau * rate * len(self._places) * STEP + phase) for rate, phase in self._rhythms)
        sway = degrees(self._sway * (0.75 * slow + 0.25 * quick) / self._distance)
        height = self._height + BOB * sin(tau * self._walked / STRIDE) + 0.15 * self._sway * quick
        self._places.append(Place(self._bearing + sway, self._distance, height, self._turned))
