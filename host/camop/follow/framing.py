"""Where in the picture a face belongs."""

from camop.core.geometry import Box, Point
from camop.core.optics import Angles, Lens, View

HEAD_ROOM = 0.4  # the face sits this far down the picture
DEAD_ZONE = 36 / 640  # of the picture's width


def framing_point(lens: Lens) -> Point:
    return lens.width / 2, lens.height * HEAD_ROOM


def dead_zone(lens: Lens) -> Box:
    return Box.around(framing_point(lens), DEAD_ZONE * lens.width, DEAD_ZONE * lens.width)


def pose_framing(face: Angles, lens: Lens) -> Angles:
    """The pose that puts a face on the framing point."""
    offset = View(lens).to_room(framing_point(lens))
    return Angles(face.pan - offset.pan, face.tilt - offset.tilt)
