"""Yang and Huang's rules, on mosaics of each window. The thresholds are as published, in grey levels."""

import cv2
import numpy as np

from camop.core.geometry import Array
from camop.vision.classic.windows import HEIGHT, STEP, WIDTH, Level, Spot

UNIFORM_CENTRE, UNIFORM_SURROUND, CONTRAST = 30, 70, 50
NEAREST_EYES, FURTHEST_EYES, TOO_MANY_PAIRS = 2, 5, 7  # cells, which are excluded; pairs
CENTRE = [(1, 1), (1, 2), (2, 1), (2, 2)]
SURROUND = [(0, 0), (0, 1), (0, 2), (0, 3), (1, 0), (1, 3), (2, 0), (2, 3)]  # the hair: above and beside
MOST = 400  # windows of one size that go on to the second test


def face_like(level: Level, eyes: Array) -> list[Spot]:
    """Windows that pass both mosaics, each moved so that a pair of its eyes lies at `eyes`."""
    blurred = cv2.blur(level.grey, (WIDTH // 4, round(HEIGHT / 4)), anchor=(0, 0))
    centre, surround = (
        np.array(
            [level.per_window(blurred, column * WIDTH // 4, round(row * HEIGHT / 4)) for row, column in cells]
        )
        for cells in (CENTRE, SURROUND)
    )
    contrast = np.abs(centre.mean(0) - surround.mean(0))
    passed = (
        (_unevenness(centre) < UNIFORM_CENTRE)
        & (_unevenness(surround) < UNIFORM_SURROUND)
        & (contrast > CONTRAST)
    )
    places = np.argwhere(passed)[np.argsort(-contrast[passed])[:MOST]]
    mosaics = _averaging(HEIGHT) @ level.windows[places[:, 0], places[:, 1]] @ _averaging(WIDTH).T
    which, middles = _eye_pairs(mosaics)
    moved = places[which] + np.rint((middles * (HEIGHT / 8, WIDTH / 8) - eyes[::-1]) / STEP).astype(int)
    inside = ((moved >= 0) & (moved < level.windows.shape[:2])).all(1)
    return [Spot(0.0, level, row, column) for row, column in np.unique(moved[inside], axis=0).tolist()]


def _unevenness(cells: Array) -> Array:
    return np.asarray(np.abs(cells - cells.mean(0)).mean(0))


def _averaging(side: int) -> Array:
    """The matrix that makes eight cells of so many pixels."""
    return cv2.resize(np.eye(side, dtype=np.float32), (side, 8), interpolation=cv2.INTER_AREA)


def _eye_pairs(mosaics: Array) -> tuple[Array, Array]:
    """For each pair, its mosaic, and its middle as row and column. An eye is darker than its neighbours."""
    inner = mosaics[:, 1:-1, 1:-1]
    dark = (inner < mosaics[:, :-2, 1:-1]) & (inner < mosaics[:, 2:, 1:-1])
    dark &= (inner < mosaics[:, 1:-1, :-2]) & (inner < mosaics[:, 1:-1, 2:])
    pairs = np.concatenate(
        [
            np.argwhere(dark[..., :-apart] & dark[..., apart:]) + np.array([0, 1.5, 1.5 + apart / 2])
            for apart in range(NEAREST_EYES + 1, FURTHEST_EYES)
        ]
    )
    which = pairs[:, 0].astype(int)
    few = np.bincount(which)[which] < TOO_MANY_PAIRS
    return which[few], pairs[few, 1:]
