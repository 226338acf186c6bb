"""The truth: who is where, and where that is in the picture."""

from collections.abc import Sequence
from itertools import product
from math import atan, degrees, dist, hypot
from typing import Literal, NamedTuple

from camop.core.geometry import Box
from camop.core.optics import Angles, View
from camop.sim.scenarios import Script
from camop.sim.sprites import FACE_METRES
from camop.sim.walking import Place
from camop.vision.face import ASPECT


def face_angles(place: Place) -> Angles:
    return Angles(place.bearing, degrees(atan(place.height / place.distance)))


def face_width(place: Place) -> float:
    return degrees(FACE_METRES / place.distance)


def face_box(place: Place, view: View) -> Box:
    (pan, tilt), width = face_angles(place), face_width(place)
    left, right = view.to_pixel(Angles(pan - width / 2, tilt)), view.to_pixel(Angles(pan + width / 2, tilt))
    across = max(dist(left, right), 1)
    return Box.around(view.to_pixel(Angles(pan, tilt)), across, ASPECT * across)


def covers(person: Place, angles: Angles) -> Literal["head", "body"] | None:
    """Which part of a person, if any, lies in that direction."""
    (pan, tilt), width = face_angles(person), face_width(person)
    across, below = abs(angles.pan - pan) / width, (tilt - angles.tilt) / width
    if hypot(across / 0.66, (below + 0.14) / 0.9) < 1:
        return "head"
    return "body" if below > 0 and across < (1.35 if below > 1.1 else 0.4) else None


def whose_head(people: Sequence[Place], box: Box, view: View) -> Place | None:
    """Of the people whose heads show inside the box, the one whose face it fits best."""
    nearest_first, showing = sorted(people, key=lambda place: place.distance), set()
    for across, down in product((0.1, 0.3, 0.5, 0.7, 0.9), repeat=2):
        angles = view.to_room((box.x + across * box.w, box.y + down * box.h))
        front = next((person for person in nearest_first if covers(person, angles)), None)
        if front and covers(front, angles) == "head":
            showing.add(front)
    return max(showing, key=lambda person: face_box(person, view).iou(box), default=None)


class Truth(NamedTuple):
    """The presenter, in one frame."""

    angles: Angles
    box: Box
    whole: bool  # all of the face's place is in the picture
    in_view: bool  # and nobody stands before it
    facing: bool


def presenter_truth(script: Script, time: float, view: View) -> Truth | None:
    if script.presenter is None:
        return None
    place = script.presenter.at(time)
    box = face_box(place, view)
    whole = box.share_inside(view.lens.picture) > 0.999
    guests = (guest.at(time) for guest in script.guests)
    hidden = any(guest.distance < place.distance and covers(guest, face_angles(place)) for guest in guests)
    return Truth(face_angles(place), box, whole, whole and not hidden, place.turned < 0.2)
