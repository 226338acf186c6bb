"""Live pictures. Every kind of camera is a generator of frames, which raises a CamopError if they stop."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from camop.core.geometry import Box
from camop.media.cameras import picamera, stream
from camop.media.cameras.exposure_lock import UsbLock
from camop.media.frame import Frame
from camop.media.video import read_video

Frames = Generator[Frame, None, None]
USB_CAMERAS = Path("/dev/v4l/by-id")


def is_recording(source: str) -> bool:
    named = source in ("auto", "pi", "pi:0", "pi:1") or source.isdecimal()
    return not (named or "://" in source or source.startswith(("/dev/video", "/dev/v4l")))


def open_camera(
    source: str, subject: Callable[[], Box | None] = lambda: None, locked: Callable[[], bool] = lambda: False
) -> Frames:
    """Where the camera allows, it exposes for the `subject`, and holds exposure and colour while `locked`."""
    if is_recording(source):
        return _played(Path(source))
    if source.startswith("pi") or (source == "auto" and picamera.present()):
        return picamera.frames(int(source == "pi:1"), subject, locked)
    if source == "auto":  # by identity, since a Pi has many /dev/video devices that are no cameras
        source = str(min(USB_CAMERAS.glob("*-video-index0"), default="0"))
    if "://" in source:
        return stream.frames(source)
    return _usb(f"/dev/video{source}" if source.isdecimal() else source, locked)


def _usb(device: str, locked: Callable[[], bool]) -> Frames:
    with closing(stream.frames(device)) as frames, closing(UsbLock(device)) as lock:
        for frame in frames:
            lock.hold(locked())
            yield frame


def _played(path: Path) -> Frames:
    start = None
    for frame in read_video(path):
        start = time.monotonic() - frame.time if start is None else start
        time.sleep(max(start + frame.time - time.monotonic(), 0))
        yield replace(frame, time=time.monotonic())
