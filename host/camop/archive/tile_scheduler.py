"""Where to search a recording for new faces: only where it has changed, and finely only on a budget."""

from collections.abc import Iterable
from math import inf

import cv2

from camop.archive.shot_detection import ThumbnailHistory, changed
from camop.core.geometry import Array, Box
from camop.tracking.tile_scheduler import BODIES, FACES, all_rois
from camop.vision.detector import Roi

COARSE_EVERY = 0.6  # seconds at least; with the step between looks it stays under one
FINE_SHARE, LEAST_FINE = 0.1, 90_000  # network pixels a second: by the picture's, as decoding's cost is
AROUND = 1.5  # a tracked face explains the changes within so many of its sizes


class ChangeTileScheduler:
    """The first picture gets every look. So does every shot that lasts, whatever the budget."""

    def __init__(self, width: int, height: int) -> None:
        self.size = width, height
        self._coarse, *self._tiles = all_rois(width, height, FACES)
        self._for_bodies = all_rois(width, height, BODIES)[0]
        self._searched: dict[Roi, tuple[float, Array]] = {}  # when, and the thumbnail then
        self._rate = max(FINE_SHARE * width * height, LEAST_FINE)
        self._credit = self._most = float(sum(tile.width * tile.height for tile in self._tiles))
        self._time, self._cut_at = inf, -inf

    def looks(self, history: ThumbnailHistory, faces: Iterable[Box], cut: bool) -> list[Roi]:
        now = history.now
        self._credit = min(self._credit + max(now.time - self._time, 0) * self._rate, self._most)
        self._time, self._cut_at = now.time, now.time if cut else self._cut_at
        explained = [history.cells(Box.around(f.centre, AROUND * f.w, AROUND * f.h)) for f in faces]

        def worth(look: Roi) -> bool:
            if look not in self._searched:
                return True
            news = changed(now.thumbnail, self._searched[look][1])
            for cells in explained:
                news[cells] = 0
            return cv2.countNonZero(news[history.cells(look.region)]) > 1

        due = now.time - self._last(self._coarse) >= COARSE_EVERY
        looks = [self._coarse] if cut or (due and worth(self._coarse)) else []
        for tile in sorted(self._tiles, key=self._last):
            owed = self._last(tile) < self._cut_at <= now.time - COARSE_EVERY
            if (owed or self._credit > 0) and now.time - self._last(tile) >= COARSE_EVERY and worth(tile):
                self._credit = max(self._credit - tile.width * tile.height, -self._rate)
                looks.append(tile)
        self._searched.update(dict.fromkeys(looks, (now.time, now.thumbnail)))
        return looks

    def for_bodies(self, looks: list[Roi]) -> list[Roi]:
        """A body is large, so it is sought only along with the coarse look."""
        return [self._for_bodies] * (self._coarse in looks)

    def _last(self, look: Roi) -> float:
        return self._searched[look][0] if look in self._searched else -inf
