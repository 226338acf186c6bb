"""What the pipeline makes of a frame."""

from dataclasses import dataclass

from camop.core.geometry import Box, Point
from camop.core.optics import Angles
from camop.vision.body import bust_under, head_of


@dataclass(frozen=True, slots=True)
class Sighting:
    """One person in one frame."""

    track: int  # tracks are numbered as they begin
    box: Box  # of the face; with none showing, a face-sized box on the head
    angles: Angles
    size: float  # of that box, in degrees
    name: str | None = None
    seen: bool = True  # the face is showing
    measured: bool = True  # the place comes from this frame, and is no prediction
    clear: bool = True  # nobody nearer is close enough to cover a part of the face
    checked: bool = True  # the recognizer has had its turn
    legible: bool = True  # and could make something of the face
    landmarks: tuple[Point, ...] = ()  # only if the detector saw the face in this very frame
    outline: Box | None = None  # of the body, if one was found
    lifelike: bool = True  # there is a body of a plausible length, or no room in the picture for one
    picked: bool = False
    doubt: float = 1.0  # the variance of the place, where a plain face has 1

    @property
    def head(self) -> Box:
        return head_of(self.box)

    @property
    def body(self) -> Box:
        """Head and shoulders, if only a face was found."""
        return self.outline or bust_under(self.head)


@dataclass(frozen=True, slots=True)
class Scene:
    time: float
    people: tuple[Sighting, ...]
    target: Sighting | None

    @property
    def faces(self) -> tuple[Sighting, ...]:
        """Those whose face shows, and the target."""
        followed = self.target and self.target.track
        return tuple(person for person in self.people if person.seen or person.track == followed)
