"""The studio's walls, painted as a panorama."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from camop.core.geometry import Image

PAN, TILT = 150, 80  # degrees each way
PAINTED = 8  # pixels a degree: the walls are a little out of focus


def panorama(seed: int, pixels_a_degree: float) -> Image:
    random = np.random.default_rng(seed)
    wall = random.uniform(150, 205) + random.uniform(-12, 12) * np.array((1, 0.3, -1))
    canvas = np.empty((2 * TILT * PAINTED, 2 * PAN * PAINTED, 3), np.uint8)

    def paint(pan: float, top: float, width: float, height: float, colour: ArrayLike) -> None:
        rows = slice(round((TILT - top) * PAINTED), round((TILT - top + height) * PAINTED))
        canvas[rows, round((PAN + pan) * PAINTED) : round((PAN + pan + width) * PAINTED)] = colour

    paint(-PAN, TILT, 2 * PAN, 2 * TILT, wall)
    paint(-PAN, -18, 2 * PAN, TILT - 18, (118, 92, 70))
    paint(-PAN, -17, 2 * PAN, 1.2, (235, 232, 225))
    paint(-PAN, TILT, 2 * PAN, TILT - 19, (222, 222, 218))
    pan, kind = -PAN + 2.0, int(random.integers(4))
    while pan < PAN - 30:
        width, kind = random.uniform(11, 24), (kind + 1) % 4
        if kind == 0:  # a whiteboard, written on
            paint(pan, 10, width, 15, (110, 112, 118))
            paint(pan + 0.4, 9.6, width - 0.8, 14.2, (240, 241, 238))
            for _ in range(22):
                paint(
                    pan + random.uniform(1, width - 5),
                    random.uniform(-3, 8),
                    random.uniform(1, 4),
                    0.3,
                    (50, 70, 140),
                )
        elif kind == 1:  # bookshelves
            paint(pan, 8, width, 26, (74, 52, 38))
            for reloader in range(5):
                for book in np.arange(pan + 0.5, pan + width - 1, 0.8):
                    height = random.uniform(2.6, 4.2)
                    paint(
                        book,
                        3 - 5 * reloader + height,
                        0.65,
                        height,
                        random.uniform(40, 150) + random.uniform(-35, 60, 3),
                    )
        elif kind == 2:  # a window
            paint(pan, 14, width, 19, (245, 245, 240))
            for column, top in np.ndindex(3, 2):
                paint(
                    pan + 0.5 + column * (width - 0.5) / 3,
                    13.5 - 9.2 * top,
                    (width - 2) / 3,
                    8.7,
                    (168, 200, 228),
                )
        else:  # acoustic panels
            for column, row in np.ndindex(int(width // 5), 3):
                paint(
                    pan + 5 * column,
                    11 - 6 * row,
                    4.4,
                    5.4,
                    random.uniform(0.6, 1.3) * np.array((70, 105, 120)),
                )
        pan += width + random.uniform(3, 9)
    grain = cv2.resize(random.integers(0, 10, (4 * TILT, 4 * PAN, 3), np.uint8), canvas.shape[1::-1])
    scale = pixels_a_degree / PAINTED
    return cv2.resize(cv2.subtract(canvas, grain), None, fx=scale, fy=scale)
