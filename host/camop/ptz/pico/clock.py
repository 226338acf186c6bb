"""The board's clock in the host's time, learnt from round trips."""

from collections import deque
from statistics import linear_regression
from typing import NamedTuple

from camop.core.geometry import clamp
from camop.ptz.pico.framing import TICK_PERIOD

SPELL = 2.0  # seconds; of each spell only the quickest trip is kept, since delays only ever add
SPELLS_KEPT, SPELLS_FOR_DRIFT = 40, 10
MOST_DRIFT = 500e-6
JUMP = 0.03  # seconds of disagreement which only a jump of one clock can explain


class Trip(NamedTuple):
    duration: float
    board_time: float
    offset: float  # host time less board time, to within half the duration


class BoardClock:
    def __init__(self) -> None:
        self._trips: deque[Trip] = deque(maxlen=SPELLS_KEPT)
        self._ticks: int | None = None
        self._seconds = self._offset = 0.0
        self.drift = 0.0

    def observe(self, sent: float, ticks_us: int, received: float) -> float:
        """Learn from one round trip. Returns the stamp as seconds on the board, with no wrap."""
        if self._ticks is not None:
            self._seconds += (ticks_us - self._ticks) % TICK_PERIOD / 1e6
        self._ticks = ticks_us
        trip = Trip(received - sent, self._seconds, (sent + received) / 2 - self._seconds)
        expected = self._offset + self.drift * trip.board_time
        if abs(trip.offset - expected) > trip.duration / 2 + JUMP:
            self._trips.clear()
        if self._trips and self._trips[-1].board_time // SPELL == trip.board_time // SPELL:
            if trip.duration >= self._trips[-1].duration:
                return self._seconds
            self._trips.pop()
        self._trips.append(trip)
        self._fit()
        return self._seconds

    def board_time(self, host_time: float) -> float:
        return (host_time - self._offset) / (1 + self.drift)

    def _fit(self) -> None:
        quick = sorted(self._trips)[: (len(self._trips) + 1) // 2]
        if len(self._trips) >= SPELLS_FOR_DRIFT:
            slope = linear_regression(
                [trip.board_time for trip in quick], [trip.offset for trip in quick]
            ).slope
            self.drift = clamp(slope, -MOST_DRIFT, MOST_DRIFT)
        self._offset = sum(trip.offset - self.drift * trip.board_time for trip in quick) / len(quick)
