"""The last few seconds of some measurements."""

from collections import deque
from collections.abc import Sequence
from math import inf

import numpy as np

from camop.core.geometry import Array

GAP = 0.3  # seconds between rows, beyond which nothing is known of the time between


class SignalHistory:
    """One thread may add while another reads."""

    def __init__(self, kept: float) -> None:
        self._kept, self._rows = kept, deque[tuple[float, ...]]()
        self.latest = -inf

    def add(self, time: float, values: Sequence[float]) -> None:
        if time > self.latest:
            self._rows.append((time, *values))
            self.latest = time
            while self._rows[0][0] < time - self._kept:
                self._rows.popleft()

    def at(self, times: Array) -> tuple[Array, Array]:
        """The values at those times, and whether each is known. There must be a row."""
        stamps, *columns = np.array(self._rows.copy()).T
        after = np.searchsorted(stamps, times).clip(1, len(stamps) - 1)
        spanned = (times > stamps[0] - 0.05) & (times < stamps[-1] + 0.05)
        values = np.array([np.interp(times, stamps, column) for column in columns]).T
        return values, spanned & (stamps[after] - stamps[after - 1] < GAP)
