"""What to look at in each frame: the target, those near it, others in turn, and a share of the search."""

from collections.abc import Sequence
from math import dist, inf
from typing import NamedTuple

from camop.core.geometry import Box, Point
from camop.tracking.scenery import Scenery
from camop.tracking.tile_scheduler import BODIES, FACES, TileScheduler
from camop.tracking.track import Track
from camop.vision.close_looks import WEAK_FACE
from camop.vision.detector import Roi

NEAR = 4.0  # face sizes within which two people could be confused
# Seconds between looks at someone who is: near the target; walking, or lately lost; standing.
GLANCE_NEAR, GLANCE_MOVING, GLANCE_STANDING = 0.06, 0.19, 0.59
FACE_AWAITED = 2.5  # seconds
GLANCES_A_SECOND, SOUGHT_FOR = 60, 1.0  # at those far from the target; seconds for which a lost one gets them
# Network pixels a second for the search: with a target in hand, and with none.
BODY_SEARCH, FACE_SEARCH, FACE_SEARCH_ALONE = (200e3, 600e3), (50e3, 200e3), (180e3, 3e6)
PICK_SHARES = (1.0, 0.5, 0.25, 0.12)  # of the picture's longer side, round a pick
MOST_NEWCOMERS = 8  # in one frame, after the first


class Plan(NamedTuple):
    sought: Sequence[Track]
    body_search: Sequence[Roi]
    face_search: Sequence[Roi]
    target: Track | None = None
    most_newcomers: int | None = None
    pick: Point | None = None
    last_resort: Sequence[Roi] = ()  # more of the search for faces, should the rest turn nothing up
    least_hint: float = WEAK_FACE  # of a face that the search turns up
    outline_every: float = 0.2  # seconds between looks at the body of someone whose face places them


class RoiPlanner:
    def __init__(self, picture: Box) -> None:
        self.picture, width, height = picture, round(picture.w), round(picture.h)
        self._bodies, self._faces = TileScheduler(width, height, BODIES), TileScheduler(width, height, FACES)
        self.scenery, self._begun = Scenery(picture), False

    def plan(
        self,
        tracks: Sequence[Track],
        target: Track | None,
        time: float,
        effort: float,
        urgent: bool,
        bodies: bool,
    ) -> Plan:
        """`effort` is the seconds of budget to spend. With no `bodies` to be had, faces get it all."""
        shown = [track for track in tracks if (track.body or track.box).share_inside(self.picture) > 0.2]
        changed = self.scenery.changed_since
        if not self._begun:
            self._begun, (whole, *tiles) = True, self._faces.all
            coarse = self._bodies.rois(time, 1, changed)
            if bodies:  # the sooner the first frame is done, the sooner the head starts
                return Plan(shown, coarse, [whole], target, last_resort=tiles)
            return Plan(shown, coarse, self._faces.rois(time, inf, changed), target)
        near = [track for track in shown if target and _apart(track, target) < NEAR]
        crossing = sum(not track.missed for track in near) > 1 and not all(track.standing for track in near)
        sought = [track for track in near if _due_nearby(track, track is target, crossing, time)]
        due = [track for track in shown if track not in near and time - track.looked_at >= _wait(track)]
        sought += sorted(due, key=lambda track: track.looked_at)[: max(round(effort * GLANCES_A_SECOND), 1)]
        body_search = self._bodies.rois(time, effort * BODY_SEARCH[urgent], changed)
        face_search = self._faces.rois(
            time, effort * (FACE_SEARCH if bodies else FACE_SEARCH_ALONE)[urgent], changed
        )
        return Plan(sought, body_search, face_search, target, MOST_NEWCOMERS)

    def attending(self, plan: Plan, tracks: Sequence[Track], point: Point) -> Plan:
        """The same, with a thorough look at a place that the user has pointed to."""
        sides = (share * max(self.picture.w, self.picture.h) for share in PICK_SHARES)
        rois = [Roi.over(Box.around(point, side, side), 192 / side) for side in sides]
        there = [track for track in tracks if (track.body or track.box).holds(point)]
        sought = list(dict.fromkeys([*plan.sought, *there]))
        return Plan(sought, [*plan.body_search, *rois], [*plan.face_search, *rois], plan.target, pick=point)


def _apart(one: Track, other: Track) -> float:
    return dist(one.box.centre, other.box.centre) / max(one.box.size, other.box.size)


def _due_nearby(track: Track, followed: bool, crossing: bool, time: float) -> bool:
    """A face is cheap to find and places the target exactly, so it is looked for in every frame."""
    if followed and (crossing or time - track.faced_at < FACE_AWAITED):
        return True
    idle = (track.standing and not crossing) or time - track.found_at > SOUGHT_FOR / 2
    return time - track.looked_at >= GLANCE_NEAR * (2 if idle else 1)


def _wait(track: Track) -> float:
    if track.missed:
        return GLANCE_MOVING if track.looked_at - track.found_at < SOUGHT_FOR else inf
    return GLANCE_STANDING if track.standing else GLANCE_MOVING
