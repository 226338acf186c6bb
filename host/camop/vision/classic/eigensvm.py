"""Eigenfaces with a linear SVM, trained on the gallery itself, after evening out the light."""

from collections.abc import Sequence

import cv2
import numpy as np

from camop.core.geometry import Array, Image
from camop.errors import CamopError

SIDE, BLOCK, FEATURES = 64, 2, 80
NOISE = 4  # grey levels
MOST_PEOPLE, MOST_FACES = 200, 5000  # an SVM for each pair of people is trained at every start


def compensated(channel: Array, block: int = BLOCK) -> Array:
    """Each block's darkest pixel tells the light that falls there. Subtract that, and equalise to 0..255.

    Light multiplies, so it is subtracted from the logarithm of the brightness.
    """
    (height, width), levels = channel.shape, np.log(channel + np.float32(NOISE))
    darkest = levels.reshape(height // block, block, width // block, block).min((1, 3))
    rest = levels - cv2.resize(darkest, (width, height), interpolation=cv2.INTER_LINEAR)
    _, steps, counts = np.unique(rest.round(3), return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[steps].reshape(height, width) * 255 / rest.size)


def inner(crop: Image) -> Image:
    """An aligned face from brow to chin, without the hair and the room."""
    return crop[26:110, 18:94]


class EigenSvm:
    def __init__(
        self,
        faces: Sequence[tuple[str, Image]],
        features: int = FEATURES,
        colour: bool = False,
        compensate: bool = True,
    ) -> None:
        self.names = list(dict.fromkeys(name for name, _ in faces))
        if len(self.names) > MOST_PEOPLE or len(faces) > MOST_FACES:
            raise CamopError(
                f"Eigenfaces take up to {MOST_PEOPLE} people and {MOST_FACES:,} faces. Use `--method neural`."
            )
        self._colour, self._compensate = colour, compensate
        self._labels = np.array([self.names.index(name) for name, _ in faces], np.int32)
        pixels = np.array([self._pixels_of(face) for _, face in faces])
        self._mean, self._standard = pixels.mean(0), _standardised(pixels)
        self._svm = cv2.ml.SVM.create()
        if len(self.names) > 1:
            self._eigenfaces = _principal(pixels - self._mean, features)
            self._svm.setKernel(cv2.ml.SVM_LINEAR)
            self._svm.setTermCriteria((cv2.TERM_CRITERIA_MAX_ITER + cv2.TERM_CRITERIA_EPS, 100_000, 1e-3))
            self._svm.train((pixels - self._mean) @ self._eigenfaces, cv2.ml.ROW_SAMPLE, self._labels)

    def identify(self, face: Image) -> tuple[str, float]:
        """The SVM's choice, and the correlation with the likest face of that person."""
        pixels, label = self._pixels_of(face), 0
        if len(self.names) > 1:
            label = int(self._svm.predict((pixels - self._mean)[None] @ self._eigenfaces)[1][0, 0])
        return self.names[label], float((self._standard[self._labels == label] @ _standardised(pixels)).max())

    def beyond_strangers(self) -> float:
        """A score three deviations above what the faces get from the likest of somebody else's."""
        if len(self.names) < 2:
            return 0.0
        others = np.where(self._labels[:, None] == self._labels, -1, self._standard @ self._standard.T).max(1)
        return float(others.mean() + 3 * others.std())

    def _pixels_of(self, face: Image) -> Array:
        face = cv2.resize(face.astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        channels = cv2.split(face) if self._colour else [cv2.cvtColor(face, cv2.COLOR_RGB2GRAY)]
        return (
            np.ravel([compensated(c) if self._compensate else c for c in channels]).astype(np.float32) / 255
        )


def _standardised(pixels: Array) -> Array:
    """So that a product of two is their correlation."""
    centred = pixels - pixels.mean(-1, keepdims=True)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-6))


def _principal(centred: Array, count: int) -> Array:
    """The first components as columns, by way of the faces' products with each other: there are few faces."""
    from scipy.linalg import eigh

    last = len(centred) - 1
    _, mixtures = eigh(centred @ centred.T, subset_by_index=(max(1, last + 1 - count), last))
    components = centred.T @ mixtures
    return np.asarray(components / np.maximum(np.linalg.norm(components, axis=0), 1e-3), np.float32)
