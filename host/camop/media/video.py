"""Read videos: upright, with square pixels, timed from their start."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.video.reformatter import VideoReformatter

from camop.core.geometry import Array, Image
from camop.errors import CamopError
from camop.media.frame import Frame
from camop.media.scaling import resized
from camop.media.stills import files_in, is_still, read_image

MAX_MEGAPIXELS = 100  # in one picture; 8K has 33
USUAL_RATE = 30.0  # for pictures that come with no times
SUFFIXES = {".264", ".3gp", ".avi", ".flv", ".gif", ".h264", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4"}
SUFFIXES |= {".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv", ".y4m"}
SUFFIXES |= {".265", ".3g2", ".asf", ".dv", ".h265", ".hevc", ".m2t", ".m2v", ".qt", ".vob"}
JUMP = 10.0  # seconds between two pictures that mean a new clock, where the format allows one
LUMA_FIRST = {"gray", "nv12", "yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p"}
TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}
# Before version 19, PyAV has to be told to accept tags that are not UTF-8.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
CURE = "Give a video such as an MP4, or a folder of numbered pictures."


def is_video(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_video(path: str | Path, every: float = 0.0, threads: int = 0) -> Iterator[Frame]:
    """The frames of a file or a folder of numbered pictures; with `every`, one each so many seconds."""
    source = Path(path)
    frames = _read_folder(source) if source.is_dir() else _read_file(source, every, threads)
    if (first := next(frames, None)) is None:
        raise CamopError(f"{path}: has no pictures. {CURE}")
    yield first
    yield from frames


def _read_folder(folder: Path) -> Iterator[Frame]:
    for index, path in enumerate(filter(is_still, files_in(folder))):
        yield Frame(read_image(path), index / USUAL_RATE)


def _read_file(path: Path, every: float, threads: int) -> Iterator[Frame]:
    with opened(path, threads) as (container, stream):
        upright, clock, due = Upright(stream), Clock(stream), 0.0
        for picture in container.decode(stream):
            time = clock.time_of(picture)
            if not every or time >= due - clock.interval / 2:
                due = max(due, time - clock.interval) + every
                yield Frame(upright(picture), time, key=picture.key_frame)


@contextmanager
def opened(path: Path, threads: int = 0) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        # An absolute path is never taken for a protocol, whatever colons it holds.
        with av.open(str(path.absolute()), **ANY_TAGS) as container:
            stream = next(iter(container.streams.video), None)
            if stream is None or stream.codec_context is None or container.format.name == "tty":
                raise CamopError(f"{path}: has no pictures. {CURE}")  # text passes for ANSI art
            if (codec := stream.codec_context).width * codec.height > MAX_MEGAPIXELS * 1e6:
                raise CamopError(f"{path}: its pictures are over {MAX_MEGAPIXELS} megapixels. Scale it down.")
            codec.thread_type, codec.thread_count = "AUTO", threads
            yield container, stream
    except av.FFmpegError as error:
        raise CamopError(f"{path}: cannot be read as a video ({error.strerror}). {CURE}") from error


def rate_of(stream: av.VideoStream, nominal: bool) -> float:
    """Pictures a second: as it was shot, or else on average. For a bare stream only the codec knows."""
    if Flags.no_timestamps in Flags(stream.container.format.flags):
        return float(stream.codec_context.framerate or stream.average_rate or USUAL_RATE)
    rates = stream.guessed_rate, stream.average_rate
    return float(next(filter(None, rates if nominal else rates[::-1]), USUAL_RATE))


class Clock:
    """Seconds from the first picture, or from `origin` on the stream's own clock. It never runs back."""

    def __init__(self, stream: av.VideoStream, origin: float | None = None) -> None:
        self.interval = 1 / rate_of(stream, nominal=False)
        self.origin, self._time = origin, -self.interval
        self._may_jump = Flags.ts_discont in Flags(stream.container.format.flags)

    def time_of(self, picture: av.VideoFrame) -> float:
        following = self._time + self.interval
        if picture.time is None:
            self._time = following
            return following
        if self.origin is None or (self._may_jump and not -1 < picture.time - self.origin - following < JUMP):
            self.origin = picture.time - following  # transport streams that were joined begin again
        self._time = max(picture.time - self.origin, self._time)
        return self._time


class Upright:
    """Turns a stream's decoded pictures into RGB, as a player would show them."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._stretch = float(stream.sample_aspect_ratio or 1)
        self._reformatter, self._greying = VideoReformatter(), VideoReformatter()

    def __call__(self, picture: av.VideoFrame) -> Image:
        width = round(picture.width * self._stretch)
        image: Image = self._reformatter.reformat(picture, width, format="rgb24", threads=1).to_ndarray()
        if picture.interlaced_frame:  # one field alone, since two comb whatever moves
            image = cv2.resize(image[::2], (width, picture.height))
        return _turned(image, picture)

    def size_of(self, picture: av.VideoFrame) -> tuple[int, int]:
        size = round(picture.width * self._stretch), picture.height
        return size[::-1] if round(picture.rotation) % 180 == 90 else size

    def thumbnail(self, picture: av.VideoFrame, side: int) -> Array:
        """Grey, and `side` long on its longer side. It costs a tenth of the whole picture's conversion."""
        luma = picture
        if picture.format.name not in LUMA_FIRST:
            luma = self._greying.reformat(
                picture, 4 * side, 4 * side, "gray", interpolation="POINT", threads=1
            )
        plane: Any = luma.planes[0]
        rows = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)
        scale = side / max(picture.width * self._stretch, picture.height)
        width, height = (max(round(n * scale), 1) for n in (picture.width * self._stretch, picture.height))
        return _turned(resized(rows[: luma.height, : luma.width], width, height), picture)


def _turned(image: Image, picture: av.VideoFrame) -> Image:
    turn = TURNS.get(round(picture.rotation) % 360)
    return image if turn is None else cv2.rotate(image, turn)
