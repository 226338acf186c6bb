"""The classic detectors. Each scores windows in its own way, and the best one to five are the faces."""

from collections.abc import Callable
from heapq import nlargest

import cv2
import numpy as np

from camop.core.geometry import Array, Image
from camop.vision.align import TEMPLATE
from camop.vision.classic.ellipse import outline_strength
from camop.vision.classic.mlp import Mlp, sigmoid
from camop.vision.classic.rules import face_like
from camop.vision.classic.windows import HEIGHT, WIDTH, Level, Spot, levels_of, peaks, standardised
from camop.vision.detector import Detector, Roi
from camop.vision.face import Face, distinct, framing
from camop.vision.npz_models import learnt

IN_WINDOW = (np.array(TEMPLATE) - (56, 51.6)) * 0.235 + (10, 8)  # the landmarks: eyes 8.3 px apart
MOST_FACES, OUTLINES, CANDIDATES = 5, 10, 40
NOTHING = 0.01  # the score of a blank window
OUTLINE_WORTH, USUAL_OUTLINE = 0.07, 65  # in logits; the strength of a face's
FAINT = 0.15  # a similarity to the average face that one window in six has
ROWS_AT_ONCE = 4  # of windows, so that they stay in the processor's cache


class Classic(Detector):
    overlap = 0.2

    def __init__(self, name: str, model: dict[str, Array] | None = None) -> None:
        model = model or learnt("classic")
        self.name, self._average, self._mlp = (
            name,
            model["average"],
            Mlp(*(model[key] for key in Mlp._fields)),
        )
        weights = self._mlp.weights.reshape(HEIGHT, WIDTH, -1)
        self._mirrored = self._mlp._replace(weights=weights[:, ::-1].reshape(HEIGHT * WIDTH, -1))
        methods: dict[str, Callable[[list[Level], list[Array]], list[Spot]]] = {
            "average": self._by_average,
            "rules": self._by_rules,
            "ellipse": self._by_outline,
            "mlp": self._by_mlp,
            "combined": self._combined,
        }
        self._spots = methods[name]
        self.min_score = {"mlp": float(model["threshold"]), "combined": 0.9}.get(name, 0.55)

    def detect(self, image: Image, min_score: float | None = None) -> list[Face]:
        """Unless a least score is given, the best is reported whatever its score, as was the custom."""
        # Between standardised windows, the mean squared error is twice one less the correlation.
        levels = levels_of(image)
        similarity = [] if self.name == "mlp" else [level.correlation(self._average) for level in levels]
        windows = ((spot.score, spot.window) for spot in self._spots(levels, similarity))
        faces = (
            framing(IN_WINDOW * box.w / WIDTH + box[:2], score) for score, box in windows if score > NOTHING
        )
        best = distinct(faces, self.overlap)[:MOST_FACES]
        if min_score is None:
            return best[:1] + [face for face in best[1:] if face.score >= self.min_score]
        return [face for face in best if face.score >= min_score]

    def look(self, image: Image, look: Roi, min_score: float) -> list[Face]:
        return [face for face in self.detect(image, min_score) if look.region.holds(face.box.centre)]

    def _by_average(self, levels: list[Level], similarity: list[Array]) -> list[Spot]:
        return peaks(levels, similarity, CANDIDATES)

    def _by_rules(self, levels: list[Level], similarity: list[Array]) -> list[Spot]:
        spots = (
            spot._replace(score=float(scores[spot.row, spot.column]))
            for level, scores in zip(levels, similarity, strict=True)
            for spot in face_like(level, IN_WINDOW[:2].mean(0))
        )
        return nlargest(CANDIDATES, spots, key=lambda spot: spot.score)

    def _by_outline(self, levels: list[Level], similarity: list[Array]) -> list[Spot]:
        """Each of the strongest outlines gets the best similarity within a step of it."""
        spots = []
        for _, level, row, column in peaks(levels, list(map(outline_strength, levels)), OUTLINES):
            top, left = max(row - 1, 0), max(column - 1, 0)
            _, best, _, (x, y) = cv2.minMaxLoc(
                similarity[levels.index(level)][top : row + 2, left : column + 2]
            )
            spots.append(Spot(best, level, top + y, left + x))
        return spots

    def _by_mlp(self, levels: list[Level], similarity: list[Array]) -> list[Spot]:
        def scores(windows: Array) -> Array:
            bands = (windows[row : row + ROWS_AT_ONCE] for row in range(0, len(windows), ROWS_AT_ONCE))
            logits = np.concatenate([self._mlp.logits(standardised(band)) for band in bands])
            return sigmoid(logits).reshape(windows.shape[:2])

        return peaks(levels, [scores(level.windows) for level in levels], CANDIDATES)

    def _combined(self, levels: list[Level], similarity: list[Array]) -> list[Spot]:
        """The cheap ones propose. The perceptron confirms a window and its mirror, with their support."""
        proposed, maps = [scores > FAINT for scores in similarity], []
        for spot in self._by_rules(levels, similarity) + self._by_outline(levels, similarity):
            proposed[levels.index(spot.level)][spot.row, spot.column] = True
        for level, alike, asked in zip(levels, similarity, proposed, strict=True):
            support = alike - FAINT + OUTLINE_WORTH * (outline_strength(level) - USUAL_OUTLINE)
            rows, scores = standardised(level.windows[asked]), np.zeros(asked.shape)
            logits = (self._mlp.logits(rows) + self._mirrored.logits(rows)) / 2
            scores[asked] = sigmoid(logits + support[asked])
            maps.append(scores)
        return peaks(levels, maps, CANDIDATES)
