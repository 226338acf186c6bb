"""A microphone that stays: it is read in a thread, metered, and opened again when it is plugged back in."""

import time
from collections.abc import Callable
from contextlib import closing
from math import log10

from camop.core.worker import Worker
from camop.errors import CamopError
from camop.media.microphone import Chunk, chunks, usb_microphone

FLOOR, SILENT = -90.0, -60.0  # dB of full scale; even a quiet room is above the second
SILENCE = 10.0  # seconds
FALL = 30.0  # dB a second


class AudioCapture:
    def __init__(self, microphone: str, latency: float, hear: Callable[[Chunk], object]) -> None:
        self._microphone, self._latency, self._hear = microphone, latency, hear
        self._peak, self._heard, self._loud = FLOOR, 0.0, 0.0
        self._worker = Worker("microphone", self._listen, 0.5)
        self._worker.start()

    @property
    def level(self) -> float | None:
        """The recent peak in dB of full scale, or None with no microphone."""
        return self._peak if time.monotonic() - self._heard < 1 else None

    @property
    def fault(self) -> str | None:
        if self.level is not None and time.monotonic() - self._loud > SILENCE:
            return "The microphone is silent. Check its mute switch and its gain."
        return self._worker.fault

    def close(self) -> None:
        self._worker.close(2)

    def _listen(self) -> None:
        source = usb_microphone() if self._microphone == "auto" else self._microphone
        if not source:
            if self._heard:
                raise CamopError(
                    "The microphone is unplugged. Recording goes on in silence until it is back."
                )
            return
        self._loud = time.monotonic()
        with closing(chunks(source)) as sound:
            for chunk in sound:
                if self._worker.stopping:
                    return
                self._meter(chunk)
                self._hear(chunk._replace(time=chunk.time - self._latency))

    def _meter(self, chunk: Chunk) -> None:
        now, peak = time.monotonic(), 20 * log10(float(abs(chunk.samples).max()) + 1e-9)
        self._peak = max(peak, self._peak - FALL * (now - self._heard), FLOOR)
        self._heard, self._worker.fault = now, None
        if peak > SILENT:
            self._loud = now
