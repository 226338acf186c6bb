"""Eigenfaces: the recognizer that stands in when there is no network. It knows far less, so it is strict."""

import cv2
import numpy as np

from camop.core.geometry import Array, Image
from camop.vision.npz_models import learnt
from camop.vision.recognizer import AlignedFace, Recognizer

SIDE = 64
HOG = cv2.HOGDescriptor((SIDE, SIDE), (16, 16), (8, 8), (8, 8), 12, _signedGradient=True)
GOOD, BLANK = 0.85, 4.0  # it cannot judge quality, except by the grey levels of deviation


def gradients(crop: Image) -> Array:
    """Of the inner face alone, since hair and background are alike in one room. They ignore the light."""
    inner = cv2.resize(
        cv2.cvtColor(crop[30:108, 20:92], cv2.COLOR_RGB2GRAY), (SIDE, SIDE), interpolation=cv2.INTER_AREA
    )
    inner = cv2.GaussianBlur(inner, (0, 0), 0.8)
    return np.sqrt(np.add(HOG.compute(inner), HOG.compute(cv2.flip(inner, 1))))


class Eigenfaces(Recognizer):
    name = hash = "eigenfaces"
    decade, min_quality, stored = 0.085, GOOD / 2, False

    def __init__(self, model: dict[str, Array] | None = None) -> None:
        model = model or learnt("eigenfaces")
        self._mean, self._faces = model["mean"], model["faces"]
        self.same, self.known = model["thresholds"].tolist()

    def embed(self, crop: Image) -> AlignedFace:
        vector = (gradients(crop) - self._mean) @ self._faces
        return AlignedFace(
            crop, vector / max(np.linalg.norm(vector), 1e-6), GOOD * bool(crop[30:108, 20:92].std() > BLANK)
        )
