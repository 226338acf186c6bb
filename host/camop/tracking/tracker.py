"""Join detections into tracks. This is plain logic: it calls no network, and knows no names."""

from collections.abc import Sequence
from itertools import count
from math import dist

from camop.core.optics import View
from camop.tracking.association import links, parted
from camop.tracking.detection import Detection
from camop.tracking.track import SURE_BODY, Track
from camop.vision.face import same_face

MOST_TRACKS = 200
START = 0.5  # a detection that scores less may continue a track, but not start one
UPSTAGING = 1.3  # face sizes
AT_EDGE = 0.45  # the share of a body that is taken to be missing at a side of the picture
MEMORY, MEMORY_OF_A_GLIMPSE = 3.0, 0.5  # seconds for which a lost track is kept, with an appearance or none


class Tracker:
    """For each frame, `predict`, and then `update` with what was found."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._numbers = count(1)

    def predict(self, time: float, view: View) -> None:
        self.tracks = [track for track in self.tracks if _remembered(track, time, view)]
        for track in self.tracks:
            track.predict(time, view)

    def update(
        self, detections: Sequence[Detection], time: float, view: View, sought: Sequence[Track]
    ) -> list[Track]:
        """Those of `sought` that get no detection are missed. Returns the tracks that got one."""
        for track in sought:
            track.missed, track.face, track.looked_at = True, None, time
        found, left = [], [part for whole in detections for part in parted(self.tracks, whole, time)]
        faces = [detection.place for detection in left if detection.face]
        for hidden in (detection for detection in left if not detection.face):
            hidden.upstaged = any(dist(hidden.place.centre, it.centre) < UPSTAGING * it.size for it in faces)
        for track, detection, margin in links(self.tracks, left, time):
            track.clear = not any(_covers_face(other, track) for other in self.tracks if not other.missed)
            track.update(time, detection, view)
            track.margin = margin
            found.append(track)
            left.remove(detection)
        for detection in sorted(left, key=lambda detection: -detection.score):
            if (detection.score >= START or detection.vouched) and self._is_new(detection):
                found.append(track := Track(next(self._numbers), time, detection, view))
                self.tracks.append(track)
        for track in sought:
            if track.missed:
                track.coast()
        for track in found:
            if track.detection.appearance is not None:
                track.cover = self._cover(track)
                track.learn_appearance(track.detection.appearance)
        return found

    def renumber(self, track: Track) -> None:
        """It has proved to have changed hands, so its past is someone else's."""
        track.number = next(self._numbers)

    def _is_new(self, detection: Detection) -> bool:
        present = (track for track in self.tracks if not track.missed)
        taken = any(same_face(track.box, detection.place, 0.3) for track in present)
        return not taken and len(self.tracks) < MOST_TRACKS

    def _cover(self, track: Track) -> float:
        """Whoever's feet are lower in the picture is nearer; so, where feet are hidden, is a larger head."""
        if not (own := track.body):
            return 0.0
        depth = own.y + own.h + track.box.h
        bodies = ((other.body, other.box.h) for other in self.tracks if not (other.missed or other is track))
        nearer = (body for body, head in bodies if body and body.y + body.h + head > depth)
        faint = min(2 * (1 - track.detection.score / SURE_BODY), 1)  # what is hard to find is partly hidden
        return max([AT_EDGE * track.at_edge, faint, *map(own.share_inside, nearer)])


def _remembered(track: Track, time: float, view: View) -> bool:
    present = not track.missed and track.box.common_area(view.lens.picture)
    return bool(present) or time - track.found_at < (
        MEMORY_OF_A_GLIMPSE if track.appearance is None else MEMORY
    )


def _covers_face(other: Track, track: Track) -> bool:
    """Whether the other's head or shoulders may hide a part of this face."""
    box, (other_x, other_y), unit = track.box, other.box.centre, other.box.size
    if unit <= box.size or box.y + box.h < other_y - unit:
        return False
    half_width = 1.3 if box.y + box.h > other_y + unit else 0.7
    return abs(box.centre[0] - other_x) < half_width * unit + box.w / 2
