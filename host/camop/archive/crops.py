"""A track's faces as they are stored, and the one embedding that stands for them."""

from collections.abc import Sequence

import cv2
import numpy as np

from camop.core.geometry import Array, Image
from camop.errors import CamopError
from camop.vision.recognizer import AlignedFace

QUALITY = 90


def to_jpeg(crop: Image) -> bytes:
    settings = [cv2.IMWRITE_JPEG_QUALITY, QUALITY]
    return cv2.imencode(".jpg", cv2.cvtColor(crop, cv2.COLOR_RGB2BGR), settings)[1].tobytes()


def from_jpeg(jpeg: bytes) -> Image:
    if (crop := cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)) is None:
        raise CamopError("A face in the index is damaged. Run `camop index --afresh` on its folders.")
    return np.asarray(crop)


def blend(portraits: Sequence[AlignedFace]) -> Array:
    """The better a face, the more it counts."""
    total = np.sum([portrait.embedding * portrait.quality**4 for portrait in portraits], axis=0)
    return np.asarray(total / max(float(np.linalg.norm(total)), 1e-9), np.float32)
