"""One person's clothes and hair today, against those of the people seen beside them. It is never stored."""

from collections import deque
from math import log

import numpy as np

from camop.core.geometry import Array, clamp

KEPT, BYSTANDERS_KEPT, NOVEL = 48, 96, 0.9  # views; the cosine under which another is worth keeping
REMEMBERED = 30.0  # seconds of views that the average rests on
ALIKE, WEIGHT = 0.45, 14.0  # the cosine with the average that says nothing, and log odds for each 1 above
FAMILIAR = 3.0  # seconds of views that show most sides of a person
PROBATION = 0.4  # seconds
LOOKALIKE = 0.05  # of cosine: how much less alike than the likest bystander a stranger is expected to be
RIVAL_MARGIN, RIVAL_WEIGHT = 0.05, 14.0  # a bystander's view counts against from this near to the own best
# Someone who always looks the same must be matched more closely than someone who turns and bends.
FIRST_SPREAD, FIRST_SECONDS = 0.22, 1.5  # 1 less the cosine, before any is measured; what that guess is worth
TOLERANCE, SPREAD_WEIGHT = 2.8, 4.5  # the multiple of the spread that says nothing; log odds for each e
DETAILED = 150  # pixels of height, under which a match says less
MOST = 6.0  # log odds, either way


class Views:
    """Embeddings that differ from each other, each with the track that it is from. The oldest go first."""

    def __init__(self, most: int) -> None:
        self._most, self._views, self._tracks = most, np.empty((0, 0), np.float32), np.empty(0, int)

    people = 0  # tracks that they are from

    def likest(self, appearance: Array) -> float:
        return float((self._views @ appearance).max()) if len(self._views) else -1.0

    def add(self, appearance: Array, track: int) -> None:
        if self.likest(appearance) < NOVEL:
            self._views = np.vstack([*self._views, appearance])[-self._most :]
            self._tracks = np.append(self._tracks, track)[-self._most :]
            self.people = len(set(self._tracks.tolist()))

    def drop(self, track: int) -> None:
        kept = self._tracks != track
        self._views, self._tracks = self._views[kept], self._tracks[kept]


class Outfit:
    def __init__(self, first: Array, height: float) -> None:
        self._height = height  # of the largest view, in pixels
        self._own, self.bystanders = Views(KEPT), Views(BYSTANDERS_KEPT)
        self._own.add(first, 0)
        self._mean = self._direction = first
        self._spread, self.seconds = FIRST_SPREAD, 0.2
        self._waiting: deque[tuple[float, Array, float]] = deque()

    def learn(self, time: float, appearance: Array, height: float, seconds: float) -> None:
        """`seconds` is how long that view stands for.

        It counts only after a while, or a track that slid onto someone else would teach itself their clothes.
        """
        self._height = max(self._height, height)
        self._waiting.append((time, appearance, seconds))
        while self._waiting and time - self._waiting[0][0] >= PROBATION * min(self.seconds / FAMILIAR, 1):
            self._add(*self._waiting.popleft()[1:])

    def doubt(self) -> None:
        """The latest views may be of someone else."""
        self._waiting.clear()

    def log_odds(self, appearance: Array, height: float) -> float:
        """That this is them, and not someone else."""
        average, likest = float(appearance @ self._direction), self._own.likest(appearance)
        alike = max(average, likest)
        # If a bystander comes near their average, so may any stranger.
        neutral = max(ALIKE, self.bystanders.likest(self._direction) - LOOKALIKE)
        usual = SPREAD_WEIGHT * log(TOLERANCE * max(self._spread, 0.01) / max(1 - average, 0.01))
        rival = self.bystanders.likest(appearance) - likest + RIVAL_MARGIN
        odds = min(WEIGHT * (alike - neutral), usual) - RIVAL_WEIGHT * max(rival, 0)
        # The fewer views there are, the less an unfamiliar one means.
        detail = min(height, self._height, DETAILED) / DETAILED
        return clamp(odds, -MOST * min(self.seconds / FAMILIAR, 1), MOST * detail**2)

    def _add(self, appearance: Array, seconds: float) -> None:
        self.seconds = min(self.seconds + seconds, REMEMBERED)
        distance = 1 - float(appearance @ self._direction)
        self._spread += (distance - self._spread) * seconds / (self.seconds + FIRST_SECONDS)
        self._mean = self._mean + (appearance - self._mean) * (seconds / self.seconds)
        self._direction = self._mean / np.linalg.norm(self._mean)
        self._own.add(appearance, 0)
