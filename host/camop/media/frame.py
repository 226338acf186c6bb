"""One picture of a stream."""

from dataclasses import dataclass

from camop.geometry import Image


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    image: Image
    time: float  # seconds into a file, or on the host's clock when a camera delivered it
    exposed: float | None = None  # mid-exposure on the same clock, if the camera says
    skipped: int = 0  # frames just before this one that went stale unread
