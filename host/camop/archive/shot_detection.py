"""Thumbnails of the last few seconds: they tell where a shot is cut, and what has changed when."""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

import cv2

from camop.core.geometry import Array, Box
from camop.media.sparse_decode import DecodedFrame

SIDE = 96
KEPT = 4.0  # seconds
CHANGED, CUT = 10, 20  # grey levels, in one cell
MOVED = 0.2  # of the contrast in a box, on average over it
CUT_SHARE, RESTLESS = 0.2, 3.0  # a cut changes this share of the picture, above so many times the usual

Cells = tuple[slice, slice]


@dataclass(slots=True, eq=False)
class Moment:
    time: float
    since: float
    thumbnail: Array
    source: DecodedFrame | None = None  # of those that were looked at, should they be needed again


class ThumbnailHistory:
    """It reaches back to the start of the shot at most."""

    def __init__(self) -> None:
        self.moments: deque[Moment] = deque()
        self.scale = 1.0  # cells to a pixel
        self._usual, self._size = 0.0, (0, 0)

    def add(self, decoded: DecodedFrame) -> bool:
        """Whether it begins a shot."""
        thumbnail = decoded.upright.thumbnail(decoded.picture, SIDE)
        size, self._size = self._size, (decoded.picture.width, decoded.picture.height)
        cut = size != self._size or thumbnail.shape != self.now.thumbnail.shape
        if not cut:
            share = cv2.countNonZero(changed(thumbnail, self.now.thumbnail, CUT)) / thumbnail.size
            cut = share > CUT_SHARE + RESTLESS * self._usual
            self._usual += 0.3 * (min(share, 1 / RESTLESS) - self._usual)
        if cut:
            self.moments.clear()
        while len(self.moments) > 1 and decoded.time - self.moments[1].time > KEPT:
            self.moments.popleft()
        source = decoded if cut or decoded.due else None
        self.moments.append(Moment(decoded.time, decoded.since, thumbnail, source))
        return cut

    @property
    def now(self) -> Moment:
        return self.moments[-1]

    def cells(self, box: Box) -> Cells:
        """Those that a box touches: at least one."""
        height, width = self.now.thumbnail.shape

        def span(start: float, length: float, most: int) -> slice:
            first = min(max(int(start * self.scale), 0), most - 1)
            return slice(first, max(ceil((start + length) * self.scale), first + 1))

        return span(box.y, box.h, height), span(box.x, box.w, width)

    def differ(self, box: Box, one: Moment, other: Moment) -> bool:
        """Whether a face there may have moved, gone or become another. Talking and blinking do not count."""
        cells = self.cells(box)
        return _distance(one, other, cells) > 1 + MOVED * float(cv2.meanStdDev(one.thumbnail[cells])[1][0, 0])

    def sharpest(self, box: Box, after: float, until: float) -> tuple[float, float]:
        """The greatest change in a box from one picture to the next, in grey levels, and its time."""
        cells, jolts = self.cells(box), []
        for later, earlier in pairwise(reversed(self.moments)):
            if earlier.time < after:
                break
            if later.time <= until:
                jolts.append((_distance(earlier, later, cells), later.since))
        return max(jolts, default=(0.0, until))


def _distance(one: Moment, other: Moment, cells: Cells) -> float:
    a, b = one.thumbnail[cells], other.thumbnail[cells]
    return float(cv2.norm(a, b, cv2.NORM_L1)) / a.size


def changed(one: Array, other: Array, levels: int = CHANGED) -> Array:
    return cv2.threshold(cv2.absdiff(one, other), levels, 1, cv2.THRESH_BINARY)[1]
