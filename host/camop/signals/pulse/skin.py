"""The colours of a face's skin, patch by patch, and of the room around it."""

from math import inf
from typing import NamedTuple

import cv2
import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.media.scaling import enlarged
from camop.signals.stabilizer import MIDDLE, Held

# Forehead, nose and cheeks. The capitals are skin on nearly everyone, and give its colour.
LAYOUT = """
    .oooooo.
    .oooooo.
    .oooooo.
    ...oo...
    ...oo...
    ...OO...
    oOOOOOOo
    oOOOOOOo
    oo....oo
"""
REGION, PATCH = Box(24, 12, 64, 72), 8  # face units
MARKS = np.array([list(row) for row in LAYOUT.split()])
PATCHES = MARKS != "."
SURELY_SKIN = MARKS[PATCHES] == "O"
CORE = (SURELY_SKIN / SURELY_SKIN.sum()).astype(np.float32)
SHADE, TINT = 0.6, 0.2  # how far skin strays from that colour, as logarithms
LOGS = np.log(np.arange(256, dtype=np.float32) + 4)
STRAYING = np.array([(1 / TINT, -1 / TINT, 0), (0, -1 / TINT, 1 / TINT), (0, 1 / SHADE, 0)], np.float32)
SUM = np.ones((1, 3))
CLIPPED, FACE_SIDE = 245, 64
EASING, TONE_EASING = 0.4, 4.0  # seconds over which the face's box, and the skin's colour, are averaged
ROOM_SIDE, ROOM_SAMPLES = 12, 5  # cells across the picture, and pixels across a cell


class Sample(NamedTuple):
    """Colours are RGB, 0 to 255."""

    time: float
    face: Array  # of all that looks like skin: coarse, but it survives a turn of the head
    patches: Array = np.empty((0, 3))
    room: Array = np.empty(0)  # the green of cells of the picture; 0 where the person is
    place: tuple[float, float] = (0.0, 0.0)  # in face widths
    jumped: bool = False  # the patches are not those of the sample before
    key: bool = False  # of a key frame


class Skin:
    """Samples one face, frame after frame."""

    def __init__(self) -> None:
        self._time, self._box, self._tone = -inf, Box(0, 0, 0, 0), np.zeros(3, np.float32)

    def sample(self, held: Held, key: bool) -> Sample:
        side = PATCH * min(max(round(held.scale), 1), 2)
        patches = _means(held.cut(REGION, side / PATCH), side)[PATCHES]
        elapsed, self._time = held.time - self._time, held.time
        easing = min(elapsed / EASING, 1)
        self._box = box = Box(
            *(old + easing * (new - old) for old, new in zip(self._box, held.face.box, strict=True))
        )
        self._tone += min(elapsed / TONE_EASING, 1) * (CORE @ patches - self._tone)
        around = Box.around(box.centre, 1.1 * box.size, 1.1 * box.size)
        pixels = enlarged(held.image, around, FACE_SIDE, FACE_SIDE)
        straying = _straying(cv2.LUT(pixels, LOGS), self._tone).ravel()
        weights = 1 / (1 + straying * straying * straying)
        face = weights @ pixels.reshape(-1, 3).astype(np.float32) / weights.sum()
        place = held.pose(MIDDLE) / box.w
        return Sample(
            held.time, face, patches, _room(held.image, box), (place.real, place.imag), not held.steady, key
        )


def is_skin(patches: Array) -> Array:
    """Which patches, at each time, are not hair, a hat, glasses or a highlight."""
    tone = np.median(patches.mean(axis=0)[SURELY_SKIN], axis=0)
    return np.asarray((_straying(np.log(patches + 4), tone) < 2) & (patches[..., 0] < CLIPPED))


def _straying(logs: Array, tone: Array) -> Array:
    """How far each pixel is from the skin's colour: about 1 where skin ends."""
    off = cv2.transform(logs, np.column_stack([STRAYING, -STRAYING @ np.log(tone + 4)]))
    return cv2.transform(off * off, SUM)


def _room(image: Image, face: Box) -> Array:
    """The top corners count even in a close-up, since something must."""
    side, (tall, wide) = ROOM_SIDE * ROOM_SAMPLES, image.shape[:2]
    cells = _means(cv2.extractChannel(cv2.resize(image, (side, side)), 1), ROOM_SAMPLES)
    top = max(round((face.y - 0.2 * face.h) / tall * ROOM_SIDE), 0)
    left, right = (max(round((face.x + at * face.w) / wide * ROOM_SIDE), 0) for at in (-0.15, 1.15))
    corners = cells[0, 0], cells[0, -1]
    cells[top:, left:right] = 0
    cells[0, 0], cells[0, -1] = corners
    return cells.ravel()


def _means(image: Image, side: int) -> Array:
    """Of squares, unrounded: a pulse is a fraction of a grey level."""
    return cv2.resize(image.astype(np.float32), None, fx=1 / side, fy=1 / side, interpolation=cv2.INTER_AREA)
