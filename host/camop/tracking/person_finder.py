"""Carry out a plan of looks. A search gives only hints, and each new hint gets a close look."""

from collections.abc import Sequence
from math import dist

from camop.core.geometry import Box, Image
from camop.tracking.association import STRONG
from camop.tracking.detection import Detection, paired
from camop.tracking.roi_planner import Plan
from camop.tracking.track import Track
from camop.vision.body import PLAIN_FACE, Body, bust_under, distinct_bodies, face_on, head_of, is_part
from camop.vision.body_engine import BodyEngine
from camop.vision.close_looks import AFAR, BROAD, CAREFUL, CLOSE, GLANCE, WEAK_FACE, WIDE, around, around_body
from camop.vision.detector import Detector, Roi
from camop.vision.face import Face, distinct, same_face

WEAK_BODY, BODY_HINT = 0.25, 0.35  # scores: enough to carry a track on; to be worth a close look
SMALLEST_FACE = 9  # pixels
# Seconds between embeddings: of anyone who may be confused; of the target or a newcomer; of the rest.
EMBED_IN_DOUBT, EMBED_EVERY, EMBED_SETTLED, NEW_FOR = 0.05, 0.19, 0.35, 3.0
WELL_SEEN = (36, 130)  # the sizes of body, in a look's own pixels, for which that look will do
CONFUSABLE = 1.5  # face sizes


class PersonFinder:
    """It serves one picture."""

    def __init__(self, detector: Detector, engine: BodyEngine | None, image: Image, time: float) -> None:
        self._detector, self._engine, self._image, self._time = detector, engine, image, time
        self._picture = Box.of(image)
        self._faces: list[Face] = []
        self._bodies: list[tuple[float, Body]] = []  # each with its rank
        self._face_hints: list[Face] = []
        self._body_hints: list[Body] = []
        self._expected: list[Box] = []
        self._rois: list[Roi] = []  # in which bodies were looked for
        self._tried: list[Box] = []  # where faces were looked for

    def find(self, plan: Plan, tracks: Sequence[Track]) -> list[Detection]:
        self._expected = [extent for track in tracks if (extent := track.extent)]
        for track in sorted(plan.sought, key=lambda track: track is not plan.target):
            self._seek(track, track is plan.target, plan.outline_every)
        known = [track for track in tracks if not (track.missed or track in plan.sought)]
        if self._engine:
            for roi in plan.body_search:
                self._body_hints += self._engine.look(self._image, roi, WEAK_BODY if plan.pick else BODY_HINT)
        for roi in plan.face_search:
            self._face_hints += self._detector.look(self._image, roi, plan.least_hint)
        for roi in () if self._face_hints or self._body_hints else plan.last_resort:
            self._face_hints += self._detector.look(self._image, roi, plan.least_hint)
        self._follow_hints(known, plan.most_newcomers)
        bodies = distinct_bodies(body for _, body in sorted(self._bodies, key=lambda it: -it[0]))
        for body in bodies:
            place = face_on(body.head)
            if body.head_shows and place.size >= SMALLEST_FACE and not self._has_tried(place):
                self._look_for_face(place, *CLOSE)
        wholes = [body.box for body in bodies] + [box for track in known if (box := track.body)]
        detections = [
            detection
            for detection in paired(bodies, distinct(self._faces, self._detector.overlap))
            if detection.face or not (detection.body and any(is_part(detection.body, it) for it in wholes))
        ]
        if plan.pick and not any(box.holds(plan.pick) for track in known if (box := track.body)):
            # A pick vouches for a faint body, unless there is a plainer one for it to mean.
            there = [it for it in detections if it.body and it.body.box.holds(plan.pick)]
            for detection in sorted(there, key=lambda it: -it.score)[:1]:
                detection.vouched = True
        for detection in detections:
            if self._engine and detection.body and self._worth_embedding(detection, tracks, plan.target):
                detection.appearance = self._engine.embed(self._image, detection.body)
        return detections

    def _seek(self, track: Track, followed: bool, outline_every: float) -> None:
        """A plain face places someone more exactly than their body does, and for less."""
        body, head, plain = track.extent, head_of(track.box), False
        if track.face or not body:
            self._look_for_face(track.box, *CLOSE)
            if (followed or not track.missed) and not body and not self._face_near(track.box):
                self._look_for_face(track.box, *WIDE)
            plain = bool((face := self._face_near(track.box)) and face.score >= PLAIN_FACE)
            if not plain:
                self._tried.clear()
        if plain and track.clear and self._time // outline_every == track.looked_at // outline_every:
            return
        if not body:
            self._look_for_body(bust_under(head), head, *BROAD)
        elif followed:
            crowded = sum(map(bool, map(body.common_area, self._expected))) > 1
            self._look_for_body(body, head, *BROAD if crowded or track.missed else CAREFUL)
            if not any(found.score >= STRONG and found.box.iou(body) > 0.4 for _, found in self._bodies):
                self._rois.clear()  # a body that one scale misses, another may find
                self._look_for_body(body, head, *AFAR)
        else:
            self._look_for_body(body, head, *GLANCE)

    def _follow_hints(self, known: Sequence[Track], most: int | None) -> None:
        taken = [body for track in known if (body := track.body)] + [body.box for _, body in self._bodies]
        news = [hint for hint in self._body_hints if not any(same_face(hint.box, box, 0.4) for box in taken)]
        for hint in distinct_bodies(sorted(news, key=lambda hint: -hint.score))[:most]:
            self._look_for_body(hint.box, hint.head, *CAREFUL)
        taken = [track.box for track in known] + [face.box for face in self._faces]
        faces = [hint for hint in self._face_hints if not any(same_face(hint.box, box, 0.2) for box in taken)]
        for face in distinct(faces, self._detector.overlap)[:most]:
            self._look_for_face(face.box, *CLOSE)

    def _look_for_face(self, place: Box, across: float, side: int) -> None:
        roi = around(place, across, side)
        self._tried.append(place)
        for face in self._detector.look(self._image, roi, WEAK_FACE):
            (self._faces if face.box.share_inside(roi.region) > 0.9 else self._face_hints).append(face)

    def _look_for_body(self, expected: Box, head: Box, fill: float, width: int, height: int) -> None:
        """Of two finds of one person, the better is the one that is as expected."""
        shown = expected.within(self._picture)
        if not (self._engine and shown.area) or any(self._serves(roi, shown) for roi in self._rois):
            return
        self._rois.append(roi := around_body(shown, head, fill, width, height))
        for body in self._engine.look(self._image, roi, WEAK_BODY):
            if (box := body.box.within(self._picture)).area:
                body, aimed = body._replace(box=box), box.iou(shown)
                beheaded = box.y - roi.region.y < 3 * roi.region.w / roi.width < box.y
                limb = not body.head_shows and box.y > body.head.h  # of someone beside the picture
                if ((aimed > 0.4 and not beheaded) or self._serves(roi, box)) and not limb:
                    fit = max(map(box.iou, (shown, *self._expected)))
                    self._bodies.append((body.score + fit / 2 + aimed / 4, body))

    def _serves(self, roi: Roi, body: Box) -> bool:
        return WELL_SEEN[0] < body.size * roi.width / roi.region.w < WELL_SEEN[1] and not self._cut_off(
            body, roi
        )

    def _cut_off(self, box: Box, roi: Roi) -> bool:
        """By the look's edge, and not the picture's."""
        margin = 4 * roi.region.w / roi.width
        grown = Box(box.x - margin, box.y - margin, box.w + 2 * margin, box.h + 2 * margin)
        return grown.within(self._picture).share_inside(roi.region) < 0.999

    def _face_near(self, place: Box) -> Face | None:
        return next((face for face in self._faces if same_face(place, face.box, 0.15)), None)

    def _has_tried(self, place: Box) -> bool:
        return any(place.iou(box) > 0.3 for box in self._tried) or bool(self._face_near(place))

    def _worth_embedding(self, detection: Detection, tracks: Sequence[Track], target: Track | None) -> bool:
        place = detection.place
        near = [
            track
            for track in tracks
            if dist(track.box.centre, place.centre)
            < (CONFUSABLE + 2 * track.spread(self._time)) * min(place.size, track.box.size)
        ]
        if not near:
            return True
        own = min(near, key=lambda track: dist(track.box.centre, place.centre))
        doubtful = len(near) > 1 or own.missed or detection.score < STRONG
        settled = own is not target and self._time - own.born > NEW_FOR
        return self._time - own.embedded_at >= (
            EMBED_IN_DOUBT if doubtful else EMBED_SETTLED if settled else EMBED_EVERY
        )
