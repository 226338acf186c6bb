"""Pulse from a camera, as it happens."""

from collections.abc import Iterator
from contextlib import closing

from camop.media.cameras import open_camera
from camop.media.frame import Frame

SETTLING = 1.5  # seconds that a camera is given to find its exposure and colour


def locked_frames(source: str, seconds: float | None) -> Iterator[Frame]:
    """Frames timed from when the exposure was locked, for so many `seconds` or for ever."""
    locked, start = False, None
    with closing(open_camera(source, locked=lambda: locked)) as frames:
        for frame in frames:
            exposed = frame.time if frame.exposed is None else frame.exposed
            start = exposed + SETTLING if start is None else start
            locked = exposed > start - 0.3  # a control takes a few frames to act
            if exposed >= start:
                yield Frame(frame.image, exposed - start, key=frame.key)
            if seconds and exposed - start >= seconds:
                return
