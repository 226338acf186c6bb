"""A video's sound, on the clock of its pictures."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from math import inf
from pathlib import Path

import av

from camop.core.geometry import Array
from camop.media.video import opened
from camop.signals.speech.vad import HUSH, RATE

RESTART = 1.0  # seconds


class Soundtrack:
    """Plays a video's sound to `hear`, in step with its pictures."""

    def __init__(self, path: Path, hear: Callable[[float, Array], object]) -> None:
        # A camera with no microphone often records a track of silence.
        self.present = any(abs(samples).max(initial=0) > HUSH for _, samples in read_sound(path))
        self._pieces, self._hear = read_sound(path), hear
        self._next = next(self._pieces) if self.present else None

    def play_until(self, time: float) -> None:
        while self._next and self._next[0] < time:
            self._hear(*self._next)
            self._next = next(self._pieces, None)


def read_sound(path: Path) -> Iterator[tuple[float, Array]]:
    """Pieces of mono sound at `RATE`, each with its time after the first picture. There may be none."""
    if path.is_dir():
        return
    with opened(path) as (container, _):
        for stream in container.streams.audio[:1]:
            if stream.codec_context is not None:
                yield from _mono(_decoded(container.demux(stream)), _first_picture(path))


def _first_picture(path: Path) -> float:
    with opened(path) as (container, stream):
        return next((picture.time or 0.0 for picture in container.decode(stream)), 0.0)


def _decoded(packets: Iterator["av.Packet[av.AudioStream]"]) -> Iterator[av.AudioFrame]:
    for packet in packets:
        with suppress(av.InvalidDataError):  # a damaged moment is only a gap
            yield from packet.decode()


def _mono(pieces: Iterator[av.AudioFrame], start: float) -> Iterator[tuple[float, Array]]:
    known, time = None, -inf
    for piece in pieces:
        form = piece.format.name, piece.layout.name, piece.sample_rate
        if form != known:  # a broadcast may change it
            known, resampler = form, av.AudioResampler("flt", "mono", RATE)
        if piece.time is None:
            time = max(time, 0.0)
        else:
            if piece.time - start < time - RESTART:  # streams that were joined begin again
                start = piece.time - time
            time, piece.pts = piece.time - start, None
        for part in resampler.resample(piece):
            yield time, part.to_ndarray()[0]
            time += part.samples / RATE
