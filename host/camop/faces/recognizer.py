"""From a face to 512 numbers that say whose it is."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from camop.faces.align import SIDE, align
from camop.faces.face import Face
from camop.faces.network import Network
from camop.geometry import Array, Image


@dataclass(frozen=True, slots=True, eq=False)
class Portrait:
    """An aligned face and what the recognizer makes of it."""

    crop: Image
    embedding: Array  # of length 1
    quality: float  # about 0.9 for a good face, 0.6 to 0.7 for something that is no face

    def likeness(self, other: "Portrait") -> float:
        return float(self.embedding @ other.embedding)


class Recognizer:
    def __init__(self, threads: int = 1, folder: Path | None = None) -> None:
        self.network = Network("recognizer", SIDE, threads, folder)
        self.hash = self.network.hash
        self.same = self.network.thresholds["same"]
        self.known = self.network.thresholds["known"]
        self.min_quality = self.network.thresholds["quality"]

    def portrait(self, image: Image, face: Face) -> Portrait:
        return self.embed(align(image, face.landmarks))

    def embed(self, crop: Image) -> Portrait:
        (output,) = self.network.run(crop)
        vector = output.at(0)
        length = float(np.linalg.norm(vector))
        return Portrait(crop, vector / max(length, 1e-6), length)

    def usable(self, portrait: Portrait) -> bool:
        """Junk resembles other junk, so a poor portrait must never be matched or enrolled."""
        return portrait.quality >= self.min_quality
