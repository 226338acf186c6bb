"""From a face to some numbers that say whose it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from camop.core.geometry import Array, Image
from camop.vision.align import SIDE, align
from camop.vision.face import Face
from camop.vision.litert import Network, Output
from camop.vision.npz_models import learnt

POOR, NEAR_MISS = 0.08, 0.2  # of quality above the least; of score below the threshold
# The network finds infants alike, and blurred or tiny faces too. What two share of that is taken off.
USUAL_NUISANCE, NUISANCE_WEIGHT = 0.06, 1.5


@dataclass(frozen=True, slots=True, eq=False)
class AlignedFace:
    """An aligned face and what the recognizer makes of it."""

    crop: Image
    embedding: Array  # of length 1
    quality: float  # about 0.9 for a good face, 0.6 to 0.7 for something that is no face
    looks: Array | None = None  # what the inner layers saw, if that was asked for

    def similarity(self, other: "AlignedFace") -> float:
        return float(self.embedding @ other.embedding)


class Recognizer(ABC):
    name: str
    hash: str  # embeddings compare only where this is the same
    same: float  # the similarity of two pictures of one person
    known: float  # and of someone who may be given a name
    decade: float  # the rise in a threshold that makes false accepts ten times rarer
    min_quality: float
    stored = True  # whether the gallery keeps its embeddings
    faces_run = 0  # the measure of its work

    @abstractmethod
    def embed(self, crop: Image) -> AlignedFace: ...

    def portrait(self, image: Image, face: Face) -> AlignedFace:
        self.faces_run += 1
        return self.embed(align(image, face.landmarks))

    def usable(self, portrait: AlignedFace) -> bool:
        """Junk resembles other junk, so a poor portrait must never be matched or enrolled."""
        return portrait.quality >= self.min_quality

    def nuisance(self, embeddings: Array) -> Array:
        """The part of each embedding that says what kind of picture it is, and not whose."""
        return embeddings[..., :0]

    def similarity_to(self, faces: Array) -> Callable[[Array], Array]:
        """A function that scores one embedding, or several, against each of these."""
        theirs = self.nuisance(faces).T
        return lambda embeddings: embeddings @ faces.T - _discount(self.nuisance(embeddings) @ theirs)

    def verdict(self, score: float, threshold: float, *portraits: AlignedFace) -> bool | None:
        """Whether that score makes them one person. None: no telling, as poor faces score low."""
        spare = min(portrait.quality for portrait in portraits) - self.min_quality
        most_nuisance = max(np.square(self.nuisance(portrait.embedding)).sum() for portrait in portraits)
        doubt = max(NEAR_MISS * (spare < POOR), float(_discount(most_nuisance)))
        if spare < 0 or threshold - doubt < score < threshold:
            return None
        return score >= threshold


class NeuralRecognizer(Recognizer):
    name = "neural"

    def __init__(
        self, threads: int = 1, folder: Path | None = None, rewire: Callable[[bytes], bytes] = bytes
    ) -> None:
        self.network = Network("recognizer", (SIDE, SIDE), threads, folder, rewire)
        self.hash, thresholds = self.network.hash, self.network.thresholds
        self.same, self.known = thresholds["same"], thresholds["known"]
        self.decade, self.min_quality = thresholds["decade"], thresholds["quality"]

    def embed(self, crop: Image) -> AlignedFace:
        return self._portrait(crop, self.network.run(crop))

    def nuisance(self, embeddings: Array) -> Array:
        return np.asarray(embeddings @ self._nuisance_directions)

    @cached_property
    def _nuisance_directions(self) -> Array:
        model = learnt("murk")
        return np.asarray(model["directions"].T * (model["recognizer"] == self.hash))

    def _portrait(self, crop: Image, outputs: list[Output]) -> AlignedFace:
        vector = outputs[-1].at(0)
        length = float(np.linalg.norm(vector))
        return AlignedFace(crop, vector / max(length, 1e-6), length)


def _discount(shared_nuisance: Array) -> Array:
    return np.asarray(NUISANCE_WEIGHT * np.maximum(shared_nuisance - USUAL_NUISANCE, 0))
