"""People cut out of photos and clips, to stand in the studio."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.errors import CamopError
from camop.media.inputs import files_of, pictures_of
from camop.media.video import is_video
from camop.tracking.tile_scheduler import around
from camop.vision.detector import Detector
from camop.vision.face import ASPECT, main_face

# A cut-out runs from above the head to the waist. Lengths are in face widths from the face's centre.
FACE_METRES = 0.16
UNIT = 80  # pixels a face width
LEFT, TOP, WIDTH, HEIGHT = -1.6, -1.2, 3.2, 5.0
CHIN = round((0.85 - TOP) * UNIT)
CLIP_STEP, PHOTO_STEP, MOST_PICTURES = 0.1, 4.0, 60


@dataclass(frozen=True, eq=False)
class Sprite:
    pictures: list[Image]
    step: float  # seconds for which each shows
    files: tuple[Path, ...] = ()

    @classmethod
    def load(cls, path: Path, detector: Detector) -> "Sprite":
        files = files_of(path)
        faces = list(islice((face for file in files for face in _faces_of(file, detector)), MOST_PICTURES))
        if not faces:
            raise CamopError(f"{path}: no face found. Give a photo, a folder or a video of one person.")
        step = CLIP_STEP if any(map(is_video, files)) else PHOTO_STEP
        return cls(faces, step, tuple(files))

    def at(self, time: float, turned: float = 0.0) -> Image:
        """Plays to and fro. At `turned` 1, the back of the head shows."""
        count = len(self.pictures)
        index = int(time / self.step) % (2 * count)
        picture = self.pictures[min(index, 2 * count - 1 - index)]
        return _turned(picture, turned, self.pictures[0]) if turned else picture

    def dressed_like(self, other: "Sprite") -> "Sprite":
        clothes = other.pictures[0][CHIN:, ::-1]
        dressed = [
            np.vstack([p[:CHIN], cv2.addWeighted(p[CHIN:], 0.25, clothes, 0.75, 0)]) for p in self.pictures
        ]
        return replace(self, pictures=dressed)


def _faces_of(file: Path, detector: Detector) -> Iterator[Image]:
    """While a hand hides the face in a clip, its last place stands."""
    box = None
    for frame in islice(pictures_of(file, CLIP_STEP), MOST_PICTURES):
        if box is None:
            face = main_face(detector.detect(frame.image), Box.of(frame.image))
        else:
            nearby = detector.look(frame.image, around(box, 3, 128), detector.min_score)
            face = next((face for face in nearby if face.box.iou(box) > 0.3), None)
        if box := face.box if face else box:
            yield cut_out(frame.image, box)


def cut_out(image: Image, face: Box) -> Image:
    scale = UNIT * ASPECT**0.5 / face.size
    x, y = face.centre
    matrix = np.array([[scale, 0, -LEFT * UNIT - scale * x], [0, scale, -TOP * UNIT - scale * y]])
    if scale < 0.7:
        image = cv2.GaussianBlur(image, (0, 0), 0.4 / scale)
    return cv2.warpAffine(image, matrix, silhouette().shape[::-1], borderMode=cv2.BORDER_REPLICATE)


@cache
def silhouette() -> Array:
    """How opaque a cut-out is, 0 to 255."""
    mask = np.zeros((round(HEIGHT * UNIT), round(WIDTH * UNIT)), np.uint8)
    half = [(0.36, 0.5), (0.42, 0.9), (1.05, 1.12), (1.35, 1.5), (1.45, 3.0), (1.05, 3.8)]
    outline = np.array(half + [(-x, y) for x, y in half[::-1]])
    cv2.fillPoly(mask, [((outline - (LEFT, TOP)) * UNIT).astype(np.int32)], 255)
    centre = round(-LEFT * UNIT), round((-0.14 - TOP) * UNIT)
    cv2.ellipse(mask, centre, (round(0.66 * UNIT), round(0.9 * UNIT)), 0, 0, 360, 255, -1)
    return cv2.GaussianBlur(mask, (0, 0), 1.5)


def _turned(picture: Image, share: float, model: Image) -> Image:
    """The face slides out of sight as hair of the `model`'s colour comes round."""
    middle, crown = round(-LEFT * UNIT), round((-0.85 - TOP) * UNIT)
    colour = np.median(model[crown - 6 : crown + 6, middle - 16 : middle + 16], axis=(0, 1))
    strands = 1 + 0.12 * np.sin(np.arange(picture.shape[1]) ** 1.3 / 9)
    turned = picture.copy()
    turned[:CHIN] = np.roll(picture[:CHIN], round(share * 0.7 * UNIT), axis=1)
    edge = middle + round((share * 1.5 - 0.75) * UNIT)
    turned[:CHIN, :edge] = np.clip(strands[:edge, None] * colour, 0, 255)
    return turned
