"""Where to look for newcomers: the whole picture at a few scales, spread over frames."""

from collections.abc import Callable
from math import ceil, inf, log
from typing import NamedTuple

from camop.core.geometry import Box
from camop.vision.detector import Roi

TILE, OVERLAP, STEP = 256, 24, 2.6  # network pixels; the most by which one scale is finer than the last
SOONEST, LATEST = (0.19, 0.29), 6.0  # seconds until a look is taken again: the coarse one or a tile; any
IDLE = 2  # calls that are let pass when nothing was due


class Scales(NamedTuple):
    """The picture's longer side, as a network sees it."""

    coarse: int
    fine: int  # if the picture has so many pixels
    least_share: float  # of a large picture's own size, which the finest scale keeps


FACES, BODIES = Scales(256, 640, 1 / 2), Scales(320, 800, 0)


class TileScheduler:
    """Each look is taken when the picture has changed there, and now and then when it has not."""

    def __init__(self, width: int, height: int, scales: Scales) -> None:
        self.all = all_rois(width, height, scales)
        self._taken_at = dict.fromkeys(self.all, -inf)
        self._credit = 0.0

    def rois(self, time: float, pixels: float, changed_since: Callable[[float, Roi], bool]) -> list[Roi]:
        """As many as so many more network pixels pay for. The coarse one, for anyone near, is favoured."""
        self._credit, taken = min(self._credit, 0) + pixels, list[Roi]()

        def waited(roi: Roi) -> float:
            return (time - self._taken_at[roi]) * (len(self.all) if roi is self.all[0] else 1)

        for roi in sorted(self.all, key=waited, reverse=True) if self._credit > 0 else ():
            last, soonest = self._taken_at[roi], SOONEST[roi is not self.all[0]]
            due = time - last >= soonest and (time - last >= LATEST or changed_since(last, roi))
            if due and self._credit > 0:
                self._credit -= roi.width * roi.height
                self._taken_at[roi] = time
                taken.append(roi)
        if self._credit > 0 and not taken:
            self._credit = -min(IDLE * pixels, self.all[0].width * self.all[0].height)
        return taken


def all_rois(width: int, height: int, scales: Scales) -> list[Roi]:
    """One coarse look at the whole picture, and then ever finer tiles."""
    longer, coarse = max(width, height), scales.coarse
    finest = max(min(longer, scales.fine), longer * scales.least_share, coarse)
    steps = ceil(log(finest / coarse, STEP))
    sides = [coarse * (finest / coarse) ** (step / steps) for step in range(1, steps + 1)]
    whole = Roi.over(Box(0, 0, width, height), coarse / longer)
    return [whole, *(tile for side in sides for tile in _tiles(width, height, side / longer))]


def _tiles(width: int, height: int, scale: float) -> list[Roi]:
    def spans(length: int) -> list[tuple[float, float]]:
        count = max(1, ceil((length * scale - OVERLAP) / (TILE - OVERLAP)))
        span = 32 * ceil(((length * scale - OVERLAP) / count + OVERLAP) / 32 - 1e-6) / scale
        return [(i * (length - span) / max(count - 1, 1), span) for i in range(count)]

    return [Roi.over(Box(x, y, w, h), scale) for y, h in spans(height) for x, w in spans(width)]
