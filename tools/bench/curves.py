"""True against false positives."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array, Box

SAME_FACE = 0.3  # IoU. Detectors box a face in different ways, and the labels in yet another.


class Curve(NamedTuple):
    """After each detection, best first."""

    recall: Array
    alarms: Array  # false ones, for each picture
    precision: Array

    @classmethod
    def of(
        cls,
        found: Mapping[str, Iterable[tuple[float, Box]]],
        truth: Mapping[str, Sequence[tuple[Box, bool]]],
        overlap: float = SAME_FACE,
    ) -> "Curve":
        """A second hit on a face is false. A hit on one that does not count is neither right nor wrong."""
        outcomes = []
        for name, faces in found.items():
            taken = set()
            for score, box in sorted(faces, reverse=True):
                label, counts = max(truth[name], key=lambda it: it[0].iou(box), default=(None, True))
                hit = label is not None and label.iou(box) >= overlap
                if counts or not hit:
                    outcomes.append((score, hit and label not in taken))
                if hit:
                    taken.add(label)
        right = np.array([hit for _, hit in sorted(outcomes, key=lambda outcome: -outcome[0])], bool)
        faces_there = sum(counts for name in found for _, counts in truth[name])
        hits = right.cumsum()
        return cls(hits / faces_there, (~right).cumsum() / len(found), hits / np.arange(1, len(right) + 1))

    @property
    def average_precision(self) -> float:
        return float(np.maximum.accumulate(self.precision[::-1])[::-1] @ np.diff(self.recall, prepend=0))

    def recall_at(self, alarms: float) -> float:
        return float(self.recall[self.alarms <= alarms].max(initial=0))
