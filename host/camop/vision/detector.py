"""What every face detector offers: one look at a region, or a thorough search of a photo."""

from abc import ABC, abstractmethod
from math import ceil
from typing import NamedTuple

from camop.core.geometry import Box, Image
from camop.vision.align import SIDE, TEMPLATE
from camop.vision.face import Face, main_face

MOST_PIXELS = 2_000_000  # a larger photo is searched at this size


class Roi(NamedTuple):
    """A region of a picture in whole pixels, and the size (multiples of 32) at which the network sees it."""

    region: Box
    width: int
    height: int

    @classmethod
    def over(cls, region: Box, scale: float) -> "Roi":
        """`region` at `scale`, grown right and down to a size that the network takes."""
        width, height = (32 * max(1, ceil(side * scale / 32 - 1e-6)) for side in region[2:])
        w, h = (max(1, round(side / scale)) for side in (width, height))
        return cls(Box(round(region.x), round(region.y), w, h), width, height)


class Detector(ABC):
    name: str
    pixels_run = 0  # the measure of its work
    min_score = 0.5
    overlap = 0.4  # the IoU at which two boxes are one face

    @abstractmethod
    def look(self, image: Image, look: Roi, min_score: float) -> list[Face]:
        """The faces in one region, best first, in the whole picture's pixels."""

    @abstractmethod
    def detect(self, image: Image, min_score: float | None = None) -> list[Face]:
        """Every face of a photo of any size, best first."""

    def detect_cropped(self, image: Image) -> Face:
        """The face of a picture that is one face already. If none is seen, it is taken as aligned."""
        picture = Box.of(image)
        side = 1.5 * max(picture.w, picture.h)
        look = Roi.over(Box.around(picture.centre, side, side), 128 / side)
        filling = [face for face in self.look(image, look, 0.3) if face.box.size > picture.size / 3]
        usual = tuple((x * picture.w / SIDE, y * picture.h / SIDE) for x, y in TEMPLATE)
        return main_face(filling, picture) or Face(picture, 0.0, usual)
