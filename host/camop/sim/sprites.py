"""People cut out of photos and clips, to stand in the studio."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.errors import CamopError
from camop.media.drawing import Colour
from camop.media.inputs import files_of, pictures_of
from camop.media.video import is_video
from camop.vision.close_looks import around
from camop.vision.detector import Detector
from camop.vision.face import ASPECT, main_face

# A cut-out runs from above the head to the waist. Lengths are in face widths from the face's centre.
FACE_METRES = 0.16
UNIT = 80  # pixels a face width
LEFT, TOP, WIDTH, HEIGHT = -1.6, -1.2, 3.2, 5.0
CHIN = round((0.85 - TOP) * UNIT)
HIPS = 0.82  # how far down a cut-out the legs begin
TROUSERS = ((52, 70, 110), (46, 46, 52), (120, 104, 78), (84, 88, 96))
SKIN, SHOES = (196, 150, 122), (28, 24, 22)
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

    @cached_property
    def trousers(self) -> Colour:
        """They go with the clothes, so that each person keeps theirs."""
        return TROUSERS[int(self.pictures[0][CHIN:].mean()) // 8 % len(TROUSERS)]

    @cached_property
    def _back(self) -> Image:
        return _back_of_head(self.pictures[0])

    def at(self, time: float, turned: float = 0.0) -> Image:
        """Plays to and fro. At `turned` 1, the back of the head shows."""
        count = len(self.pictures)
        index = int(time / self.step) % (2 * count)
        picture = self.pictures[min(index, 2 * count - 1 - index)]
        return _turned(picture, turned, self._back) if turned else picture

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


@cache
def legs(trousers: Colour, stride: int) -> tuple[Image, Array]:
    """From the hips down, with the hands, and how opaque that is. `stride` is from -4 to 4."""
    canvas = np.zeros((round(6.5 * UNIT / 2), round(WIDTH * UNIT / 2), 4), np.uint8)

    def paint(outline: list[tuple[float, float]], colour: Colour, shade: float = 1.0) -> None:
        points = ((np.array(outline) - (LEFT, 0)) * UNIT / 2).astype(np.int32)
        cv2.fillPoly(canvas, [points], (*(shade * part for part in colour), 255), cv2.LINE_AA)

    for side in (-1, 1):
        knee, foot = side * 0.55 + 0.08 * stride * side, side * 0.6 + 0.14 * stride * side
        leg = [
            (0, 0),
            (side * 1.05, 0),
            (side * 1.12, 1.3),
            (knee + side * 0.42, 3.5),
            (foot + side * 0.3, 6.1),
        ]
        leg += [(foot - side * 0.27, 6.1), (knee - side * 0.36, 3.5), (0, 1.9)]
        paint(leg, trousers, 1 - 0.1 * side)
        paint(
            [
                (side * 0.45, 0.5),
                (side * 0.8, 0.5),
                (knee + side * 0.15, 3.6),
                (foot, 5.9),
                (knee - side * 0.1, 3.4),
            ],
            trousers,
            1.2,
        )
        paint(
            [
                (foot - side * 0.3, 6.0),
                (foot + side * 0.3, 6.0),
                (foot + side * 0.45, 6.5),
                (foot - side * 0.32, 6.5),
            ],
            SHOES,
        )
        paint(
            [(side * 1.05, 0), (side * 1.45, 0), (side * 1.5, 1.3), (side * 1.35, 1.9), (side * 1.14, 1.5)],
            SKIN,
            0.9,
        )
    soft = cv2.GaussianBlur(canvas, (0, 0), 1)
    return np.ascontiguousarray(cv2.GaussianBlur(canvas[..., :3], (0, 0), 1.5)), soft[..., 3]


def _turned(picture: Image, share: float, back: Image) -> Image:
    """The face slides out of sight as the `back` of the head comes round."""
    turned = picture.copy()
    turned[:CHIN] = np.roll(picture[:CHIN], round(share * 0.7 * UNIT), axis=1)
    edge = round((share * 1.5 - 0.75 - LEFT) * UNIT)
    turned[:CHIN, :edge] = back[:, :edge]
    return turned


def _back_of_head(picture: Image) -> Image:
    """Hair of that person's colour, with ears and a nape."""
    middle, crown = round(-LEFT * UNIT), round((-0.85 - TOP) * UNIT)
    colour = np.median(picture[crown - 6 : crown + 6, middle - 16 : middle + 16], axis=(0, 1))
    rows, columns = (np.indices((CHIN, picture.shape[1])) - [[[-TOP * UNIT]], [[middle]]]) / UNIT
    whorl = np.arctan2(columns, rows + 0.8)  # strands fall from the crown, and the sides are in shade
    light = (1 + 0.14 * np.sin(23 * whorl) * np.sin(9 * whorl + 3 * rows)) * (
        0.85 - 0.9 * columns**2 - 0.3 * rows
    )
    nape = (rows > 0.42 - 0.9 * columns**2) | ((np.abs(columns) > 0.55) & (rows > -0.15))
    back = np.where(
        nape[..., None], np.multiply.outer(0.9 - 0.5 * np.abs(columns), SKIN), light[..., None] * colour * 0.7
    )
    return np.asarray(np.clip(back, 0, 255), np.uint8)
