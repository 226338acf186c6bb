"""A person's body and head in a picture, and how a face sits in them."""

from collections.abc import Iterable
from typing import NamedTuple

from camop.core.geometry import Box
from camop.vision.face import ASPECT

HEAD_HEIGHT, HEAD_LIFT = 1.26, 0.12  # in face heights: the head's box, and its centre above the face's
HEAD_ASPECT = 1.2  # its height over its width
BUST = (2.4, 3.0)  # head and shoulders, in head widths and heights
SAME_BODY, SAME_HEAD = 0.7, 0.4  # IoUs at which two boxes are one person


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
    """Bodies overlap in any crowd, so it is the heads that tell two people apart."""
    return bool(a.box.common_area(b.box)) and (a.head.iou(b.head) > SAME_HEAD or a.box.iou(b.box) > SAME_BODY)


def distinct_bodies(ranked: Iterable[Body]) -> list[Body]:
    """The first of each heap."""
    kept: list[Body] = []
    for body in ranked:
        if not any(same_person(body, other) for other in kept):
            kept.append(body)
    return kept
