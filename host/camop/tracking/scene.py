"""What the pipeline makes of a frame."""

from dataclasses import dataclass

from camop.core.geometry import Box, Point
from camop.core.optics import Angles


@dataclass(frozen=True, slots=True)
class Sighting:
    """One person in one frame."""

    track: int  # tracks are numbered as they begin
    box: Box
    angles: Angles
    size: float  # of the face, in degrees
    name: str | None = None
    seen: bool = True  # the face is showing
    measured: bool = True  # the place comes from this frame, and is no prediction
    clear: bool = True  # nobody nearer is close enough to cover a part of it
    checked: bool = True  # the recognizer has had a look
    legible: bool = True  # and could make something of it
    landmarks: tuple[Point, ...] = ()  # only if the detector saw the face in this very frame


@dataclass(frozen=True, slots=True)
class Scene:
    time: float
    faces: tuple[Sighting, ...]
    target: Sighting | None
