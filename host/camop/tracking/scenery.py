"""The picture apart from the people who are known: where it has changed, and whether all of it has moved."""

from collections.abc import Sequence
from math import ceil, inf

import cv2
import numpy as np

from camop.core.geometry import Box, Image, Point
from camop.core.optics import View
from camop.media.flow import Corners
from camop.vision.detector import Roi

ACROSS, CHANGED = 64, 14  # cells on the longer side; grey levels
SMALLEST = 12  # network pixels
MOST_OF_IT = 0.1  # the share of the cells that change at once when the camera moves
AGREE = 0.006  # of the picture's width
AT_REST = 0.09  # seconds between looks, while it does not
WIDTH, CORNERS, FEWEST = 240, 30, 8  # for measuring that: pixels, and corners


class Scenery:
    def __init__(self, picture: Box) -> None:
        self._scale = ACROSS / max(picture.w, picture.h)
        self._size = ceil(picture.w * self._scale), ceil(picture.h * self._scale)
        self._levels = np.zeros(self._size[::-1], np.uint8)  # of each cell, when it last changed
        self._changed_at = np.full(self._size[::-1], -inf)
        self._next = -inf
        self._last: tuple[Image, View] | None = None

    def watch(self, image: Image, time: float, view: View, people: Sequence[Box]) -> Point | None:
        """Gives the pixels by which all has shifted in one `view`, as when a camera is held in the hand."""
        if time < self._next:
            return None
        levels = cv2.extractChannel(cv2.resize(image, self._size), 1)
        changed = cv2.absdiff(levels, self._levels) > CHANGED
        np.copyto(self._levels, levels, where=changed)
        for body in people:
            changed[self._cells(Box.around(body.centre, 1.3 * body.w, 1.1 * body.h))] = False
        np.copyto(self._changed_at, time, where=changed)
        last, self._last = self._last, (image, view)
        if last is None or last[1] != view or np.count_nonzero(changed) < MOST_OF_IT * changed.size:
            self._next = time + AT_REST
            return None
        corners = Corners(last[0], WIDTH, CORNERS, people)
        if len(corners.points) < FEWEST:
            return None
        moves = corners.find_in(image) - corners.points
        shift = np.median(np.nan_to_num(moves), axis=0)
        agreeing = np.hypot(*(moves - shift).T) < AGREE * image.shape[1]  # in a change of light, none do
        return tuple(shift.tolist()) if agreeing.sum() >= max(FEWEST, len(moves) / 2) else None

    def changed_since(self, time: float, roi: Roi) -> bool:
        """By as much as the smallest thing that this look could find."""
        least = max((SMALLEST * self._scale * roi.region.w / roi.width) ** 2, 2)
        return bool(np.count_nonzero(self._changed_at[self._cells(roi.region)] > time) >= least)

    def _cells(self, box: Box) -> tuple[slice, slice]:
        x, y, w, h = (self._scale * value for value in box)
        return slice(max(int(y), 0), max(ceil(y + h), 0)), slice(max(int(x), 0), max(ceil(x + w), 0))
