"""Go through a part of a video, decoding only what a few looks a second need."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from math import floor, inf
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.stream import Stream

from camop.core.geometry import clamp
from camop.errors import CamopError
from camop.media.video import CURE, JUMP, Clock, Upright, opened, rate_of

CLOSEST = 0.05  # seconds: a picture so soon after another tells nothing more
SEEKABLE = {"mov", "matroska", "mxf", "flv"}  # their times can be trusted after a seek


class Footage(NamedTuple):
    origin: float  # the first picture's time on the stream's clock
    seconds: float  # by the header; 0 if that does not say
    rate: float
    seekable: bool
    timecode: str | None


class DecodedFrame(NamedTuple):
    time: float
    since: float  # the likeliest time of whatever has changed since the last one
    picture: av.VideoFrame
    upright: Upright
    due: bool  # the first of its step


def probe(path: Path) -> Footage:
    with opened(path, 1) as (container, stream):
        pictures = (
            picture for packet in packets_of(container, stream) for picture in decoded(stream, packet)
        )
        if (first := next(pictures, None)) is None:
            raise CamopError(f"{path}: has no pictures. {CURE}")
        timed, kind = first.time is not None, container.format.name.partition(",")[0]
        origin = first.time if timed else 0.0
        seconds = (container.duration or 0) / av.time_base - origin * (kind == "matroska")
        tags = (part.metadata.get("timecode") for part in (*container.streams, container))
        rate = rate_of(stream, nominal=True)
        return Footage(
            origin, max(seconds, 0), rate, timed and kind in SEEKABLE, next(filter(None, tags), None)
        )


class SparseDecoder:
    """From the first keyframe at or after `start` to the first at or after `end`, so parts never overlap.

    Each `step` of seconds has at least one picture. The others are decoded only if later ones depend on them.
    """

    def __init__(
        self, path: Path, origin: float, start: float, end: float, step: float, threads: int
    ) -> None:
        self._path, self._origin, self._threads = path, origin, threads
        self._start, self._end, self._step = start, end, step
        self._stamp_after = -inf  # where the last packet ends, on the stream's clock
        self._border: int | None = None  # the stamp of the next part's first picture
        # Once it has run: the time at which its last picture ends, and the picture that comes then.
        self.reached = 0.0
        self.following: DecodedFrame | None = None

    def __iter__(self) -> Iterator[DecodedFrame]:
        with opened(self._path, self._threads) as (container, stream):
            if self._start:
                container.seek(round((self._origin + self._start - 1) * av.time_base))
            upright, clock = Upright(stream), Clock(stream, self._origin)
            last, last_step = inf, -inf
            for packet in self._needed(container, stream):
                for picture in decoded(stream, packet):
                    time = clock.time_of(picture)
                    if self._border is not None and picture.pts == self._border:
                        self.reached, self.following = time, DecodedFrame(time, time, picture, upright, False)
                        return
                    self.reached, step = time + clock.interval, self._step_at(time)
                    if step > last_step or time - last >= CLOSEST or picture.key_frame:
                        skipped = min(max(time - last - clock.interval, 0), self._step)
                        yield DecodedFrame(time, time - skipped / 2, picture, upright, step > last_step)
                        last, last_step = time, step
            # The very last pictures may have been skipped.
            self.reached = clamp(self._stamp_after - (clock.origin or 0), self.reached, self.reached + JUMP)

    def _step_at(self, time: float) -> int:
        return floor(time / self._step + 1e-6)

    def _needed(self, container: InputContainer, stream: av.VideoStream) -> Iterator["av.Packet[Any] | None"]:
        """Sets the decoder for each packet. None comes last, to empty it."""
        decoder, steps = stream.codec_context, deque[int](maxlen=8)
        tick, independent = float(stream.time_base or 0), decoder.codec.intra_only
        decoder.options = {"skip_loop_filter": "bidir"}  # on other pictures, the blocks would build up
        first = inf if self._start else -inf
        for packet in packets_of(container, stream):
            wanted = True
            if packet.pts is not None:
                time = packet.pts * tick - self._origin
                if packet.is_keyframe and time >= self._end:
                    self._border, self._stamp_after = packet.pts, packet.pts * tick
                    yield packet
                    break
                if packet.is_keyframe and time >= self._start:
                    first = min(first, time)
                if time < first:
                    continue
                after = (packet.pts + (packet.duration or 0)) * tick
                self._stamp_after = after if after < self._stamp_after - 1 else max(after, self._stamp_after)
                if wanted := (step := self._step_at(time)) not in steps:
                    steps.append(step)
            if wanted or not independent:
                decoder.skip_frame = "DEFAULT" if wanted else "NONREF"
                yield packet
        yield None


def packets_of(container: InputContainer, *streams: Stream) -> Iterator["av.Packet[Any]"]:
    """A file that is still being written ends in mid-packet."""
    with suppress(av.InvalidDataError, av.EOFError):
        yield from container.demux(*streams)


def decoded(stream: Any, packet: "av.Packet[Any] | None") -> list[Any]:
    """A damaged packet costs only its own frames, as in a player."""
    try:
        frames: list[Any] = stream.codec_context.decode(packet)
    except (av.InvalidDataError, av.EOFError):
        return []
    for frame in frames:
        frame.time_base = stream.time_base  # those that are flushed out have none
    return frames
