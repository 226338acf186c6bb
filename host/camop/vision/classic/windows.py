"""The scan that the classic detectors share: every window from a half down to a tenth of the picture."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from camop.core.geometry import Array, Box, Image

WIDTH, HEIGHT, STEP = (
    20,
    23,
    2,
)  # the picture is shrunk until the window is this size; a step is a tenth of it
LARGEST, SMALLEST, SHRINK = 1 / 2, 1 / 10, 0.89  # the window's height, of the picture's shorter side
INNER = slice(3, 22), slice(2, 18)  # of a window: the face, without hair or background
NOISE = 2  # grey levels, so that a blank window resembles nothing
LONGEST = 8  # times the shorter side; a longer picture is searched only so far


@dataclass(frozen=True, eq=False)
class Level:
    """The windows of one size. A map of them has a row and a column for each step."""

    grey: Array
    scale: float  # the picture's pixels in one of these

    @cached_property
    def windows(self) -> Array:
        return sliding_window_view(self.grey, (HEIGHT, WIDTH))[::STEP, ::STEP]

    def per_window(self, image: Array, x: int = 0, y: int = 0) -> Array:
        """The map of the pixel at (x, y) in each window."""
        rows, columns = self.windows.shape[:2]
        return image[y::STEP, x::STEP][:rows, :columns]

    def correlation(self, template: Array) -> Array:
        """Of each window's inner part with a standardised template of that part."""
        size, corner = template.shape[::-1], (INNER[1].start, INNER[0].start)
        images = (
            cv2.filter2D(self.grey, -1, template / template.size, anchor=(0, 0)),
            *(cv2.blur(it, size, anchor=(0, 0)) for it in (self.grey, self.grey**2)),
        )
        product, mean, square = (self.per_window(image, *corner) for image in images)
        return np.asarray(product / np.sqrt(square - mean**2 + NOISE**2))


class Spot(NamedTuple):
    score: float
    level: Level
    row: int
    column: int

    @property
    def window(self) -> Box:
        return Box(
            *(self.level.scale * value for value in (self.column * STEP, self.row * STEP, WIDTH, HEIGHT))
        )


def levels_of(image: Image) -> list[Level]:
    """Largest window first."""
    shorter = min(image.shape[:2])
    grey = cv2.cvtColor(image[: LONGEST * shorter, : LONGEST * shorter], cv2.COLOR_RGB2GRAY)
    shares = [share for n in range(30) if (share := LARGEST * SHRINK**n) >= SMALLEST]
    levels, source = list[Level](), grey
    for scale in (share * shorter / HEIGHT for share in reversed(shares)):
        shrunk = cv2.resize(
            source, [round(side / scale) for side in grey.shape[::-1]], interpolation=cv2.INTER_AREA
        )
        source = source if levels else shrunk  # the others are made from the finest, which is quicker
        levels.append(Level(shrunk.astype(np.float32), scale))
    return levels[::-1]


def standardised(windows: Array) -> Array:
    """A row for each window, with no brightness or contrast of its own."""
    rows = windows.reshape(-1, windows.shape[-2] * windows.shape[-1]).astype(np.float32)
    rows -= rows.mean(1, keepdims=True)
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows) / rows.shape[1] + NOISE**2)[:, None]
    return rows


def peaks(levels: list[Level], maps: list[Array], most: int) -> list[Spot]:
    """The highest local maxima over all sizes, best first."""
    spots = []
    for level, scores in zip(levels, maps, strict=True):
        rows, columns = (scores == cv2.dilate(scores, np.ones((3, 3)))).nonzero()
        best = np.argsort(-scores[rows, columns])[:most]
        spots += [
            Spot(float(scores[y, x]), level, int(y), int(x))
            for y, x in zip(rows[best], columns[best], strict=True)
        ]
    return sorted(spots, key=lambda spot: -spot.score)[:most]
