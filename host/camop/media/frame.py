"""One picture of a stream."""

from dataclasses import dataclass, replace

import cv2

from camop.core.geometry import Image


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    image: Image
    time: float  # seconds into a file, or on the host's clock when a camera delivered it
    exposed: float | None = None  # mid-exposure on the same clock, if the camera says
    skipped: int = 0  # frames just before this one that went stale unread
    small: Image | None = None  # the same picture about 640 px wide, if the camera makes one for nothing
    key: bool = False  # an encoder began afresh here

    def upside_down(self) -> "Frame":
        turned = None if self.small is None else cv2.flip(self.small, -1)
        return replace(self, image=cv2.flip(self.image, -1), small=turned)
