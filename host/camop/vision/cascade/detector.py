"""The cascade as a detector: a pyramid of scans, whose overlapping hits are merged into faces."""

from collections.abc import Iterator
from math import sqrt

import cv2
import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.media.scaling import cut
from camop.vision.align import TEMPLATE
from camop.vision.cascade.landmarks import refined
from camop.vision.cascade.scan import ACCEPTED, WINDOW, Stages, scan
from camop.vision.detector import MOST_PIXELS, Detector, Roi
from camop.vision.face import Face, distinct, framing
from camop.vision.npz_models import learnt

IN_WINDOW = (np.array(TEMPLATE) - (56, 51.6)) * 0.27 + (12, 8)  # the landmarks: eyes 9.5 px apart
SHRINK = 2 ** (1 / 4)  # from one level of the pyramid to the next
CLOSER = 1.4  # a look is made for the network, which sees smaller faces
NEAR, ALIKE = 0.3, 1.7  # hits are one face within this share of a window, and this ratio of sizes


def pyramid(grey: Array) -> Iterator[Array]:
    """Each level is half of one an octave before, so that blur does not build up."""
    height, width = grey.shape
    octave = [grey]
    octave += [
        cv2.resize(grey, (round(width / SHRINK**n) or 1, round(height / SHRINK**n) or 1)) for n in (1, 2, 3)
    ]
    while min((level := octave.pop(0)).shape) >= WINDOW:
        yield level
        octave.append(cv2.resize(level, (level.shape[1] // 2, level.shape[0] // 2)))


class Cascade(Detector):
    name = "cascade"

    def __init__(self, model: dict[str, Array] | None = None) -> None:
        model = model or learnt("cascade")
        self._stages = Stages(*(model[key] for key in Stages._fields))
        self._steps, self._promising = model["landmarks"], int(model["promising"])
        self._floor, self._margin, self._half = model["scoring"].tolist()
        self.windows = self.votes = 0  # the measure of its work
        scan(
            np.zeros((WINDOW, WINDOW), np.uint8), self._stages, 0
        )  # compiled now, and not at the first frame

    def look(self, image: Image, look: Roi, min_score: float) -> list[Face]:
        return self._search(image, look.region, CLOSER * look.width / look.region.w, min_score)

    def detect(self, image: Image, min_score: float | None = None) -> list[Face]:
        scale = min(sqrt(MOST_PIXELS / Box.of(image).area), 1)
        return self._search(image, Box.of(image), scale, self.min_score if min_score is None else min_score)

    def candidates(self, grey: Array, min_score: float) -> Iterator[tuple[float, Box]]:
        """A face is found by many windows, and a false alarm by few, so their confidences add up."""
        hits = np.concatenate([np.empty((0, 4)), *(self._hits(level, grey) for level in pyramid(grey))])
        hits = hits[np.argsort(-hits[:, 3])]
        while len(hits):
            size = hits[:, 2] / hits[0, 2]
            near = (
                (np.abs(hits[:, :2] - hits[0, :2]).max(1) < NEAR * hits[0, 2])
                & (size < ALIKE)
                & (size > 1 / ALIKE)
            )
            heap, hits = hits[near], hits[~near]
            if (score := (weight := heap[:, 3].sum()) / (weight + self._half)) >= min_score:
                x, y, side = (heap[:, 3] @ heap[:, :3] / weight).tolist()
                yield float(score), Box.around((x, y), side, side)

    def _search(self, image: Image, region: Box, scale: float, min_score: float) -> list[Face]:
        size = np.maximum(np.rint(np.multiply(region[2:], scale)), 1).astype(int)
        grey, faces = cv2.cvtColor(cut(image, region, *size.tolist()), cv2.COLOR_RGB2GRAY), []
        for score, window in self.candidates(grey, min_score):
            marks = refined(grey, IN_WINDOW * window.w / WINDOW + window[:2], self._steps)
            faces.append(framing(marks * region[2:] / size + region[:2], score))
        return distinct(faces, self.overlap)

    def _hits(self, level: Array, whole: Array) -> Array:
        """Rows of centre, side and confidence, in the whole picture's pixels."""
        found = scan(level, self._stages, self._promising)
        self.windows, self.votes = self.windows + found.windows, self.votes + found.votes
        scale = np.divide(whole.shape, level.shape)[::-1]
        sums = np.where(found.hits[:, 2] > ACCEPTED / 2, np.inf, found.hits[:, 2])
        confidence = 0.02 + np.clip((sums - self._floor) / self._margin, 0, 1) ** 2
        return np.column_stack(
            [(found.hits[:, :2] + WINDOW / 2) * scale, np.full(len(sums), WINDOW * scale[0]), confidence]
        )
