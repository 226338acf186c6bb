"""Read videos: upright, with square pixels, timed from their start."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import cv2
from av.video.reformatter import VideoReformatter

from camop.errors import CamopError
from camop.geometry import Image
from camop.media.frame import Frame
from camop.media.stills import files_in, is_still, read_image

USUAL_RATE = 30.0  # for pictures that come with no times
SUFFIXES = {".264", ".3gp", ".avi", ".flv", ".gif", ".h264", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4"}
SUFFIXES |= {".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv", ".y4m"}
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
    try:
        # An absolute path is never taken for a protocol, whatever colons it holds.
        with av.open(str(path.absolute()), **ANY_TAGS) as container:
            for stream in container.streams.video[:1]:
                if stream.codec_context is None or container.format.name == "tty":  # text passes for ANSI art
                    return
                stream.codec_context.thread_type, stream.codec_context.thread_count = "AUTO", threads
                upright = Upright(stream)
                interval = 1 / float(stream.average_rate or stream.guessed_rate or USUAL_RATE)
                start, time, due = None, -interval, 0.0
                for picture in container.decode(stream):
                    if picture.pts is None:
                        time += interval
                    else:
                        start = picture.time if start is None else start
                        time = picture.time - start
                    if not every or time >= due - interval / 2:
                        due = max(due, time - interval) + every
                        yield Frame(upright(picture), time)
    except av.FFmpegError as error:
        raise CamopError(f"{path}: cannot be read as a video ({error.strerror}). {CURE}") from error


class Upright:
    """Turns a stream's decoded pictures into RGB, as a player would show them."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._stretch = float(stream.sample_aspect_ratio or 1)
        self._reformatter = VideoReformatter()

    def __call__(self, picture: av.VideoFrame) -> Image:
        width = round(picture.width * self._stretch)
        image = self._reformatter.reformat(picture, width, format="rgb24", threads=1).to_ndarray()
        turn = TURNS.get(round(picture.rotation) % 360)
        return image if turn is None else cv2.rotate(image, turn)
