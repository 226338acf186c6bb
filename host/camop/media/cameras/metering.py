"""Expose for the presenter's face. libcamera meters no region on a Pi, so its aim is shifted instead."""

from math import inf, log2

from camop.core.geometry import Box, clamp
from camop.media.frame import Frame
from camop.media.scaling import cut

# Any face between these grey levels is left alone, so that dark and light skin each keep their tone.
DARKEST, BRIGHTEST = 70, 190
EVERY, STEP, MOST = 0.3, 0.1, 2.0  # seconds; stops at a time; stops in all
GAMMA = 2.2
FORGET = 10.0  # seconds without a face after which the camera's own exposure returns


class Meter:
    def __init__(self) -> None:
        self._stops = 0.0
        self._metered = self._face_seen = -inf

    def correction(self, frame: Frame, face: Box | None) -> float | None:
        """The exposure value to set, when it should change."""
        if frame.time - self._metered < EVERY:
            return None
        self._metered, change = frame.time, 0.0
        if face and face.share_inside(Box.of(frame.image)) > 0.9:
            self._face_seen = frame.time
            level = float(cut(frame.image, Box.around(face.centre, face.w / 2, face.h / 2), 8, 8).mean()) + 1
            change = GAMMA * log2(clamp(level, DARKEST, BRIGHTEST) / level)
        elif frame.time - self._face_seen > FORGET:
            change = -self._stops
        before, self._stops = self._stops, clamp(self._stops + clamp(change, -STEP, STEP), -MOST, MOST)
        return None if self._stops == before else self._stops
