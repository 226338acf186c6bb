"""One person as found in one picture: a body, a face, or both."""

from collections.abc import Sequence
from dataclasses import dataclass

from camop.core.geometry import Array, Box
from camop.vision.body import PLAIN_FACE, Body, face_on, faces_worn
from camop.vision.face import Face

CARRIED = 0.45  # a score that may continue a track, and not start one


@dataclass(slots=True, eq=False)
class Detection:
    place: Box  # of the face, or of where one would be
    body: Body | None = None
    face: Face | None = None
    appearance: Array | None = None  # only when it was worth its cost
    vouched: bool = False  # the user says that someone is there
    upstaged: bool = False  # another's face is so near that the network may have taken it for this head
    carried: bool = False  # placed by the picture there being as it was

    @property
    def score(self) -> float:
        return max(self.body.score if self.body else 0, self.face.score if self.face else 0) or CARRIED


def paired(bodies: Sequence[Body], faces: Sequence[Face]) -> list[Detection]:
    """A face with no body is a person too."""
    worn = faces_worn(bodies, faces)
    people = [Detection(face.box, face=face) for face in faces if face not in worn.values()]
    for body in bodies:
        own = worn.get(body)
        plain = own if own and own.score >= PLAIN_FACE else None
        people.append(Detection(plain.box if plain else face_on(body.head), body, plain))
    return people
