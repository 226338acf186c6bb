"""The truth: who is where, and where that is in the picture."""

from math import atan, degrees, dist
from typing import NamedTuple

from camop.faces.face import ASPECT
from camop.geometry import Box
from camop.optics import Angles, View
from camop.sim.figures import FACE_METRES
from camop.sim.scenarios import Script
from camop.sim.walking import Place


def face_angles(place: Place) -> Angles:
    return Angles(place.bearing, degrees(atan(place.height / place.distance)))


def face_width(place: Place) -> float:
    return degrees(FACE_METRES / place.distance)


def face_box(place: Place, view: View) -> Box:
    (pan, tilt), width = face_angles(place), face_width(place)
    left, right = view.to_pixel(Angles(pan - width / 2, tilt)), view.to_pixel(Angles(pan + width / 2, tilt))
    across = max(dist(left, right), 1)
    return Box.around(view.to_pixel(Angles(pan, tilt)), across, ASPECT * across)


def hides(front: Place, back: Place) -> bool:
    """Whether one person's head or body covers the middle of another's face."""
    if front.distance >= back.distance:
        return False
    (pan, tilt), (back_pan, back_tilt), width = face_angles(front), face_angles(back), face_width(front)
    across, below = abs(back_pan - pan) / width, (tilt - back_tilt) / width
    return (
        across < 1.35
        if below > 1.1
        else (across / 0.66) ** 2 + ((below + 0.14) / 0.9) ** 2 < 1 or (below > 0 and across < 0.4)
    )


class Truth(NamedTuple):
    """The presenter, in one frame."""

    angles: Angles
    box: Box
    whole: bool  # all of the face's place is in the picture
    in_view: bool  # and nobody stands before it
    facing: bool
    shows: bool  # at least a part of the face can be seen


def presenter_truth(script: Script, time: float, view: View) -> Truth | None:
    if script.presenter is None:
        return None
    place = script.presenter.at(time)
    box = face_box(place, view)
    whole = box.share_inside(view.lens.picture) > 0.999
    in_view = whole and not any(hides(guest.at(time), place) for guest in script.guests)
    cheeks = [place._replace(bearing=place.bearing + side * 0.4 * face_width(place)) for side in (-1, 1)]
    covered = all(any(hides(guest.at(time), cheek) for guest in script.guests) for cheek in cheeks)
    return Truth(face_angles(place), box, whole, in_view, place.turned < 0.2, not covered)
