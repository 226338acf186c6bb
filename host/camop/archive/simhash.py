"""An embedding in 64 bytes. The bits in which two differ give their angle, closely enough to shortlist by."""

from functools import cache
from math import acos, pi

import cv2
import numpy as np

from camop.core.geometry import Array

BITS = 512
SLACK = 30  # bits: nearly three standard deviations


@cache
def _planes(length: int) -> Array:
    """They are part of the format. NumPy promises that this generator's numbers will never change."""
    signs = np.unpackbits(np.frombuffer(np.random.RandomState(1).bytes(BITS * length // 8), np.uint8))
    return signs.reshape(BITS, length).astype(np.float32) - 0.5


def sketch(vector: Array) -> bytes:
    return np.packbits(_planes(len(vector)) @ vector > 0).tobytes()


def shortlist(sketches: bytes | bytearray, vector: Array, similarity: float) -> list[int]:
    """Which of the sketches, laid end to end, may be so like the vector."""
    if not sketches:
        return []
    wanted, others = (np.frombuffer(s, np.uint8).reshape(-1, BITS // 8) for s in (sketch(vector), sketches))
    distances = cv2.batchDistance(others, wanted, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=1)[0][:, 0]
    return list(map(int, np.flatnonzero(distances <= BITS * acos(similarity) / pi + SLACK)))
