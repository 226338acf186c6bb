"""A face found in a picture."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import atan2, degrees, hypot

from camop.geometry import Box, Point

ASPECT = 1.28  # a frontal face's height over its width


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
