"""The colours of a face's skin, patch by patch, and of the room around it."""

from typing import NamedTuple

import cv2
import numpy as np

from camop.geometry import Array, Box, Image
from camop.media.scaling import enlarged
from camop.signals.steady import Held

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
SHADE, TINT = 0.6, 0.2  # how far skin strays from that colour, as logarithms
LOGS = np.log(np.arange(256, dtype=np.float32) + 4)
STRAYING = np.array([(1 / TINT, -1 / TINT, 0), (0, -1 / TINT, 1 / TINT), (0, 1 / SHADE, 0)], np.float32)
CLIPPED, FACE_SIDE = 245, 64
EASING, TONE_EASING = 0.4, 4.0  # seconds over which the face's box, and the skin's colour, are averaged
ROOM_SIDE, ROOM_SAMPLES = 12, 6  # cells across the picture, and pixels across a cell
CELL_MIDDLES = (np.arange(ROOM_SIDE) + 0.5) / ROOM_SIDE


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
        self._time, self._box, self._tone = -np.inf, np.zeros(4), np.zeros(3)

    def sample(self, held: Held, key: bool) -> Sample:
        side = PATCH * min(max(round(held.scale), 1), 3)
        patches = _means(held.cut(REGION, side / PATCH), side)[PATCHES]
        elapsed, self._time = held.time - self._time, held.time
        self._box += min(elapsed / EASING, 1) * (held.face.box - self._box)
        self._tone += min(elapsed / TONE_EASING, 1) * (patches[SURELY_SKIN].mean(axis=0) - self._tone)
        box, (x, y, _) = Box(*self._box.tolist()), (held.matrix @ (56, 60, 1)).tolist()
        around = Box.around(box.centre, 1.1 * box.size, 1.1 * box.size)
        pixels = enlarged(held.image, around, FACE_SIDE, FACE_SIDE).reshape(-1, 3)
        weights = 1 / (1 + _straying(LOGS[pixels], self._tone) ** 3)
        face = weights @ pixels.astype(np.float32) / weights.sum()
        room, place = _room(held.image, box), (x / box.w, y / box.w)
        return Sample(held.time, face, patches, room, place, held.jumped or held.slipping, key)


def is_skin(patches: Array) -> Array:
    """Which patches, at each time, are not hair, a hat, glasses or a highlight."""
    tone = np.median(patches[:, SURELY_SKIN].mean(axis=0), axis=0)
    return np.asarray((_straying(np.log(patches + 4), tone) < 2) & (patches[..., 0] < CLIPPED))


def _straying(logs: Array, tone: Array) -> Array:
    """From the skin's colour: about 1 where skin ends."""
    off = logs @ STRAYING.T - STRAYING @ np.log(tone + 4, dtype=np.float32)
    return np.asarray((off * off) @ np.ones(3, np.float32))


def _room(image: Image, face: Box) -> Array:
    """The top corners count even in a close-up, since something must."""
    side, (tall, wide) = ROOM_SIDE * ROOM_SAMPLES, image.shape[:2]
    cells = _means(cv2.resize(image, (side, side)), ROOM_SAMPLES)[..., 1]
    below = (CELL_MIDDLES + 0.5 / ROOM_SIDE) * tall > face.y - 0.2 * face.h
    person = below[:, None] & (
        np.abs(CELL_MIDDLES * wide - face.centre[0]) < 0.65 * face.w + wide / 2 / ROOM_SIDE
    )
    person[0, [0, -1]] = False
    return np.where(person, 0, cells).ravel()


def _means(image: Image, side: int) -> Array:
    """Of squares, unrounded: a pulse is a fraction of a grey level."""
    sums = cv2.integral(image)[::side, ::side]
    return np.asarray((sums[1:, 1:] - sums[1:, :-1] - sums[:-1, 1:] + sums[:-1, :-1]) / np.float32(side**2))
