"""A person's body and head in a picture, and how a face sits in them."""

from collections.abc import Iterable, Sequence
from math import dist, log
from typing import NamedTuple

from camop.core.geometry import Box
from camop.vision.face import ASPECT, Face

HEAD_HEIGHT, HEAD_LIFT = 1.26, 0.12  # in face heights: the head's box, and its centre above the face's
HEAD_ASPECT = 1.2  # its height over its width
BUST = (2.4, 3.0)  # head and shoulders, in head widths and heights
OFF_CENTRE, OFF_SIZE = 0.8, 0.6  # how far a face may be from its head's: in face sizes; as a log ratio
PLAIN_FACE = 0.65  # a face on a body must score this, since the back of a head can score nearly as much
SAME_BODY, SAME_HEAD = 0.55, 0.3  # IoUs at which two boxes are one person


class Body(NamedTuple):
    box: Box  # the part that shows, outstretched arms included
    head: Box
    score: float
    head_shows: bool = True  # if not, it is beyond the picture's edge


def head_of(face: Box) -> Box:
    (x, y), height = face.centre, HEAD_HEIGHT * face.h
    return Box.around((x, y - HEAD_LIFT * face.h), height / HEAD_ASPECT, height)


def face_on(head: Box) -> Box:
    """Where a face would be, whether or not one shows."""
    (x, y), height = head.centre, head.h / HEAD_HEIGHT
    return Box.around((x, y + HEAD_LIFT * height), height / ASPECT, height)


def bust_under(head: Box) -> Box:
    width = BUST[0] * head.w
    return Box(head.centre[0] - width / 2, head.y, width, BUST[1] * head.h)


def same_person(a: Body, b: Body) -> bool:
    """Their bodies coincide, or they have one head, as an upper body has with the whole."""
    return bool(a.box.common_area(b.box)) and (a.head.iou(b.head) > SAME_HEAD or a.box.iou(b.box) > SAME_BODY)


def is_part(body: Body, whole: Box) -> bool:
    """Seen too large, a person comes apart: their trunk or legs pass for someone with a low head."""
    return body.box.share_inside(whole) > 0.75 and body.box.y > whole.y + body.head.h and body.box.h < whole.h


def distinct_bodies(ranked: Iterable[Body]) -> list[Body]:
    """The first of each heap."""
    kept: list[Body] = []
    for body in ranked:
        if not any(same_person(body, other) for other in kept):
            kept.append(body)
    return kept


def faces_worn(bodies: Sequence[Body], faces: Sequence[Face]) -> dict[Body, Face]:
    """A face belongs to the body whose head holds it best."""

    def mismatch(face: Box, usual: Box) -> float:
        off = dist(face.centre, usual.centre) / max(face.size, usual.size)
        return max(off / OFF_CENTRE, abs(log(face.size / usual.size)) / OFF_SIZE)

    pairs = [(mismatch(face.box, face_on(body.head)), body, face) for body in bodies for face in faces]
    worn: dict[Body, Face] = {}
    for _, body, face in sorted((pair for pair in pairs if pair[0] < 1), key=lambda pair: pair[0]):
        if body not in worn and face not in worn.values():
            worn[body] = face
    return worn


def people_in(bodies: Sequence[Body], faces: Sequence[Face], picture: Box) -> list[Body]:
    """Everyone in a photo, best first. A face measures a head better, and one alone is a person too."""
    plain = [face for face in faces if face.score >= PLAIN_FACE]
    worn = faces_worn(bodies, plain)
    people = [body._replace(head=head_of(worn[body].box)) if body in worn else body for body in bodies]
    for face in plain:
        if not any(body.box.holds(face.box.centre) for body in bodies):
            people.append(Body(bust_under(head := head_of(face.box)), head, 0.5))
    return sorted((it._replace(box=it.box.within(picture)) for it in people), key=lambda it: -it.score)
