"""From a face to some numbers that say whose it is."""

from abc import ABC, abstractmethod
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


class Recognizer(ABC):
    name: str
    hash: str  # embeddings compare only where this is the same
    same: float  # the likeness of two pictures of one person
    known: float  # and of someone who may be given a name
    min_quality: float
    faces_run = 0  # the measure of its work

    @abstractmethod
    def embed(self, crop: Image) -> Portrait: ...

    def portrait(self, image: Image, face: Face) -> Portrait:
        self.faces_run += 1
        return self.embed(align(image, face.landmarks))

    def usable(self, portrait: Portrait) -> bool:
        """Junk resembles other junk, so a poor portrait must never be matched or enrolled."""
        return portrait.quality >= self.min_quality


class NeuralRecognizer(Recognizer):
    name = "neural"

    def __init__(self, threads: int = 1, folder: Path | None = None) -> None:
        self.network = Network("recognizer", SIDE, threads, folder)
        self.hash, thresholds = self.network.hash, self.network.thresholds
        self.same, self.known, self.min_quality = (
            thresholds["same"],
            thresholds["known"],
            thresholds["quality"],
        )

    def embed(self, crop: Image) -> Portrait:
        (output,) = self.network.run(crop)
        vector = output.at(0)
        length = float(np.linalg.norm(vector))
        return Portrait(crop, vector / max(length, 1e-6), length)
