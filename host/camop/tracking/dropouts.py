"""Bridge the detectors' dropouts: someone who looks just as they did when last found is still there.

The patch is never renewed from itself, so it cannot drift onto somebody else.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2

from camop.core.geometry import Box, Image
from camop.media.scaling import cut
from camop.tracking.detection import Detection
from camop.tracking.track import SURE_BODY, Track

SIDE, REACH, FACES_ACROSS = 24, 6, 2.0  # the patch's pixels, and how many of them it may move; its size
SAME = 0.85  # the least correlation
SURE_LINK, JUST_HIDDEN = 8.0, 0.5  # log odds; seconds since the face showed
SLOW = 1.5  # face sizes a second. Whoever vanishes at a walk has gone, and their patch is half background
LONGEST = 5.0  # seconds


class LastFound(NamedTuple):
    track: Track
    time: float
    image: Image
    box: Box
    pace: float  # face sizes a second


def anchors(track: Track) -> bool:
    """Whether the patch at its latest place is surely of that person."""
    plain = track.detection.score >= SURE_BODY and track.margin >= SURE_LINK
    return not track.detection.carried and (plain or track.found_at - track.faced_at < JUST_HIDDEN)


def bridged(detections: Sequence[Detection], last: LastFound, image: Image, time: float) -> list[Detection]:
    """With that track's hidden face placed by the patch, which is steadier than a body would be."""
    side = FACES_ACROSS * last.box.size
    wide = side * (1 + 2 * REACH / SIDE)
    region = Box(*map(round, Box.around(last.track.box.centre, wide, wide)))
    there = [it for it in detections if (it.body.box if it.body else it.place).common_area(last.track.box)]
    leaving = last.pace > SLOW or region.share_inside(Box.of(image)) < 0.9
    if leaving or time - last.time > LONGEST or len(there) > 1 or any(it.face for it in there):
        return list(detections)
    patch = cut(last.image, Box.around(last.box.centre, side, side), SIDE, SIDE)
    around = cut(image, region, SIDE + 2 * REACH, SIDE + 2 * REACH)
    _, best, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED))
    if best < SAME:
        return list(detections)
    step = region.w / around.shape[1]
    centre = region.x + (x + SIDE / 2) * step, region.y + (y + SIDE / 2) * step
    place = Box.around(centre, last.box.w, last.box.h)
    if not there:
        return [*detections, Detection(place, carried=True)]
    if there[0].place.common_area(place):
        there[0].place, there[0].carried = place, True
    return list(detections)
