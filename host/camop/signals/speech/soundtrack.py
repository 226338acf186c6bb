"""A video's sound, on the clock of its pictures."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from math import inf
from pathlib import Path

import av

from camop.errors import CamopError
from camop.geometry import Array
from camop.media.video import ANY_TAGS
from camop.signals.speech.voice import RATE


class Soundtrack:
    """Plays a video's sound to `hear`, in step with its pictures."""

    def __init__(self, path: Path, hear: Callable[[float, Array], object]) -> None:
        self._pieces, self._hear, self._played = read_sound(path), hear, -inf

    def play_until(self, time: float) -> None:
        while self._played < time and (piece := next(self._pieces, None)):
            self._hear(*piece)
            self._played = piece[0]


def read_sound(path: Path) -> Iterator[tuple[float, Array]]:
    """Pieces of mono sound at `RATE`, each with its time after the first picture. There may be none."""
    if path.is_dir():
        return
    try:
        start = _first_picture(path)
        with av.open(str(path.absolute()), **ANY_TAGS) as container:
            for stream in container.streams.audio[:1]:
                if stream.codec_context is not None:
                    yield from _mono(_decoded(container.demux(stream)), start)
    except av.FFmpegError as error:
        raise CamopError(
            f"{path}: its sound cannot be read ({error.strerror}). Convert it to MP4."
        ) from error


def _first_picture(path: Path) -> float:
    with av.open(str(path.absolute()), **ANY_TAGS) as container:
        return next((picture.time or 0.0 for picture in container.decode(video=0)), 0.0)


def _decoded(packets: Iterator["av.Packet[av.AudioStream]"]) -> Iterator[av.AudioFrame]:
    for packet in packets:
        with suppress(av.InvalidDataError):  # a damaged moment is only a gap
            yield from packet.decode()


def _mono(pieces: Iterator[av.AudioFrame], start: float) -> Iterator[tuple[float, Array]]:
    form, time = None, 0.0
    for piece in pieces:
        if form != (
            form := (piece.format.name, piece.layout.name, piece.sample_rate)
        ):  # broadcasts change it
            resampler = av.AudioResampler("flt", "mono", RATE)
        time, piece.pts = time if piece.time is None else piece.time - start, None
        for part in resampler.resample(piece):
            yield time, part.to_ndarray()[0]
            time += part.samples / RATE
