"""Picking a person by a pixel of their body."""

from collections.abc import Sequence
from math import isfinite
from typing import NamedTuple

from camop.core.geometry import Box, Point, clamp
from camop.errors import CamopError
from camop.tracking.scene import Sighting

GRACE = 0.3  # seconds for which a pick looks for someone in its place
SLACK = 0.1  # of a body's size, by which a pick may miss it


class Spot(NamedTuple):
    """A pixel of the upright picture, so many seconds into a video."""

    x: float
    y: float
    time: float = 0.0

    @classmethod
    def parse(cls, text: str) -> "Spot":
        numbers = [float(part) for part in text.split(",")]
        if len(numbers) not in (2, 3) or not all(isfinite(number) and number >= 0 for number in numbers):
            raise ValueError(text)
        return cls(*numbers)

    def __str__(self) -> str:
        return f"{self.x:g},{self.y:g} at {self.time:g} s"

    def check(self, picture: Box) -> None:
        if not picture.holds((self.x, self.y)):
            raise CamopError(
                f"The pick {self} is outside the picture, which is {picture.w:g}x{picture.h:g}."
                " Give a pixel of the person's body, counted from the top left."
            )

    def nobody(self) -> CamopError:
        cure = "Give a pixel of the person's body, and a time at which they are in plain view."
        return CamopError(f"Nobody was found to pick at {self}. {cure}")


def person_at(people: Sequence[Sighting], point: Point) -> Sighting | None:
    """Of those whose bodies hold the point, the one whose line from head to middle is nearest."""

    def off(person: Sighting) -> float:
        head, middle, here = (complex(*it) for it in (person.box.centre, person.body.centre, point))
        along = clamp(((here - head) / (middle - head or 1)).real, 0, 1)
        return abs(here - head - along * (middle - head)) / person.body.size

    def holds(person: Sighting) -> bool:
        body = person.body
        return Box.around(body.centre, (1 + SLACK) * body.w, (1 + SLACK) * body.h).holds(point)

    return min(filter(holds, people), key=off, default=None)
