"""The network that finds bodies and their heads."""

from pathlib import Path

import cv2
import numpy as np

from camop.core.geometry import Box, Image
from camop.vision.body import Body, distinct_bodies
from camop.vision.cells import cells_above
from camop.vision.detector import Roi
from camop.vision.litert import Network

SMALLEST, LARGEST = 25, 200  # the sizes of body that it knows, in its own pixels
RAISED = 0.8  # the share of the way to the top
AGREEING = 0.7  # IoU
PHOTO_SIDES = (160, 320, 800)  # a photo's longer side, in turn
HANDOVER = 1.3 * SMALLEST  # a finer look answers for those whom the one before saw smaller than this


class PersonDetector:
    pixels_run = 0  # the measure of its work

    def __init__(self, threads: int = 1, folder: Path | None = None) -> None:
        self.network = Network("person", (64, 64), threads, folder)
        self.min_score, self._overlap = self.network.thresholds["score"], self.network.thresholds["overlap"]

    def look(self, image: Image, roi: Roi, min_score: float) -> list[Body]:
        """The people in one region, best first, in the picture's pixels. One head may have two bodies."""
        self.pixels_run += roi.width * roi.height
        numbers, centres, strides = cells_above(self.network, image, roi, min_score)
        if not len(numbers):
            return []
        # The columns: score, head in view, the body's four, the head's four.
        size = np.exp(numbers[:, 4:6]) * strides
        unit = np.sqrt(size[:, :1] * size[:, 1:])
        head_size = np.exp(numbers[:, 8:10]) * unit
        corner = centres + numbers[:, 2:4] * strides - size / 2
        head_corner = centres + numbers[:, 6:8] * unit - head_size / 2
        # From behind, long hair draws a head too low. Unless an arm is raised, the body's top is the head's.
        drop = head_corner[:, 1] - corner[:, 1]
        head_corner[:, 1] -= np.where(drop < head_size[:, 1] / 2, drop.clip(0) * RAISED, 0)
        scores = 1 / (1 + np.exp(-numbers[:, 0]))
        rows = np.concatenate([corner, size, head_corner, head_size, numbers[:, 1:2]], axis=1)
        kept = list(cv2.dnn.NMSBoxes(rows[:, :4].tolist(), scores.tolist(), 0, self._overlap))
        # The cells that agree on a body vote for its place, which steadies it.
        low, high = corner[kept, None], (corner + size)[kept, None]
        common = (np.minimum(high, corner + size) - np.maximum(low, corner)).clip(0).prod(2)
        areas = unit[:, 0] ** 2
        votes = (common > AGREEING * (areas[kept, None] + areas - common)) * scores**2
        voted = votes @ rows / votes.sum(1, keepdims=True)
        return [
            Body(Box(*row[:4]), Box(*row[4:8]), score, row[8] > 0)
            for row, score in zip(voted.tolist(), scores[kept].tolist(), strict=True)
        ]

    def detect(self, image: Image, min_score: float | None = None) -> list[Body]:
        """Everyone in a photo of any size, best first."""
        picture, least = Box.of(image), max(self.min_score if min_score is None else min_score, 0.03)
        wide, middle, fine = (side / max(picture.w, picture.h) for side in PHOTO_SIDES)
        found = self.look(image, Roi.over(picture, middle), least)
        large = self.look(image, Roi.over(picture, wide), least)
        found += [body for body in large if body.box.size * middle > LARGEST]
        if middle < 0.6:  # or the photo has no more to show
            small = self.look(image, Roi.over(picture, fine), least)
            found += [body for body in small if body.box.size * middle < HANDOVER]
        return distinct_bodies(sorted(found, key=lambda body: -body.score))
