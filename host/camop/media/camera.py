"""Live pictures. A camera always hands over its newest frame, so a slow reader never builds a queue."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import av

from camop.errors import CamopError
from camop.media.frame import Frame
from camop.media.video import Upright, read_video

PATIENCE = 5.0


def open_camera(source: str) -> Iterator[Frame]:
    """`source` is a V4L2 device or its number, a stream's URL, or a video to play at its own pace."""
    device = f"/dev/video{source}" if source.isdecimal() else source
    if "://" in source or device.startswith("/dev/"):
        return _capture(device)
    return paced(read_video(Path(source)), time.monotonic)


def paced(frames: Iterator[Frame], now: Callable[[], float]) -> Iterator[Frame]:
    start = None
    for frame in frames:
        start = now() - frame.time if start is None else start
        time.sleep(max(start + frame.time - now(), 0))
        yield replace(frame, time=now())


def _capture(source: str) -> Iterator[Frame]:
    local = source.startswith("/dev/")
    options = {"video_size": "1280x720"} if local else {"fflags": "nobuffer"}
    try:
        with av.open(
            source, format="v4l2" if local else None, options=options, timeout=PATIENCE
        ) as container:
            for stream in container.streams.video[:1]:
                upright = Upright(stream)
                for picture in container.decode(stream):
                    arrived = time.monotonic()
                    yield Frame(upright(picture), arrived)
    except av.FFmpegError as error:
        name = source.rpartition("@")[2]  # a URL may hold a password
        raise CamopError(
            f"Camera {name} gives no picture ({error.strerror}). Check it, or name another with --camera."
        ) from error


@contextmanager
def newest(frames: Iterator[Frame]) -> Iterator[Iterator[Frame]]:
    """Read `frames` in a thread, and give only the newest whenever one is asked for."""
    changed = threading.Condition()
    waiting: list[Frame] = []
    ending: list[BaseException | None] = []

    def read() -> None:
        outcome = None
        try:
            for frame in frames:
                with changed:
                    if ending:
                        return
                    waiting[:] = [replace(frame, skipped=waiting[0].skipped + 1) if waiting else frame]
                    changed.notify()
        except BaseException as error:  # raised again where the frames are used
            outcome = error
        with changed:
            ending.append(outcome)
            changed.notify()

    def hand_over() -> Iterator[Frame]:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or ending)
                frame = waiting.pop() if waiting else None
            if frame:
                yield frame
            elif ending[0]:
                raise ending[0]
            else:
                return

    thread = threading.Thread(target=read, name="camera", daemon=True)
    thread.start()
    try:
        yield hand_over()
    finally:
        with changed:
            ending.append(None)
        thread.join(PATIENCE)
