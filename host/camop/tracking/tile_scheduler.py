"""Where to look for new faces: the whole picture at a few scales, spread over frames."""

from collections.abc import Iterator
from itertools import cycle
from math import ceil, log

from camop.core.geometry import Box
from camop.vision.detector import Roi

COARSE_SIDE, FINE_SIDE, STEP = 256, 640, 2.6  # the picture's longer side as the network sees it
TILE, OVERLAP = 256, 24
RELAXED, URGENT = 180_000, 3_000_000  # network pixels a second


class TileScheduler:
    """The first frame gets all. When relaxed, every other look is the coarse one, for anyone near."""

    def __init__(self, width: int, height: int) -> None:
        self._all = all_looks(width, height)
        self._coarse = self._all[0]
        self._round = cycle(self._all)
        self._last: Roi | None = None
        self._credit = 0.0

    def looks(self, seconds: float, urgent: bool) -> Iterator[Roi]:
        """As many looks as `seconds` of effort pay for."""
        if self._last is None:
            self._last = self._all[-1]
            yield from self._all
            return
        self._credit = min(self._credit, 0) + seconds * (URGENT if urgent else RELAXED)
        for _ in self._all:
            if self._credit <= 0:
                return
            self._last = next(self._round) if urgent or self._last is self._coarse else self._coarse
            self._credit -= self._last.width * self._last.height
            yield self._last


def all_looks(width: int, height: int) -> list[Roi]:
    """One coarse look at the whole picture, and then ever finer tiles."""
    longer = max(width, height)
    finest = max(min(longer, FINE_SIDE), longer / 2, COARSE_SIDE)
    steps = ceil(log(finest / COARSE_SIDE, STEP))
    sides = [COARSE_SIDE * (finest / COARSE_SIDE) ** (step / steps) for step in range(1, steps + 1)]
    coarse = Roi.over(Box(0, 0, width, height), COARSE_SIDE / longer)
    return [coarse, *(tile for side in sides for tile in _tiles(width, height, side / longer))]


def _tiles(width: int, height: int, scale: float) -> list[Roi]:
    def spans(length: int) -> list[tuple[float, float]]:
        count = max(1, ceil((length * scale - OVERLAP) / (TILE - OVERLAP)))
        span = 32 * ceil(((length * scale - OVERLAP) / count + OVERLAP) / 32 - 1e-6) / scale
        return [(i * (length - span) / max(count - 1, 1), span) for i in range(count)]

    return [Roi.over(Box(x, y, w, h), scale) for y, h in spans(height) for x, w in spans(width)]


def around(box: Box, faces_across: float, side: int) -> Roi:
    """A square look, `side` network pixels wide, at where a face is expected."""
    across = max(round(box.size * faces_across), 8)
    x, y = box.centre
    return Roi(Box(round(x - across / 2), round(y - across / 2), across, across), side, side)
