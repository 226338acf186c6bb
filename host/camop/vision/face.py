"""A face found in a picture."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import atan2, degrees, dist, hypot

from camop.core.geometry import Array, Box, Point, clamp

ASPECT = 1.28  # a frontal face's height over its width
# Least squares on the network's faces: its size from two spans, and its centre from eyes, nose and mouth.
SIZE, CENTRE = (0.679, 1.8), (1.203, -1.223, 1.02)
# From illegible to wholly legible: a size in pixels; a score; the eyes apart, in sizes.
LARGE, PLAIN, FRONTAL = (12, 40), (0.6, 0.8), (0.2, 0.33)


@dataclass(frozen=True, slots=True)
class Face:
    box: Box
    score: float
    landmarks: tuple[Point, ...]  # eyes, nose, mouth corners; of each pair, the picture's left first

    @property
    def roll(self) -> float:
        """Degrees by which the line of the eyes leans, clockwise."""
        (x0, y0), (x1, y1) = self.landmarks[:2]
        return degrees(atan2(y1 - y0, x1 - x0))

    @property
    def legibility(self) -> float:
        """From 0 to 1. Tiny faces, profiles and the backs of heads look alike whoever they are."""
        size = self.box.size
        measures = (size, LARGE), (self.score, PLAIN), (dist(*self.landmarks[:2]) / size, FRONTAL)
        return min(clamp((value - none) / (full - none), 0, 1) for value, (none, full) in measures)


def framing(marks: Array, score: float) -> Face:
    """The face with these landmarks, boxed as the network would on average."""
    (eyes, nose, mouth), points = (marks[:2].mean(0), marks[2], marks[3:].mean(0)), marks.tolist()
    size = SIZE[0] * dist(*points[:2]) + SIZE[1] * dist(eyes, mouth)
    x, y = (CENTRE[0] * eyes + CENTRE[1] * nose + CENTRE[2] * mouth).tolist()
    return Face(Box.around((x, y), size / ASPECT**0.5, size * ASPECT**0.5), score, tuple(map(tuple, points)))


def same_face(a: Box, b: Box, overlap: float) -> bool:
    """Whether two boxes are one face: they coincide, or one is a part of the other."""
    common = a.common_area(b)
    return common > 0 and (
        common > overlap * (a.area + b.area - common) or common > 0.8 * min(a.area, b.area)
    )


def distinct(faces: Iterable[Face], overlap: float) -> list[Face]:
    """The best-scoring face of each heap, best first."""
    kept: list[Face] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if not any(same_face(face.box, other.box, overlap) for other in kept):
            kept.append(face)
    return kept


def main_face(faces: Iterable[Face], picture: Box) -> Face | None:
    """The face that a portrait is of: large, and near the middle."""
    x, y = picture.centre

    def prominence(face: Face) -> float:
        fx, fy = face.box.centre
        return face.box.size / (1 + 8 * hypot((fx - x) / picture.w, (fy - y) / picture.h))

    return max(faces, key=prominence, default=None)
