"""Put a stream's own times on the host's clock, without the jitter of their delivery."""

from collections import deque

WINDOW = 3.0  # seconds; long enough to hold one prompt delivery, and short enough to follow any drift
JUMP = 1.0  # seconds of lateness that mean a new beginning


class Timeline:
    def __init__(self) -> None:
        self._promptest: deque[tuple[float, float]] = deque()  # arrivals and offsets, both rising

    def place(self, stamp: float, arrived: float) -> float:
        """When this would have arrived with the least delay seen lately. Delays only ever add."""
        offset, kept = arrived - stamp, self._promptest
        if kept and offset - kept[0][1] > JUMP:
            kept.clear()
        while kept and kept[-1][1] >= offset:
            kept.pop()
        kept.append((arrived, offset))
        while arrived - kept[0][0] > WINDOW:
            kept.popleft()
        return stamp + kept[0][1]
