"""The output grids of a one-stage detector, in which each cell speaks for one thing."""

from functools import lru_cache
from math import ceil, log

import numpy as np

from camop.core.geometry import Array, Image
from camop.media.scaling import cut
from camop.vision.detector import Roi
from camop.vision.litert import Network

STRIDES = (8, 16, 32)


def cells_above(network: Network, image: Image, roi: Roi, min_score: float) -> tuple[Array, Array, Array]:
    """For each cell that scores enough: its numbers, score first; its centre and stride in the picture."""
    outputs, region = network.run(cut(image, roi.region, roi.width, roi.height)), roi.region
    least_logit, parts = log(min_score / max(1 - min_score, 1e-9)), len(outputs) // len(STRIDES)
    levels = []
    for level, stride in enumerate(STRIDES):
        score = outputs[parts * level]
        hits = (score.raw().ravel() >= ceil(least_logit / score.scale + score.zero)).nonzero()[0]
        if len(hits):
            numbers = [output.at(hits) for output in outputs[parts * level : parts * (level + 1)]]
            levels.append(np.concatenate([*numbers, _grid(*score.shape[1:3], stride)[hits]], axis=1))
    if not levels:
        return np.empty(0), np.empty(0), np.empty(0)
    cells = np.concatenate(levels)
    strides = cells[:, -1:] * (region.w / roi.width, region.h / roi.height)
    return cells[:, :-3], cells[:, -3:-1] * strides + region[:2], strides


@lru_cache(128)
def _grid(rows: int, columns: int, stride: int) -> Array:
    """Each cell's centre, in strides, and its stride."""
    y, x = np.indices((rows, columns)).reshape(2, -1) + 0.5
    return np.stack([x, y, np.full_like(x, stride)], axis=1)
