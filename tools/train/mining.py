"""Non-faces that the cascade so far has not rejected, mined from backdrops that are warped anew each time."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from camop.core.geometry import Array
from camop.vision.cascade.detector import pyramid
from camop.vision.cascade.scan import ACCEPTED, WINDOW, Stages, scan
from tools.train.corpus import Backdrop

THREADS, PIECE = 2, 100
MOST_FROM_ONE = 12  # picture, or the first few would give all


def mine(
    backdrops: list[Backdrop], stages: Stages, wanted: int, most_windows: float, seed: int
) -> tuple[Array, Array, float]:
    """Gives patches, their running sums, and the share of all windows that are still undecided."""
    chances = np.array([1 if backdrop.faces else 5 for backdrop in backdrops], float)

    def dig(thread: int) -> tuple[list[tuple[Array, float]], int, int]:
        chance, undecided, windows = np.random.default_rng([seed, thread]), 0, 0
        finds: list[tuple[Array, float]] = []
        while len(finds) < wanted / THREADS and windows < most_windows / THREADS:
            backdrop = backdrops[chance.choice(len(backdrops), p=chances / chances.sum())]
            found, scanned = _undecided(*_warped(backdrop, chance), stages, chance)
            finds += [found[i] for i in chance.permutation(len(found))[:MOST_FROM_ONE]]
            undecided, windows = undecided + scanned[0], windows + scanned[1]
        return finds, undecided, windows

    with ThreadPoolExecutor(THREADS) as pool:
        finds, undecided, windows = zip(*pool.map(dig, range(THREADS)), strict=True)
    patches, sums = zip(*(find for some in finds for find in some), strict=True)
    return np.array(patches), np.array(sums), sum(undecided) / sum(windows)


def _warped(backdrop: Backdrop, chance: np.random.Generator) -> tuple[Array, Array]:
    """Also gives the faces in it, as centres and sizes."""
    (height, width), grey = backdrop.grey.shape, backdrop.grey
    angle = chance.normal(0, 4) + (
        chance.choice([0, 0, 0, 90, 180, 270]) if chance.random() < 0.8 else chance.uniform(0, 360)
    )
    scale = chance.uniform(0.7, 1.1) * min(1, 700 / max(width, height))
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), angle, scale)
    matrix[0] *= chance.choice([-1, 1]) * chance.uniform(0.85, 1.15)
    ends = np.array([(0, 0), (width, 0), (0, height), (width, height)]) @ matrix[:, :2].T
    matrix[:, 2] = -ends.min(0)
    grey = cv2.warpAffine(grey, matrix, np.ptp(ends, axis=0).astype(int).tolist())
    shades = 255 * np.linspace(0, 1, 256) ** np.exp(chance.normal(0, 0.35))
    grey = cv2.LUT(grey, (shades if chance.random() < 0.8 else shades[::-1]).astype(np.uint8))
    faces = [(*matrix @ (*box.centre, 1), box.size * scale) for box in backdrop.faces]
    return grey, np.reshape(faces, (-1, 3))


def _undecided(
    grey: Array, faces: Array, stages: Stages, chance: np.random.Generator
) -> tuple[list[tuple[Array, float]], tuple[int, int]]:
    finds, undecided, windows = [], 0, 0
    if len(stages.votes) < 10:  # hits are many, so a piece will do
        y, x = chance.integers(np.maximum(np.subtract(grey.shape, PIECE), 1))
        grey, faces = grey[y : y + PIECE, x : x + PIECE], faces - (x, y, 0)
    for level in pyramid(grey):
        hits, scanned, _ = scan(level, stages, 0)
        side = WINDOW * grey.shape[1] / level.shape[1]
        off = np.abs((hits[:, None, :2] / WINDOW + 0.5) * side - faces[:, :2]).max(2)
        on_face = (off < 0.4 * np.maximum(side, faces[:, 2])) & (np.abs(np.log(side / faces[:, 2])) < 0.65)
        hits = hits[~on_face.any(1) & (hits[:, 2] < ACCEPTED / 2)]
        undecided, windows = undecided + len(hits), windows + scanned
        for x, y, total in hits[chance.permutation(len(hits))[:MOST_FROM_ONE]].tolist():
            finds.append((level[int(y) : int(y) + WINDOW, int(x) : int(x) + WINDOW].copy(), total))
    return finds, (undecided, windows)
